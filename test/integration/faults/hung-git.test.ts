// A user's filter, merge driver or hook that never ends. Each test waits for Plait to give up on
// it, so they run at the same time, with the built CLI.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi, type TestContext } from 'vitest';
import { isAlive, Project, statesOf, waitFor, writer } from '../../support/project';

const eventually = (check: () => void) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

/** A project with a program that hangs, with a child that ignores SIGTERM, until `letGo`. */
class HangingProject extends Project {
  readonly #flag = join(this.notesFolder, 'hang');
  readonly #pids = join(this.notesFolder, 'pids');
  readonly #program = join(this.root, 'hang');

  constructor({ onTestFinished }: TestContext) {
    super();
    this.git('branch', 'plain');
    this.commit({ '.gitattributes': '*.slow filter=slow merge=slow\n' });
    const child = `trap "" TERM HUP; echo $PPID $$ >> ${this.#pids}; while [ -e ${this.#flag} ]; do sleep 0.2; done`;
    const script = `#!/bin/sh\nif [ -e ${this.#flag} ]; then sh -c '${child}' & wait; fi\n`;
    writeFileSync(this.#program, script, { mode: 0o755 });
    onTestFinished(() => {
      this.letGo();
      return this.close();
    });
  }

  /** `place` is `clean`, `smudge`, `driver` or the name of a hook. */
  hangIn(place: string) {
    if (place === 'clean' || place === 'smudge') {
      this.git('config', `filter.slow.${place}`, `${this.#program}; cat`);
    } else if (place === 'driver') {
      this.git('config', 'merge.slow.driver', `${this.#program}; cat %B >> %A`);
    } else {
      const hook = `#!/bin/sh\n${this.#program}\n`;
      writeFileSync(join(this.path, '.git/hooks', place), hook, { mode: 0o755 });
    }
    this.open('hang');
  }

  letGo() {
    rmSync(this.#flag, { force: true });
  }

  hungProcesses() {
    if (!existsSync(this.#pids)) return [];
    const pids = this.at(this.notesFolder).read('pids').match(/\d+/g) ?? [];
    return pids.map(Number).filter(isAlive);
  }

  untilHung() {
    return eventually(() => expect(this.hungProcesses()).not.toEqual([]));
  }

  untilEnded() {
    return eventually(() => expect(this.hungProcesses()).toEqual([]));
  }

  /** The other workflow starts from a commit with no slow files. */
  async expectOthersNotToWait() {
    this.workflow({ baseRef: 'plain', tasks: [writer('x', [], { review: true })] }, 'other');
    await this.json(3, 'run', 'other');
    await this.json(0, 'accept', 'other', 'x');
    await Promise.all([this.json(0, 'wait', 'other'), this.status(), this.json(0, 'doctor')]);
  }

  stateOfCheckout() {
    const status = this.git('status', '--porcelain', '--', ':!.plait');
    const leftovers = ['MERGE_HEAD', 'SQUASH_MSG', 'index.lock'].filter((name) =>
      existsSync(join(this.path, '.git', name)),
    );
    return { head: this.git('rev-parse', 'HEAD'), status, leftovers };
  }
}

const slowWriter = (id: string, more: object = {}) => ({
  id,
  run: `echo ${id} > ${id}.txt; echo ${id} >> file.slow`,
  ...more,
});

describe.concurrent('in a task', () => {
  test('a timeout ends a clean filter, and the work stays in its worktree', async (context) => {
    const project = new HangingProject(context);
    project.workflow({ tasks: [slowWriter('a', { timeout: '8s' })] });
    project.hangIn('clean');

    const [status] = await Promise.all([project.run(1), project.untilHung()]);

    expect(statesOf(status)).toEqual({ a: 'failed/timeout' });
    expect(project.hungProcesses()).toEqual([]);
    expect(project.at(status.tasks[0]!.worktree!).read('file.slow')).toBe('a\n');
  });

  test.for(['clean', 'smudge', 'driver'])(
    'stop ends what hangs in %s, and nothing else waits for it',
    async (place, context) => {
      const project = new HangingProject(context);
      project.commit({ 'file.slow': 'base\n' });
      const tasks = place === 'driver' ? [slowWriter('a'), slowWriter('b')] : [slowWriter('a')];
      project.workflow({ tasks });
      project.hangIn(place);
      await project.run(0, '--detach');
      await project.untilHung();

      await project.expectOthersNotToWait();
      expect(project.hungProcesses()).not.toEqual([]);
      expect((await project.json(0, 'stop', 'flow')).state).toBe('stopped');
      expect(project.hungProcesses()).toEqual([]);

      project.letGo();
      expect(project.integrated(await project.run())['file.slow']).toContain('base\na\n');
    },
  );

  test('shutdown ends the clean filter of the snapshot that it takes', async (context) => {
    const project = new HangingProject(context);
    const run = `echo a > file.slow; touch "$NOTES/written"; ${waitFor('go')}`;
    project.workflow({ tasks: [{ id: 'a', run }] });
    project.hangIn('clean');
    await project.run(0, '--detach');
    await eventually(() => expect(existsSync(join(project.notesFolder, 'written'))).toBe(true));

    await Promise.all([project.json(0, 'shutdown'), project.untilHung()]);

    expect(project.hungProcesses()).toEqual([]);
    const status = await project.status();
    expect(statesOf(status)).toEqual({ a: 'stopped/user' });
    expect(project.at(status.tasks[0]!.worktree!).read('file.slow')).toBe('a\n');
  });

  test('a new runner answers, though undoing a killed check would hang', async (context) => {
    const project = new HangingProject(context);
    const check = `echo junk > junk.slow; touch "$NOTES/written"; ${waitFor('go')}`;
    project.workflow({ tasks: [writer('a', [], { check })] });
    await project.run(0, '--detach');
    await eventually(() => expect(existsSync(join(project.notesFolder, 'written'))).toBe(true));
    const runner = await project.runnerPid();
    process.kill(runner, 'SIGKILL');
    await eventually(() => expect(isAlive(runner)).toBe(false));
    project.hangIn('clean');

    await project.expectOthersNotToWait();
    await project.json(0, 'shutdown');
    expect(project.hungProcesses()).toEqual([]);

    project.letGo();
    project.open('go');
    expect(project.integrated(await project.run())).not.toHaveProperty(['junk.slow']);
  });

  test('the clean filter of a diff ends when its client goes away', async (context) => {
    const project = new HangingProject(context);
    project.workflow({ tasks: [{ id: 'a', run: 'echo a > file.slow; exit 1' }] });
    await project.run(1);
    project.hangIn('clean');
    const diff = project.start(['diff', 'flow', 'a']);
    await project.untilHung();

    diff.child.kill('SIGKILL');
    await project.untilEnded();

    project.letGo();
    expect((await project.plait('diff', 'flow', 'a')).stdout).toContain('+++ b/file.slow');
  });
});

describe.concurrent('in land', () => {
  async function hungLanding(context: TestContext, place: string, flags: readonly string[]) {
    const project = new HangingProject(context);
    project.workflow({ tasks: [slowWriter('a')] });
    await project.run();
    project.write({ 'README.md': 'An edit of my own.\n' });
    const before = project.stateOfCheckout();
    project.hangIn(place);
    const landing = project.start(['land', 'flow', ...flags]);
    await project.untilHung();
    return { project, landing, before };
  }

  test.for([
    ['pre-merge-commit', 'Ctrl+C', []],
    ['commit-msg', 'stop', ['--squash']],
    ['pre-commit', 'shutdown', ['--squash']],
    ['smudge', 'stop', []],
  ] as const)(
    'what hangs in %s is ended by %s, and the checkout is as it was',
    async ([place, end, flags], context) => {
      const { project, landing, before } = await hungLanding(context, place, flags);

      if (end === 'Ctrl+C') {
        await project.expectOthersNotToWait();
        expect(project.hungProcesses()).not.toEqual([]);
        landing.child.kill('SIGINT');
      } else {
        await project.json(0, ...(end === 'stop' ? ['stop', 'flow'] : ['shutdown']));
      }

      await project.untilEnded();
      expect((await landing.done).code).not.toBe(0);
      await eventually(() => expect(project.stateOfCheckout()).toEqual(before));
      expect((await project.status()).state).toBe('done');
      project.letGo();
      await project.json(0, 'land', 'flow', ...flags);
      expect(project.read('file.slow')).toBe('a\n');
    },
  );

  test.for([
    ['post-merge', []],
    ['post-commit', ['--squash']],
  ] as const)('a %s hook is ended, and the run has landed', async ([place, flags], context) => {
    const { project, landing, before } = await hungLanding(context, place, flags);

    landing.child.kill('SIGINT');
    await project.untilEnded();
    // This waits for the landing to end.
    await project.json(0, 'shutdown');

    expect((await project.status()).state).toBe('landed');
    expect(project.git('rev-parse', 'HEAD^')).toBe(before.head);
    expect(project.filesAt('HEAD')['file.slow']).toBe('a\n');
    expect(project.stateOfCheckout()).toMatchObject({ status: before.status, leftovers: [] });
  });
});

import { fork } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { expect } from 'vitest';
import { distFolder } from '../../../scripts/tools/paths';
import { attemptOf } from '../../../src/engine/model';
import { openLatestRun } from '../../../src/journal/run-folder';
import type { RunnerClient } from '../../../src/protocol/client';
import { findRunner } from '../../../src/protocol/connect';
import type { RunStatus } from '../../../src/protocol/status';
import { isAlive, note, Project, stateOf, taskIn } from '../../support/project';
import type { Fuse } from './fuse';

/** Each execution leaves a process that ignores a hang-up, and work that only it could have made. */
const task = (id: string, command: string, more: object = {}) => ({
  id,
  run: [
    `trap '' HUP; sleep 600 & ${note('process $!')}`,
    `echo "${id} $$" > ${id}.work; ${note(`work ${id} $$`)}`,
    command,
    // Long enough for a random moment to fall into it.
    'sleep 0.1',
  ].join('\n'),
  ...more,
});

const WORKFLOW = {
  mergeConflictAgent: false,
  workspace: { setup: 'echo setup > setup.junk' },
  finalCheck: 'echo check > check.junk; test -f wall.txt',
  tasks: [
    task('red', 'echo red > colour.txt; git add colour.txt; git commit -qm Red'),
    task('blue', 'echo blue > colour.txt; rm old.txt'),
    task('paint', 'cp colour.txt wall.txt', {
      dependencies: ['red', 'blue'],
      check: 'echo check > check.junk; echo check >> README.md; grep purple wall.txt',
      review: true,
    }),
  ],
};

const FINAL_FILES = {
  'README.md': 'A project.\n',
  'colour.txt': 'purple\n',
  'wall.txt': 'purple\n',
  'review.txt': 'Looks good.\n',
  'red.work': expect.stringMatching(/^red \d+\n$/),
  'blue.work': expect.stringMatching(/^blue \d+\n$/),
  'paint.work': expect.stringMatching(/^paint \d+\n$/),
};

/**
 * Sees a run with a join, a conflict, a check and a gate through to its end, as a person would,
 * while its runner is killed again and again. Returns how often that was.
 */
export async function survive(nextFuse: (project: Project) => Fuse | null) {
  const project = new Project({ 'README.md': 'A project.\n', 'old.txt': 'old\n' });
  try {
    return await new CrashStory(project).tell(() => nextFuse(project));
  } finally {
    await project.close();
  }
}

class CrashStory {
  readonly #commonDir: string;
  readonly #fuseFile: string;
  /** How often each task had been executed when the journal first said that it had finished. */
  readonly #finished = new Map<string, number>();
  /** The person makes each edit once, so one that is lost stays lost. */
  readonly #edited = new Set<string>();

  constructor(readonly project: Project) {
    this.#commonDir = join(project.path, '.git');
    this.#fuseFile = join(project.root, 'fuse.cjs');
    const entryPoints = [join(import.meta.dirname, 'fuse.ts')];
    buildSync({ entryPoints, outfile: this.#fuseFile, bundle: true, platform: 'node' });
    project.workflow(WORKFLOW);
    project.write({ 'README.md': 'Not committed.\n', '.git/plait/runner.log': '' });
  }

  async tell(nextFuse: () => Fuse | null) {
    const checkout = this.#checkout();
    let crashes = 0;
    while (await this.#liveOnce(nextFuse())) {
      crashes++;
      this.#noteFinished();
    }
    const status = await this.project.status();

    expect(status.state).toBe('done');
    expect(this.project.integrated(status)).toEqual(FINAL_FILES);
    for (const [id, executions] of this.#finished) {
      expect(this.#noted(`work ${id}`), `${id} ran again`).toHaveLength(executions);
    }
    console.info(`${crashes} kills cut ${this.#noted('work').length - 3} commands short.`);
    expect(this.#keptWork()).toEqual(expect.arrayContaining(this.#noted('work')));
    expect(this.#noted('process').map(Number).filter(isAlive)).toEqual([]);
    expect(this.#checkout()).toEqual(checkout);
    this.project.git('fsck', '--strict');
    return crashes;
  }

  /** Starts a runner and gets as far as it lets us. True if it was killed. */
  async #liveOnce(fuse: Fuse | null) {
    const { path, env, root } = this.project;
    const log = openSync(join(this.#commonDir, 'plait', 'runner.log'), 'a');
    const runner = fork(join(distFolder, 'runner.js'), [path, env.PLAIT_HOME!], {
      execArgv: fuse ? ['--require', this.#fuseFile] : [],
      env: { ...env, TMPDIR: root, FUSE: JSON.stringify(fuse) },
      stdio: ['ignore', log, log, 'ipc'],
      detached: true,
    });
    closeSync(log);
    const exited = once(runner, 'exit');
    await Promise.race([once(runner, 'message'), exited]);
    const client = await findRunner({ checkout: path, commonDir: this.#commonDir });
    try {
      if (client) await this.#steer(client);
    } catch (error) {
      if ((error as { code?: string }).code !== 'runner-lost') throw error;
    }
    const [code, signal] = await exited;
    expect(signal ?? code).toBeOneOf(['SIGKILL', 0]);
    return signal !== null;
  }

  async #steer(client: RunnerClient) {
    const { path, env } = this.project;
    const flow = { workflow: 'flow', caller: { checkout: path, env } };
    const paint = { ...flow, task: 'paint' };
    const file = join(path, '.plait/workflows/flow.yaml');
    let changed: () => void = () => undefined;
    await client.watch(() => changed());
    await client.request('run', { ...flow, file, tasks: [], fresh: false });

    for (;;) {
      const change = new Promise<void>((resolve) => (changed = resolve));
      const status = (await client.request('status', flow))!;
      const waitsFor = stateOf(taskIn(status, 'paint'));
      if (status.state === 'running') {
        await Promise.race([change, client.closed]);
      } else if (waitsFor === 'needs-input/conflict') {
        this.#editOnce(status, 'colour.txt', 'purple\n');
        await client.request('finish', { ...paint, whenIdle: false });
      } else if (waitsFor === 'review/requested') {
        this.#editOnce(status, 'review.txt', 'Looks good.\n');
        await client.request('accept', paint);
      } else {
        expect(status.state, JSON.stringify(status, null, 1)).toBe('done');
        await client.request('shutdown', {});
        return;
      }
    }
  }

  #editOnce(status: RunStatus, name: string, text: string) {
    if (this.#edited.has(name)) return;
    this.#edited.add(name);
    this.project.at(taskIn(status, 'paint').worktree!).write({ [name]: text });
  }

  #noteFinished() {
    const stored = openLatestRun(join(this.#commonDir, 'plait/runs/flow'));
    for (const [id, task] of stored?.run.tasks ?? []) {
      const phase = attemptOf(task)?.phase;
      // Half a command is abandoned with no result, and then runs again.
      const isFinished = phase?.kind === 'capturing' || !!phase?.result;
      if (!isFinished || this.#finished.has(id)) continue;
      this.#finished.set(id, this.#noted(`work ${id}`).length);
    }
  }

  #noted(prefix: string) {
    const notes = this.project.notes().filter((line) => line.startsWith(`${prefix} `));
    return notes.map((line) => line.slice(prefix.length + 1));
  }

  /** The work that the integration and the snapshots hold. */
  #keptWork() {
    const refs = this.project
      .git('for-each-ref', '--format=%(refname)', 'refs/plait/snapshots', 'refs/heads/plait')
      .split('\n');
    return this.project.git('grep', '-h', '', ...refs, '--', '*.work').split('\n');
  }

  #checkout() {
    const { project } = this;
    return [project.git('status', '--porcelain=2', '--branch'), project.read('README.md')];
  }
}

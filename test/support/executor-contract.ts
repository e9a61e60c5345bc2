// What every executor has to do. A new one gets a test file that calls these.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { distFolder } from '../../scripts/tools/paths';
import type { Executor, StepIO, WorkspaceRequest } from '../../src/executor/executor';
import { recoverContainers, RemoteExecutor } from '../../src/executor/remote/executor';
import { Workers } from '../../src/executor/remote/workers';
import { WorktreeExecutor } from '../../src/executor/worktree/executor';
import { WorktreePool } from '../../src/executor/worktree/pool';
import { findRepository, type Repository } from '../../src/git/repository';
import { revOf } from '../../src/git/revisions';
import { ProcessLedger } from '../../src/terminal/process-ledger';
import { Terminal } from '../../src/terminal/terminal';
import { NATIVE_NAMES } from '../../src/workflow/model';
import type { RunsOn } from '../../src/workflow/runs-on';
import { useGitRepository, type GitRepository } from './git-repository';

interface Start {
  repo: GitRepository;
  repository: Repository;
  /** The workspaces that runs still hold. */
  held: string[];
  /** For what has to be done after the terminal has closed. */
  atEnd: (work: () => Promise<unknown>) => void;
}

/** Starts an executor as a new runner would. */
export type Create = (start: Start) => Promise<Executor>;

export async function worktreeExecutor({ repo, repository, held }: Start) {
  const executor = new WorktreeExecutor(new WorktreePool(repository, join(repo.root, 'data')));
  await executor.recover(held);
  return executor;
}

export const remoteExecutor =
  (runsOn: RunsOn): Create =>
  async (start) => {
    const { repo, repository, held, atEnd } = start;
    const errors: unknown[] = [];
    const worktrees = await worktreeExecutor(start);
    const workers = new Workers({
      repository,
      recordsFolder: join(repo.root, 'containers'),
      programFolder: distFolder,
      onError: (error) => errors.push(error),
    });
    atEnd(async () => {
      await workers.close();
      expect(errors).toEqual([]);
    });
    await recoverContainers(worktrees, workers, held);
    return new RemoteExecutor(worktrees, workers, runsOn);
  };

export async function setUp(create: Create) {
  const repo = useGitRepository({ 'a.txt': 'a\n', '.gitignore': '*.env\n' });
  const repository = await findRepository(repo.path);
  const ledger = new ProcessLedger(join(repo.root, 'processes'));
  const terminal = new Terminal({ logFile: join(repo.root, 'task.log'), ledger });
  const lastWork: (() => Promise<unknown>)[] = [() => terminal.close()];
  onTestFinished(async () => {
    for (const work of lastWork) await work();
  });
  const abort = new AbortController();
  const io: StepIO = {
    signal: abort.signal,
    environment: () => ({ ...repo.env, GREETING: 'hello' }),
    callerEnvironment: () => repo.env,
    ownEnvironment: () => ({ GREETING: 'hello' }),
    taskEnv: () => ({}),
    terminal: () => terminal,
    settingUp: () => undefined,
    waiting: () => undefined,
    warn: () => undefined,
    withdrawWarnings: () => undefined,
  };
  const start = (await revOf(repository, 'HEAD'))!;
  const request = { start, branch: null, checkout: repo.path, setup: null, copy: [], keep: [] };
  const restart = (held: string[]) =>
    create({ repo, repository, held, atEnd: (work) => lastWork.push(work) });
  const executor = await restart([]);
  const open = (more: Partial<WorkspaceRequest> = {}) =>
    executor.open({ ...request, snapshotPrefix: 'flow/1/a', ...more }, io);
  return { repo, repository, io, abort, terminal, request, executor, open, restart };
}

export function testExecutor(create: Create) {
  test('runs a command among the files, with the step’s variables and terminal', async () => {
    const { open, io, terminal } = await setUp(create);
    const workspace = await open();

    const end = await workspace.run('cat a.txt; echo "$GREETING"', io);

    expect(end.failure).toBeNull();
    expect(end.output.trim().split('\n')).toEqual(['a', 'hello']);
    expect(await terminal.text()).toContain('$ cat a.txt');
    expect((await workspace.run('echo sorry; exit 3', io)).failure).toMatch(/code 3: sorry$/);
  });

  test('runs checks in order, on each other’s files, until one fails', async () => {
    const { open, io, terminal } = await setUp(create);
    const checks = ['touch built', 'test -e built', 'false\ntrue', 'echo late'];

    const ends = await (await open()).check(checks, io);

    expect(ends.map(({ failure }) => failure !== null)).toEqual([false, false, true]);
    expect(await terminal.text()).not.toContain('late');
  });

  test('captures another tree after work, and the same one without', async () => {
    const { open, io, request } = await setUp(create);
    const workspace = await open();
    await workspace.run('echo b > b.txt', io);

    const { tree } = await workspace.capture(null, io);

    expect(tree).not.toBe(request.start.tree);
    expect((await workspace.capture(tree, io)).tree).toBe(tree);
    await workspace.run('echo c > b.txt', io);
    expect((await workspace.capture(null, io)).tree).not.toBe(tree);
  });

  test('ends a command and its children on an abort, and keeps what it wrote', async () => {
    const { open, io, abort, repo, terminal } = await setUp(create);
    const workspace = await open();
    const running = workspace.run(
      'echo half > b.txt; sleep 600 & echo $! > pid; echo "$GREETING"; wait',
      io,
    );
    await expect.poll(() => terminal.text()).toContain('hello');

    abort.abort();

    await expect(running).rejects.toThrow(/aborted/);
    const later = { ...io, signal: new AbortController().signal };
    // Where nothing reaps orphans, a dead process stays listed.
    const state = await workspace.run(
      'grep State "/proc/$(cat pid)/status" || kill -0 "$(cat pid)"',
      later,
    );
    expect(state.output).toMatch(/zombie|No such process/);
    expect(repo.at(workspace.path).read('b.txt')).toBe('half\n');
    await expect(workspace.run('true', io)).rejects.toThrow(/aborted/);
  });

  test('finds a held workspace again after a restart, unless it was deleted', async () => {
    const { open, io, restart } = await setUp(create);
    const { ref, path } = await open();
    await (await (await restart([ref])).reopen(ref))!.run('echo kept > b.txt', io);

    const next = await restart([ref]);

    expect(next.servesAnother(ref, 'flow/1/a')).toBe(false);
    expect((await (await next.reopen(ref))!.run('cat b.txt', io)).output.trim()).toBe('kept');
    rmSync(path, { recursive: true });
    expect(await next.reopen(ref)).toBeNull();
  });

  test.each([NATIVE_NAMES[0], 'from-a-later-plait'])(
    'fails a session of a missing %s',
    async (agent) => {
      const { open, io, repo } = await setUp(create);
      const launch = {
        agent: { agent: agent as never, mode: null, model: null, effort: null },
        executable: join(repo.root, 'nowhere'),
        folder: join(repo.root, 'session'),
        prompt: 'Work.',
        resume: null,
        toolServers: [],
        onUpdate: () => undefined,
      };

      const session = await (await open()).startSession(launch, io);

      expect(await session.ended).toMatchObject({ kind: 'failed', reason: 'agent-missing' });
    },
  );
}

/** For one that keeps tasks apart. */
export function testIsolation(create: Create) {
  test('a capture has the work, and nothing of setup, copy or checks', async () => {
    const { open, io, repo } = await setUp(create);
    repo.write({ 'my.env': 'secret\n' });
    const workspace = await open({ setup: 'echo setup > setup.txt', copy: ['my.env'] });
    await workspace.run('cat my.env setup.txt > b.txt', io);
    await workspace.check(['echo check > a.txt'], io);

    const { tree } = await workspace.capture(null, io);

    expect(repo.filesAt(tree)).toEqual({ ...repo.filesAt('HEAD'), 'b.txt': 'secret\nsetup\n' });
    expect(repo.git('status', '--porcelain')).toBe('');
  });

  test('an update applies a corrected setup and copy, and keeps the work', async () => {
    const { open, io, repo, request } = await setUp(create);
    repo.write({ 'wrong.env': 'wrong\n', 'right.env': 'right\n', 'both.env': 'user\n' });
    const workspace = await open({ copy: ['wrong.env', 'both.env'] });
    await workspace.run('echo work > b.txt; echo task > both.env', io);

    const corrected = { setup: 'cp right.env setup.txt', copy: ['right.env', 'both.env'] };
    await workspace.update({ ...request, ...corrected }, io);

    const { output } = await workspace.run('cat *.env setup.txt', io);
    expect(output.trim().split('\n')).toEqual(['task', 'right', 'right']);
    const { tree } = await workspace.capture(null, io);
    expect(repo.filesAt(tree)).toEqual({ ...repo.filesAt('HEAD'), 'b.txt': 'work\n' });
  });

  test('an update loses none of the task’s changes, and can be taken back', async () => {
    const { open, io, repo, request } = await setUp(create);
    repo.write({ 'my.env': 'user\n', 'edited.env': 'user\n' });
    const workspace = await open({ copy: ['*.env'] });
    await workspace.run('echo task > a.txt; echo task > edited.env', io);
    const files = async () =>
      (await workspace.run('cat a.txt *.env', io)).output.trim().split('\n');

    await workspace.update({ ...request, setup: 'echo setup > a.txt' }, io);
    expect(await files()).toEqual(['task', 'task']);
    await workspace.run('echo own > my.env', io);
    await workspace.update(request, io);
    expect(await files()).toEqual(['task', 'task', 'own']);

    await workspace.run('rm my.env', io);
    await workspace.update({ ...request, copy: ['my.env'] }, io);
    expect(await files()).toEqual(['task', 'task', 'user']);
    expect(repo.filesAt((await workspace.capture(null, io)).tree)['a.txt']).toBe('task\n');
  });

  test('an update does not take the task’s edit of a submodule for setup’s', async () => {
    const { open, io, repo, request, repository } = await setUp(create);
    repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', repo.path, 'library');
    const workspace = await open({ start: (await revOf(repository, repo.commit()))! });
    await workspace.run('echo changed > library/a.txt', io);

    await workspace.update({ ...request, setup: 'true' }, io);

    await expect(workspace.capture(null, io)).rejects.toThrow(/submodule .* has changes/);
  });

  test('what a released workspace held is saved, and the next task does not see it', async () => {
    const { open, io, repo, executor } = await setUp(create);
    const first = await open();
    await first.run('echo only copy > b.txt', io);
    await executor.release(first.ref);

    const second = await open({ snapshotPrefix: 'flow/1/b' });

    expect((await second.run('ls', io)).output.trim()).toBe('a.txt');
    expect(executor.servesAnother(second.ref, 'flow/1/a')).toBe(true);
    const snapshot = repo.git(
      'for-each-ref',
      '--format=%(refname)',
      'refs/plait/snapshots/flow/1/a',
    );
    expect(repo.filesAt(snapshot)['b.txt']).toBe('only copy\n');
  });
}

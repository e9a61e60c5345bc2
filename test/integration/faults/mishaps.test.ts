import { cpSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  isAlive,
  note,
  stateOf,
  statesOf,
  taskIn,
  useProject,
  waitFor,
  writer,
} from '../../support/project';

const gated = (id: string, dependencies: string[] = []) => ({
  id,
  dependencies,
  run: `trap '' HUP; echo half > ${id}.txt; ${note('$$')}; ${waitFor('go')}; echo whole > ${id}.txt`,
});

test('a worktree deleted under a task that goes on writing is never accepted', async () => {
  const run = `${note('$PWD')}; ${waitFor('go')}; mkdir -p "$PWD"; echo late > "$PWD/late.txt"`;
  const project = useProject({ tasks: [{ id: 'a', run }] });
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toHaveLength(1);
  const worktree = project.notes()[0]!;
  rmSync(worktree, { recursive: true });
  project.open('go');

  expect(taskIn(await project.json(1, 'wait', 'flow'), 'a')).toMatchObject({
    reason: 'workspace',
    message: expect.stringContaining(`is in ${worktree}`),
  });
  expect(Object.keys(project.integrated(await project.run()))).toEqual(['README.md', 'late.txt']);
  expect(project.at(worktree).read('late.txt')).toBe('late\n');
});

test('a deleted data folder costs no committed work, and gives no task another’s files', async () => {
  const check = `${note('check')}; ${waitFor('go')}`;
  const project = useProject({
    tasks: [writer('a', [], { review: true }), writer('b', [], { check })],
  }).withRunnerProcess();
  project.workflow({ tasks: ['c', 'd'].map((id) => writer(id, [], { review: true })) }, 'other');
  await project.run(0, '--detach');
  await project.untilTask('a', 'review/requested');
  await project.noted('check');
  await project.killRunner();
  rmSync(project.env.PLAIT_HOME!, { recursive: true });
  project.open('go');

  await project.json(3, 'run', 'other');
  await project.json(0, 'accept', 'flow', 'a');

  expect(Object.keys(project.integrated(await project.run()))).toEqual([
    'README.md',
    'a.txt',
    'b.txt',
  ]);
  expect(project.newNotes()).toEqual(['a', 'b', 'c', 'check', 'check', 'd']);
});

test('a worktree that was reused while its journal was damaged is not taken for its own', async () => {
  const project = useProject({ tasks: [writer('a', [], { review: true })] });
  project.workflow({ tasks: [writer('b', [], { review: true })] }, 'other');
  const { worktree } = taskIn(await project.run(3), 'a');
  project.at(worktree!).write({ 'edit.txt': 'mine\n' });
  await project.plait('shutdown');
  const journal = join(project.path, '.git/plait/runs/flow/1/journal.jsonl');
  const whole = readFileSync(journal);
  writeFileSync(journal, 'damaged\n');
  expect((await project.plait('status')).stdout).toContain('flow: no run can be read');
  expect(taskIn(await project.json(3, 'run', 'other'), 'b').worktree).toBe(worktree);
  writeFileSync(journal, whole);
  await project.plait('shutdown');

  const files = project.integrated(await project.decide(0, 'accept', 'a'));

  expect(Object.keys(files)).toEqual(['README.md', 'a.txt']);
  const snapshot = project.git('for-each-ref', '--format=%(refname)', 'refs/plait/snapshots/flow');
  expect(project.filesAt(snapshot)['edit.txt']).toBe('mine\n');
  expect(project.at(worktree!).read('b.txt')).toBe('b\n');
});

test('deleted branches, a pruning gc and stale locks lose nothing', async () => {
  const project = useProject({ tasks: [writer('a'), gated('b', ['a'])] });
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toHaveLength(2);
  project.git('commit', '--quiet', '--amend', '--message', 'The base is rewritten');
  for (const id of ['a', 'b'])
    project.git('update-ref', '-d', `refs/heads/plait/flow/1/task/${id}`);
  project.git('reflog', 'expire', '--expire=now', '--all');
  project.git('gc', '--quiet', '--prune=now');
  project.write({
    '.git/index.lock': '',
    '.git/refs/plait/recent.lock': '',
    '.git/refs/heads/plait/flow/1/task/b.lock': '',
  });
  project.open('go');

  expect(taskIn(await project.json(1, 'wait', 'flow'), 'b')).toMatchObject({
    reason: 'workspace',
    message: expect.stringContaining('.lock'),
  });
  const done = await project.run();
  project.git('branch', '-D', done.integration.branch!);

  expect(project.integrated(await project.run())).toMatchObject({
    'a.txt': 'a\n',
    'b.txt': 'whole\n',
  });
  expect(project.notes()).toHaveLength(2);
  expect(existsSync(join(project.path, '.git/index.lock'))).toBe(true);
  project.git('fsck', '--strict');
});

test('a copy of a live repository leaves the original alone, and a moved one goes on', async () => {
  const project = useProject({ tasks: [writer('a'), gated('b', ['a'])] }).withRunnerProcess();
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toHaveLength(2);
  const [runner, task] = [await project.runnerPid(), Number(project.notes()[1])];
  const plaitIn = async (cwd: string, ...args: string[]) =>
    JSON.parse((await project.start([...args, '--json'], { cwd }).done).stdout);

  const copy = join(project.root, 'copy');
  cpSync(project.path, copy, { recursive: true });
  expect(statesOf(await plaitIn(copy, 'status', 'flow')).b).toBe('stopped/crash');
  await plaitIn(copy, 'clean');
  await plaitIn(copy, 'shutdown');
  expect([runner, task].map(isAlive)).toEqual([true, true]);

  const moved = join(project.root, 'moved');
  renameSync(project.path, moved);
  const b = taskIn(await plaitIn(moved, 'status', 'flow'), 'b');
  await expect.poll(() => [runner, task].map(isAlive)).toEqual([false, false]);
  expect(existsSync(project.path)).toBe(false);
  expect(stateOf(b)).toBe('stopped/crash');
  expect(project.at(b.worktree!).read('b.txt')).toBe('half\n');
  project.open('go');
  expect((await plaitIn(moved, 'run', 'flow')).state).toBe('done');
  expect((await plaitIn(moved, 'land', 'flow')).state).toBe('landed');
  await plaitIn(moved, 'shutdown');

  renameSync(moved, project.path);
  expect(project.read('b.txt')).toBe('whole\n');
  expect(project.notes().filter((name) => name === 'a')).toHaveLength(1);
});

test('a runner outlives the checkout that started it, but not its records', async () => {
  const project = useProject({ tasks: [writer('a'), gated('b', ['a'])] }).withRunnerProcess();
  const linked = join(project.root, 'linked');
  project.git('worktree', 'add', '--quiet', linked);
  await project.start(['doctor'], { cwd: linked }).done;
  project.git('worktree', 'remove', linked);
  await project.run(0, '--detach');
  const { worktree } = taskIn(await project.untilTask('b', 'running/command'), 'b');
  await expect.poll(() => project.notes()).toHaveLength(2);
  const pids = [await project.runnerPid(), Number(project.notes()[1])];

  rmSync(join(project.path, '.git/plait'), { recursive: true });

  await expect.poll(() => pids.map(isAlive)).toEqual([false, false]);
  expect(project.at(worktree!).read('b.txt')).toBe('half\n');
  project.open('go');
  expect((await project.run()).runNumber).toBe(2);
  expect(project.filesAt('plait/flow/1/task/a')['a.txt']).toBe('a\n');
});

test('after a check that could not be undone, later work still counts and the check’s does not', async () => {
  const breakIndex = 'index=$(git rev-parse --git-path index); rm "$index"; mkdir "$index"';
  const check = `echo junk > junk.txt; test -e "$NOTES/once" || { touch "$NOTES/once"; ${breakIndex}; }`;
  const project = useProject({ tasks: [writer('a', [], { check, review: true })] });
  const failed = taskIn(await project.run(1), 'a');
  expect(failed.reason).toBe('workspace');
  const worktree = project.at(failed.worktree!);
  rmSync(join(worktree.git('rev-parse', '--git-dir'), 'index'), { recursive: true });

  await project.run(3);
  worktree.write({ 'edit.txt': 'mine\n' });

  const files = project.integrated(await project.decide(0, 'accept', 'a'));
  expect(Object.keys(files)).toEqual(['README.md', 'a.txt', 'edit.txt']);
});

test('a kill in the middle of landing lands the run once', async () => {
  const project = useProject({ tasks: [writer('a')] }).withRunnerProcess();
  await project.run();
  const hook = `#!/bin/sh\n${note('hook')}; ${waitFor('go')}\n`;
  writeFileSync(join(project.path, '.git/hooks/pre-commit'), hook, { mode: 0o755 });
  const landing = project.refusal(1, 'land', 'flow', '--squash');
  await project.noted('hook');
  await project.killRunner();
  expect((await landing).code).toBe('runner-lost');
  project.open('go');
  await expect.poll(() => project.git('rev-list', '--count', 'HEAD')).toBe('2');

  expect((await project.json(0, 'land', 'flow', '--squash')).state).toBe('landed');
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('2');
  expect(project.git('status', '--porcelain', '--untracked-files=no')).toBe('');
  await project.json(0, 'land', 'flow', '--undo');
  expect(project.git('rev-list', '--count', 'HEAD')).toBe('1');
});

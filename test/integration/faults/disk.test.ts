import { existsSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { DoctorReport } from '../../../src/protocol/replies';
import {
  isAlive,
  note,
  statesOf,
  taskIn,
  useProject,
  waitFor,
  writer,
} from '../../support/project';
import { limitFileSize } from '../../support/full-disk';

test('on a full disk a run waits and says why, a stop still works, and nothing runs twice', async () => {
  const project = useProject({
    tasks: [
      { id: 'a', run: `echo a > a.txt; ${note('a')}; ${waitFor('go')}` },
      { id: 'b', run: `${note('$$')}; ${waitFor('never')}` },
      writer('c', [], { review: true }),
    ],
  }).withRunnerProcess();
  await project.run(0, '--detach');
  await project.untilTask('c', 'review/requested');
  await expect.poll(() => project.notes()).toHaveLength(3);
  const runner = await project.runnerPid();
  const journal = join(project.path, '.git/plait/runs/flow/1/journal.jsonl');
  const following = project.start(['wait', 'flow']);

  limitFileSize(runner, statSync(journal).size + 20);
  project.open('go');
  await expect.poll(() => following.output.stdout).toMatch(/cannot write to .*Free some disk/);
  expect((await project.refusal(1, 'accept', 'flow', 'c')).code).toBe('journal-unwritable');
  await project.json(0, 'stop', 'flow', 'b');
  expect(project.notes().map(Number).filter(Boolean).map(isAlive)).toEqual([false]);
  expect(taskIn(await project.status(), 'a').state).toBe('running');

  limitFileSize(runner, 'unlimited');
  expect((await following.done).code).toBe(3);
  await project.killRunner();
  const status = await project.status();
  expect(statesOf(status)).toEqual({ a: 'accepted', b: 'stopped/user', c: 'review/requested' });
  expect(status.problem).toBeUndefined();
  expect(project.notes()).toHaveLength(3);
});

test('old logs and idle worktrees are trimmed, and doctor shows what is left', async () => {
  const ids = Array.from({ length: 10 }, (_, i) => `t${i}`);
  const run = `${note()}; ${waitFor('go')}`;
  const project = useProject(
    { maxConcurrency: 0, tasks: ids.map((id) => ({ id, run })) },
    { 'large.txt': 'x'.repeat(1e6) },
  );
  const records = project.at(join(project.path, '.git/plait'));
  records.write({ 'runner.log': 'An old line.\n'.repeat(200_000) });
  for (let number = 1; number <= 11; number++)
    records.write({ [`runs/flow/${number}/logs/t0.log`]: 'Old.\n' });
  await project.run(0, '--detach');
  await expect.poll(() => project.notes()).toHaveLength(10);
  project.open('go');
  await project.json(0, 'wait', 'flow');

  const { repository, disk } = await project.json<DoctorReport>(0, 'doctor');
  expect(readdirSync(repository.worktrees)).toHaveLength(8);
  expect(disk.worktrees.bytes / 1e6).toBeCloseTo(8);
  expect(disk.records.bytes).toBeLessThan(400_000);
  expect(records.read('runner.log')).toMatch(/^An old line\.\n[^]*serves/);
  const hasLogs = (number: number) => existsSync(join(records.path, `runs/flow/${number}/logs`));
  expect([2, 3, 12].map(hasLogs)).toEqual([false, true, true]);

  // A person has gone on working in a worktree that Plait takes for idle.
  const idle = readdirSync(repository.worktrees).map((name) => join(repository.worktrees, name));
  project.at(idle[0]!).write({ 'only-copy.txt': 'mine\n' });
  project.at(idle[1]!).git('init', '--quiet', 'nested');
  await project.json(0, 'clean');

  expect(idle.filter(existsSync)).toEqual([idle[1]]);
  const snapshot = project.git('for-each-ref', '--format=%(refname)', 'refs/plait/snapshots');
  expect(project.git('show', `${snapshot}:only-copy.txt`)).toBe('mine');
  expect((await project.plait('doctor')).stdout).toMatch(/^worktrees .* \(1 MB\)$/m);
  project.at(idle[1]!).write({ nested: null });
  expect(await project.json(0, 'clean')).toMatchObject({ worktrees: [idle[1]] });
});

test('clean keeps a result that was replaced, though the rest of its run has landed', async () => {
  const project = useProject({ tasks: [writer('a', [], { review: true })] });
  const { commit, worktree } = taskIn(await project.run(3), 'a');
  project.at(worktree!).write({ 'a.txt': 'rewritten\n' });
  await project.decide(0, 'accept', 'a');
  await project.json(0, 'land', 'flow');

  await project.json(0, 'clean');

  expect(project.git('for-each-ref', '--format=%(objectname)', 'refs/plait/kept')).toBe(commit);
});

import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { DiscardReport } from '../../../src/protocol/replies';
import { allTasksOf } from '../../../src/protocol/status';
import { note, taskIn, useProject, waitFor, writer, type Project } from '../../support/project';

const discard = (project: Project) => project.json<DiscardReport>(0, 'discard', 'flow');
const branches = (project: Project) => project.git('branch', '--format=%(refname:short)');
const savedFiles = (project: Project, { snapshots }: DiscardReport) =>
  snapshots.flatMap((ref) => Object.keys(project.filesAt(ref)));

test('stops the run, keeps all work as snapshots, and removes worktrees and branches', async () => {
  const project = useProject({
    tasks: [
      writer('a'),
      { id: 'live', run: `echo x > half.txt; ${note()}; ${waitFor('never')}` },
      writer('review', [], { review: true }),
    ],
  });
  await project.run(0, '--detach');
  await project.noted('live');
  await project.untilTask('a', 'accepted');
  const before = await project.untilTask('review', 'review/requested');
  const worktree = taskIn(before, 'review').worktree!;
  project.at(worktree).write({ 'edit.txt': 'uncommitted\n' });
  project.git('switch', '--quiet', taskIn(before, 'a').branch!);
  project.write({ 'mine.txt': 'mine\n' });
  project.git('add', 'mine.txt');
  project.git('commit', '--quiet', '--message', 'Mine');
  project.git('switch', '--quiet', 'main');

  const report = await discard(project);

  expect(report.status.state).toBe('discarded');
  expect(allTasksOf(report.status).flatMap(({ actions }) => actions)).toEqual([]);
  expect(savedFiles(project, report)).toEqual(
    expect.arrayContaining(['a.txt', 'half.txt', 'review.txt', 'edit.txt', 'mine.txt']),
  );
  expect(branches(project)).toBe('main');
  expect(project.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect(existsSync(worktree)).toBe(false);
  expect((await project.plait('status', 'flow')).stdout).not.toContain('Next:');
});

test('a discarded run takes no command, also in a new runner, and run starts anew', async () => {
  const project = useProject({ tasks: [writer('a')] });
  await project.run();
  const { snapshots } = await discard(project);
  await project.plait('shutdown');

  for (const [command, ...args] of [
    ['land'],
    ['land', '--mark'],
    ['sync'],
    ['publish'],
    ['pause'],
  ]) {
    expect((await project.refusal(1, command!, 'flow', ...args)).code).toBe('discarded');
  }
  await project.refusal(1, 'redo', 'flow', 'a');
  expect((await project.json(1, 'wait', 'flow')).state).toBe('discarded');
  expect((await project.plait('diff', 'flow')).stdout).toContain('a.txt');
  expect(await discard(project)).toMatchObject({ snapshots, deletedBranches: [] });

  expect(await project.run()).toMatchObject({ runNumber: 2, state: 'done' });
  expect((await project.json(0, 'status', 'flow', '--run', '1')).state).toBe('discarded');
  await project.json(0, 'land', 'flow');
  expect((await project.refusal(1, 'discard', 'flow')).code).toBe('landed');
});

test('a branch that is checked out is reported, and goes with a later clean', async () => {
  const project = useProject({ tasks: [writer('a')] });
  const branch = (await project.run()).integration.branch!;
  project.git('switch', '--quiet', branch);

  expect((await discard(project)).keptBranches).toEqual([branch]);

  project.git('switch', '--quiet', 'main');
  await project.json(0, 'clean');
  expect(branches(project)).toBe('main');
});

test('what was done about an open conflict is kept', async () => {
  const colour = (id: string) => ({ id, run: `echo ${id} > colour.txt` });
  const project = useProject({ mergeConflictAgent: false, tasks: [colour('red'), colour('blue')] });
  const { integration } = await project.run(3);
  project.at(integration.worktree!).write({ 'colour.txt': 'purple\n' });

  const { snapshots } = await discard(project);

  expect(snapshots.map((ref) => project.filesAt(ref)['colour.txt'])).toContain('purple\n');
});

test('a shared workspace keeps its files', async () => {
  const project = useProject({ executionMode: 'shared-workspace', tasks: [writer('a')] });
  await project.run();
  expect((await discard(project)).status.state).toBe('discarded');
  expect(existsSync(join(project.path, 'a.txt'))).toBe(true);
});

test('tasks that have landed stay landed', async () => {
  const project = useProject({ tasks: [writer('a'), writer('b'), writer('c')] });
  const status = await project.run();
  project.git('merge', '--quiet', taskIn(status, 'a').branch!);
  await project.json(0, 'land', 'flow', '--task', 'b');
  await discard(project);

  const { state, tasks } = await project.status();
  expect([state, ...tasks.map(({ landed }) => landed)]).toEqual(['discarded', true, true, false]);
  const main = project.git('rev-parse', 'main');
  await project.refusal(1, 'land', 'flow', '--undo');
  expect(project.git('rev-parse', 'main')).toBe(main);
});

// Runs that a release stored. Those that go on with an agent are in test/agents/workflows.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Preview, Replies } from '../../../src/protocol/replies';
import { statesOf, taskIn, useProject } from '../../support/project';
import { FIXTURES, fixturesOf, openStoredRun } from '../../support/stored-run';

test('a run of 0.1.0 whose worktree is gone opens, keeps its results and lands', async () => {
  const stored = (name: string) => join(FIXTURES, '0.1.0', name);
  const project = useProject(undefined, null);
  project.git('fetch', '--quiet', '--update-head-ok', stored('repository.bundle'), 'refs/*:refs/*');
  project.git('reset', '--quiet', '--hard');
  project.write({
    '.git/plait/runs/flow/1/journal.jsonl': readFileSync(stored('journal.jsonl')),
  });

  // A later version may offer more actions, and may notice that the worktree is gone.
  const lasting = (key: string, value: unknown) =>
    ['actions', 'worktree'].includes(key) ? undefined : value;
  const recorded = JSON.parse(readFileSync(stored('status.json'), 'utf8'), lasting);
  expect(await project.status()).toMatchObject(recorded);
  const { tasks } = await project.json<Preview>(0, 'run', 'flow', '--dry-run');
  expect(
    tasks
      .filter(({ action }) => action === 'keep')
      .map(({ id }) => id)
      .sort(),
  ).toEqual(['blue', 'paint', 'red']);

  await project.run(3);
  await project.decide(0, 'accept', 'sign');
  await project.json(0, 'land', 'flow');
  expect(project.filesAt('HEAD')).toMatchObject({
    'wall.txt': 'purple\n',
    'sign.txt': 'signed\n',
  });
});

test.each(fixturesOf('review'))('%s keeps its results and lands', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);

  await project.decide(0, 'accept', 'sign');
  await project.json(0, 'land', 'flow');

  expect(project.filesAt('HEAD')).toMatchObject({ 'wall.txt': 'purple\n', 'sign.txt': 'signed\n' });
  expect(project.notes()).toEqual([]);
});

test.each(fixturesOf('open-conflict'))('%s goes on from the half-resolved merge', async (name) => {
  const project = useProject();
  const { worktree } = taskIn((await openStoredRun(project, name)).status, 'last');

  expect(await project.refusal(1, 'finish', 'flow', 'last')).toMatchObject({
    code: 'unresolved',
    message: expect.stringContaining('wall.txt'),
  });
  project.at(worktree!).write({ 'wall.txt': 'violet\n' });

  expect(project.integrated(await project.decide(0, 'finish', 'last'))).toMatchObject({
    'door.txt': 'purple\n',
    'wall.txt': 'violet\n',
    'last.txt': 'last\n',
  });
  expect(project.notes()).toEqual(['last']);
});

test.each(fixturesOf('restoring'))('%s restores its snapshot, and runs nothing', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);

  expect(statesOf(await project.run(3))).toEqual({
    first: 'accepted',
    restored: 'review/requested',
    pending: 'review/requested',
  });
  expect(await project.request('snapshots', { workflow: 'flow', task: 'restored' })).toContainEqual(
    expect.objectContaining({
      // Journal format 1 has no reasons.
      reason: name.startsWith('0.1.0') ? null : 'skip',
      restorable: true,
      files: [expect.objectContaining({ path: 'restored.txt' })],
    }),
  );
  await project.json(0, 'accept', 'flow', 'restored');

  expect(project.integrated(await project.decide(0, 'accept', 'pending'))).toMatchObject({
    'first.txt': 'first\n',
    'restored.txt': 'saved\n',
    'pending.txt': 'saved\n',
  });
  expect(project.notes()).toEqual([]);
});

test.each(fixturesOf('shared-workspace'))('%s goes on in the checkout', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);

  expect((await project.decide(0, 'accept', 'reviewed')).state).toBe('done');
  await project.run();

  expect(project.read('last.txt')).toBe('first\nreviewed\n');
  expect(project.notes()).toEqual(['last']);
});

test.each(fixturesOf('landed'))('the landing of %s can be taken back', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);

  const { state, base } = await project.json(0, 'land', 'flow', '--undo');

  expect([state, project.git('rev-parse', 'HEAD')]).toEqual(['done', base]);
});

test.each(fixturesOf('landed'))('%s is cleaned, and the next run is a new one', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);

  const { branches } = await project.json<Replies['clean']>(0, 'clean');

  expect(branches.toSorted()).toEqual(
    ['integration', 'task/a', 'task/b'].map((branch) => `plait/flow/1/${branch}`),
  );
  expect(await project.run()).toMatchObject({ runNumber: 2, state: 'done' });
  expect((await project.json(0, 'status', 'flow', '--run', '1')).state).toBe('landed');
});

test.each(fixturesOf('choosing'))('%s keeps its input, items and candidates', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);

  await project.run(3);
  const done = await project.decide(0, 'choose', 'try', '3');

  expect(project.integrated(done)).toMatchObject({ 'a.txt': '', 'b.txt': '', 'last.txt': '7 3\n' });
  expect(project.notes()).toEqual(['last']);
});

test.each(fixturesOf('declared-agent'))('%s keeps its work and its verdict', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);
  project.open('fixed');

  await project.decide(1, 'accept', 'reviewed');
  const done = await project.run();

  expect(project.integrated(done)).toMatchObject({
    'failed.txt': 'step\nstep\n',
    'reviewed.txt': 'reviewed\n',
  });
  expect(project.notes()).toEqual(['failed']);
});

test.each(fixturesOf('partly-delivered'))('%s knows what was delivered', async (name) => {
  const project = useProject();
  const { status } = await openStoredRun(project, name);

  expect(await project.json(0, 'publish', 'flow', '--task', 'b')).toMatchObject({
    branch: 'for-review',
  });
  await project.json(0, 'land', 'flow', '--undo');

  expect(project.git('rev-parse', 'HEAD')).toBe(status.base);
  expect(project.notes()).toEqual([]);
});

test.each(fixturesOf('steered-board'))('%s keeps its proposal and settings', async (name) => {
  const project = useProject();
  await openStoredRun(project, name);
  expect(await project.json(0, 'board', 'list')).toMatchObject([
    { id: 1, status: 'completed' },
    { id: 2, manual: true },
    { id: 3, blockedBy: [2], plait: { review: true } },
    { id: 4, blockedBy: [1], proposed: true, createdBy: 'task 1' },
  ]);

  await project.json(0, 'board', 'approve', '4');
  await project.json(0, 'board', 'complete', '2');

  expect(statesOf(await project.json(3, 'board', 'run'))).toEqual({
    1: 'accepted',
    3: 'review/requested',
    4: 'accepted',
  });
  expect(project.notes().sort()).toEqual(['3', '4']);
});

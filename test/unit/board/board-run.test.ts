import { expect, test } from 'vitest';
import { Board } from '../../../src/board/board';
import { claimTask, completeTask, recordResult } from '../../../src/board/claims';
import { createTask, updateTask } from '../../../src/board/edits';
import { createRun } from '../../../src/engine/reduce';
import { membersOf } from '../../../src/runner/board/members';
import { syncBoard, syncStatesOf } from '../../../src/runner/board/sync';
import { workKeyOf } from '../../../src/plan/spec';
import { agentTask, EngineRig, HEADER } from '../../support/engine-rig';

const boardTask = (id: string, blockers: string[] = []) =>
  agentTask(id, blockers, { workKey: workKeyOf('agent', id) });

/** Task n is blocked by the nth list. */
function boardOf(...blockers: number[][]) {
  const board = new Board([], [], 0);
  blockers.forEach((blockedBy, i) => createTask(board, { subject: `${i + 1}`, blockedBy }, 0));
  return board;
}

const members = (board: Board, run = createRun(HEADER), { maxTasks = 99, asked = false } = {}) =>
  membersOf(board.snapshot(), run, { maxTasks, asked, obstacleTo: () => null }).members;
const idsOf = (list: { id: string }[]) => list.map(({ id }) => id);
const agree = (board: Board, { run }: EngineRig) => [...syncBoard(board, run, syncStatesOf(run))];

test('a run takes what it can reach, up to its limit', () => {
  const board = boardOf([], [1], [], [3], [], [5]);
  claimTask(board, { id: 3, owner: 'someone' });
  expect(idsOf(members(board))).toEqual(['1', '2', '5', '6']);
  expect(idsOf(members(board, undefined, { maxTasks: 3 }))).toEqual(['1', '2', '5']);
});

test('a result is inherited through a task that was done by hand, whichever run made it', () => {
  const board = boardOf([], [1], [2]);
  // Another clone of the repository has had a run of the same number.
  recordResult(board, 1, { owner: 'plait board run 1', runId: null }, 'a'.repeat(40));
  completeTask(board, 2);
  expect(agree(board, new EngineRig([]))).toEqual([]);
  expect(members(board)).toMatchObject([{ id: '3', dependencies: [], commits: ['a'.repeat(40)] }]);
});

test('an accepted result stays in the run when its task is edited, broken or deleted', () => {
  const board = boardOf([], []);
  const rig = new EngineRig([boardTask('1'), boardTask('2')]);
  rig.finish('1');
  expect(agree(board, rig)).toEqual(['2']);
  expect(board.view(1)).toMatchObject({ status: 'completed', commit: rig.task('1').commit });

  updateTask(board, 1, { subject: 'Edited' });
  expect(members(board, rig.run, { asked: true })[0]).toMatchObject({
    id: '1',
    kept: { title: '1' },
  });
  expect(idsOf(members(boardOf(), rig.run))).toEqual(['1']);
  const broken = new Board([], [{ file: 'task_2.json', cause: 'half saved' }], 0);
  expect(idsOf(members(broken, rig.run))).toEqual(['1', '2']);
});

test('another task under the id of an accepted one is not completed, and runs when asked', () => {
  const rig = new EngineRig([boardTask('1')]);
  rig.finish('1');
  const board = boardOf([], [1]);
  updateTask(board, 1, { subject: 'Something else' });

  expect(agree(board, rig)).toEqual([]);
  expect(board.view(1)).toMatchObject({ status: 'pending', owner: null });
  expect(members(board, rig.run)).toMatchObject([{ id: '1', kept: { title: '1' } }]);
  expect(members(board, rig.run, { asked: true })).toMatchObject([
    { id: '1', task: { subject: 'Something else' }, commits: [] },
    { id: '2', dependencies: ['1'] },
  ]);
});

test('a task that someone else took or completed leaves the run', () => {
  const rig = new EngineRig([boardTask('1'), boardTask('2'), boardTask('3', ['2'])]);
  const board = boardOf([], [], [2]);
  claimTask(board, { id: 1, owner: 'someone' });
  expect(agree(board, rig)).toEqual(['2']);
  completeTask(board, 2);

  expect(agree(board, rig)).toEqual([]);
  expect(members(board, rig.run)).toMatchObject([{ id: '3', dependencies: [] }]);
  expect(board.snapshot().tasks.map(({ status }) => status)).toEqual([
    'in_progress',
    'completed',
    'pending',
  ]);
});

test('redo takes back the completions downstream, and skip leaves its dependents blocked', () => {
  const rig = new EngineRig([boardTask('1'), boardTask('2', ['1'])]);
  const board = boardOf([], [1]);
  rig.finish('1');
  rig.finish('2');
  agree(board, rig);
  expect(board.view(2).status).toBe('completed');

  rig.decide('1', { kind: 'redo' });
  expect(agree(board, rig)).toEqual(['1']);
  expect(board.view(2)).toMatchObject({ status: 'pending', commit: null, ready: false });

  rig.decide('1', { kind: 'skip' });
  expect(agree(board, rig)).toEqual([]);
  expect(board.view(1).ready).toBe(true);
  expect(idsOf(members(board, rig.run))).toEqual(['1']);
});

test('a run of release 0.1.0, which has no id, takes back only tasks that it has begun', () => {
  const rig = new EngineRig([boardTask('1'), boardTask('2', ['1'])]);
  const board = boardOf([], [1]);
  for (const id of [1, 2])
    recordResult(board, id, { owner: 'plait board run 1', runId: null }, 'a'.repeat(40));

  expect(agree(board, rig)).toEqual(['1']);
  expect(board.snapshot().tasks.map(({ status }) => status)).toEqual(['in_progress', 'completed']);
});

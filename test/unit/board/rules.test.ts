import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Board } from '../../../src/board/board';
import { claimTask, completeTask, releaseTask, renewLease } from '../../../src/board/claims';
import { createTask, deleteTask, updateTask } from '../../../src/board/edits';
import { Problem } from '../../../src/common/problem';

/** Task n is blocked by the nth list. */
function boardOf(...blockers: number[][]) {
  const board = new Board([], [], 0);
  for (const blockedBy of blockers) createTask(board, { subject: 'A task', blockedBy });
  return board;
}

const later = (board: Board, ms: number) => new Board(board.all(), [], board.now + ms);
const readyIn = (board: Board) => board.snapshot().tasks.flatMap((t) => (t.ready ? t.id : []));

test('cycles and unknown blockers are refused', () => {
  const board = boardOf([], [1], [2]);
  expect(() => updateTask(board, 1, { blockedBy: [3] })).toThrow('1 → 3 → 2 → 1');
  expect(() => updateTask(board, 1, { blockedBy: ['1'] })).toThrow('1 → 1');
  expect(() => updateTask(board, 1, { blockedBy: [9] })).toThrow('no readable task 9');
  expect(() => createTask(board, { subject: 'Itself', blockedBy: [4] })).toThrow('task 4');
  expect(updateTask(board, '3', { blockedBy: ['1', 1, '2'] }).blockedBy).toEqual([1, 2]);
});

test('a claim is exclusive until its lease ends, and then the old owner is shut out', () => {
  let board = boardOf([]);
  claimTask(board, { owner: 'first', leaseMs: 100 });
  board = later(board, 60);
  claimTask(board, { id: 1, owner: 'first', leaseMs: 100 });

  board = later(board, 99);
  expect(() => claimTask(board, { id: 1, owner: 'second' })).toThrow('claimed by first');
  expect(() => claimTask(board, { owner: 'second' })).toThrow('No task is ready');

  board = later(board, 1);
  expect(board.view(1)).toMatchObject({ status: 'pending', owner: null, ready: true });
  claimTask(board, { owner: 'second' });
  expect(renewLease(board, 1, 'first', 100)).toBe(false);
  expect(() => completeTask(board, 1, { owner: 'first' })).toThrow('claimed by second');
  expect(completeTask(board, 1, { owner: 'second' }).task.status).toBe('completed');
  expect(() => completeTask(board, 1)).toThrow('already completed');
  expect(() => releaseTask(board, 1)).toThrow('already completed');
});

test('a renewal does not take back a released task', () => {
  const board = boardOf([]);
  claimTask(board, { owner: 'agent' });
  releaseTask(board, 1);
  expect(renewLease(board, 1, 'agent', 100)).toBe(false);
  expect(readyIn(board)).toEqual([1]);
});

test('a blocked task can be neither claimed nor completed, nor its blocker deleted', () => {
  const board = boardOf([], [1]);
  expect(() => claimTask(board, { id: 2, owner: 'agent' })).toThrow('blocked by 1');
  expect(() => completeTask(board, 2)).toThrow('blocked by 1');
  expect(() => deleteTask(board, 1)).toThrow('a blocker of 2');
});

test('whatever is done, the board stays sound and a completion reports what it made ready', () => {
  const id = fc.integer({ min: 1, max: 7 });
  const verb = fc.constantFrom('create', 'update', 'claim', 'complete', 'release', 'delete');
  const steps = fc.array(fc.tuple(verb, id, fc.array(id, { maxLength: 2 })), { minLength: 40 });
  let unblocked = 0;
  const property = fc.property(steps, (steps) => {
    let board = boardOf([], [], [1], [1, 2], [3]);
    for (const [verb, id, blockedBy] of steps) {
      board = later(board, 10);
      const before = readyIn(board);
      try {
        if (verb === 'create') createTask(board, { subject: 'New', blockedBy });
        if (verb === 'update') updateTask(board, id, { blockedBy });
        if (verb === 'claim') claimTask(board, { id, owner: `${blockedBy[0]}`, leaseMs: 35 });
        if (verb === 'release') releaseTask(board, id);
        if (verb === 'delete') deleteTask(board, id);
        if (verb === 'complete') {
          const report = completeTask(board, id).unblocked;
          expect(report).toEqual(readyIn(board).filter((ready) => !before.includes(ready)));
          unblocked += report.length;
        }
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        expect(board.changes).toEqual([]);
      }
      expect(board.snapshot().problems).toEqual([]);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 60 });
  expect(unblocked).toBeGreaterThan(25);
});

test('a board takes 100,000 tasks and no more', () => {
  const [first] = boardOf([]).all();
  const tasks = Array.from({ length: 99_999 }, (_, n) => ({ ...first!, id: n + 1 }));
  const board = new Board(tasks, [], 0);
  expect(createTask(board, { subject: 'The last' }).id).toBe(100_000);
  expect(() => createTask(board, { subject: 'One more' })).toThrow('at most 100,000 tasks');
});

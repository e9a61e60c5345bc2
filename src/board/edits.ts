import { Problem } from '../common/problem';
import { downstreamOf, findCycle } from '../workflow/graph';
import type { Board } from './board';
import {
  listIds,
  MAX_TASKS,
  tooManyTasks,
  type BoardTask,
  type StoredTask,
  type TaskFields,
  type TaskId,
} from './task';

// The rules for what a board holds. Those for who works on it are in claims.ts.

export interface TaskEdit {
  subject?: string;
  description?: string;
  /** The whole list, in place of the present one. */
  blockedBy?: readonly TaskId[];
}

export interface NewTask extends TaskEdit {
  subject: string;
}

/** `lastId` is the highest id that the board has ever given out. */
export function createTask(board: Board, input: NewTask, lastId: number): BoardTask {
  if (board.fileCount >= MAX_TASKS) throw tooManyTasks();
  // Nothing points at this id yet, so the task cannot close a cycle.
  const id = Math.max(lastId, board.highestNumber()) + 1;
  board.add({
    id,
    subject: checkedSubject(input.subject),
    description: input.description ?? '',
    status: 'pending',
    owner: null,
    blockedBy: knownBlockers(board, input.blockedBy ?? [], []),
    blocks: [],
    leaseExpiresAt: null,
    commit: null,
    file: `task_${id}.json`,
  });
  return board.view(id);
}

export function updateTask(board: Board, id: TaskId, edit: TaskEdit): BoardTask {
  const task = board.get(id);
  const fields: Partial<TaskFields> = {};
  if (edit.subject !== undefined) fields.subject = checkedSubject(edit.subject);
  if (edit.description !== undefined) fields.description = edit.description;
  if (edit.blockedBy) fields.blockedBy = replaceBlockers(board, task, edit.blockedBy);
  if (Object.keys(fields).length > 0) board.edit(id, fields);
  return board.view(id);
}

export function deleteTask(board: Board, id: TaskId): BoardTask {
  const task = board.view(id);
  const waiting = board
    .dependentsOf(id)
    .filter((other) => other.status !== 'completed' && other.file !== task.file);
  if (waiting.length > 0) {
    throw new Problem(
      'has-dependents',
      `Task ${task.id} is a blocker of ${listIds(waiting.map(({ id }) => id))}.`,
      'First remove it from their blockers, or delete those tasks.',
    );
  }
  board.remove(id);
  return task;
}

function checkedSubject(subject: string): string {
  if (subject.trim() !== '') return subject;
  throw new Problem('usage', 'The subject is empty.', 'Say what is to be done.', 'invalid');
}

/** Without duplicates, and typed as each task stores its id. A blocker that was already missing may stay. */
function knownBlockers(board: Board, ids: readonly TaskId[], present: readonly TaskId[]): TaskId[] {
  const kept = new Map(present.map((id) => [String(id), id]));
  return [...new Set(ids.map(String))].map((id) => {
    const known = board.find(id)?.id ?? kept.get(id);
    if (known !== undefined) return known;
    throw new Problem(
      'unknown-blocker',
      `The board has no readable task ${id}, so it cannot be a blocker.`,
      'Create that task first, or correct the id.',
    );
  });
}

function replaceBlockers(board: Board, task: StoredTask, ids: readonly TaskId[]): TaskId[] {
  const key = String(task.id);
  const present = board.blockersOf(task);
  const blockers = knownBlockers(board, ids, present);
  const [before, after] = [new Set(present.map(String)), new Set(blockers.map(String))];
  const added = [...after].filter((id) => !before.has(id));
  refuseCycle(board, key, added);

  for (const id of before) {
    const blocks = board.find(id)?.blocks ?? [];
    const rest = blocks.filter((blocked) => String(blocked) !== key);
    if (!after.has(id) && rest.length < blocks.length) board.edit(id, { blocks: rest });
  }
  return blockers;
}

/** Only new edges count, so that a cycle made by hand can be fixed one edit at a time. */
function refuseCycle(board: Board, id: string, added: string[]): void {
  const graph = board.graph();
  const downstream = downstreamOf(graph, [id]).add(id);
  const closing = added.find((blocker) => downstream.has(blocker));
  if (closing === undefined) return;
  const others = graph.filter((node) => node.id !== id && downstream.has(node.id));
  const path = findCycle([{ id, dependencies: [closing] }, ...others]) ?? [];
  throw new Problem(
    'cycle',
    `That would make a cycle, in which each task waits for the next: ${listIds(path, ' → ')}.`,
    'Leave out that blocker, or first remove another blocker in the cycle.',
  );
}

import { Problem } from '../common/problem';
import { downstreamOf, findCycle } from '../workflow/graph';
import { fold } from '../workflow/spelling';
import type { Board } from './board';
import { newId, type IdRequest } from './ids';
import {
  compareIds,
  listIds,
  MAX_TASKS,
  recordedResultOf,
  tooManyTasks,
  UNSET,
  type BoardTask,
  type TaskFields,
  type TaskId,
  type TaskSettings,
} from './task';

// The rules for what a board holds. Those for who works on it are in claims.ts.

export interface TaskEdit {
  subject?: string;
  description?: string;
  /** The whole list, in place of the present one. */
  blockedBy?: readonly TaskId[];
  /** Only these change. Null removes one. */
  settings?: TaskSettings;
}

export interface NewTask
  extends TaskEdit, IdRequest, Partial<Pick<TaskFields, 'createdBy' | 'proposed'>> {
  subject: string;
  /** The tasks that are to wait for it. */
  blocks?: readonly TaskId[];
}

export function createTask(board: Board, input: NewTask): BoardTask {
  if (board.fileCount >= MAX_TASKS) throw tooManyTasks();
  const { createdBy = null, proposed = false, importedFrom = null } = input;
  // Nothing points at this id yet, so its blockers cannot close a cycle.
  const id = newId(board, input);
  const blockedBy = knownBlockers(board, input.blockedBy ?? [], []);
  const { prefix, keys } = board.folder.form();
  board.add({
    ...UNSET,
    id,
    subject: checkedSubject(input.subject),
    description: input.description ?? '',
    status: 'pending',
    owner: null,
    blockedBy,
    blocks: [],
    leaseExpiresAt: null,
    commit: null,
    createdBy,
    proposed,
    importedFrom,
    plait: withSettings({}, input.settings ?? {}),
    file: `${prefix}${id}.json`,
    listsBlocked: keys.blocks !== undefined,
    misplaced: [],
  });
  for (const blocker of blockedBy) listAsBlocked(board, blocker, id);
  for (const blocked of input.blocks ?? []) addBlocker(board, blocked, id);
  return board.view(id);
}

export function updateTask(board: Board, id: TaskId, edit: TaskEdit): BoardTask {
  const task = board.get(id);
  const fields: Partial<TaskFields> = {};
  if (edit.subject !== undefined) fields.subject = checkedSubject(edit.subject);
  if (edit.description !== undefined) fields.description = edit.description;
  if (edit.settings) fields.plait = withSettings(task.plait, edit.settings);
  if (edit.blockedBy) setBlockers(board, new Map([[task.id, edit.blockedBy]]));
  if (Object.keys(fields).length > 0) board.edit(id, fields);
  return board.view(id);
}

/** A change replaces its key in any spelling. */
export function withSettings(settings: TaskSettings, changes: TaskSettings): TaskSettings {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  const changed = new Set(given.map(([key]) => fold(key)));
  return Object.fromEntries([
    ...Object.entries(settings).filter(([key]) => !changed.has(fold(key))),
    ...given.filter(([, value]) => value !== null),
  ]);
}

export function addBlocker(board: Board, id: TaskId, blocker: TaskId): void {
  updateTask(board, id, { blockedBy: [...board.blockersOf(board.get(id)), blocker] });
}

export function removeBlocker(board: Board, id: TaskId, blocker: TaskId): void {
  const blockedBy = board.blockersOf(board.get(id)).filter((it) => String(it) !== String(blocker));
  updateTask(board, id, { blockedBy });
}

export function approveTask(board: Board, id: TaskId): BoardTask {
  if (board.get(id).proposed) board.edit(id, { proposed: false });
  return board.view(id);
}

/** A person's word that the task's result is in the base branch. */
export function markLanded(board: Board, id: TaskId): BoardTask {
  if (recordedResultOf(board.get(id)) === null) {
    const cause = `Task ${id} has no result from a board run, so there is nothing that could land.`;
    throw new Problem('no-result', cause, 'Leave out --landed.');
  }
  if (board.view(id).landedBy !== 'mark') board.edit(id, { landed: true });
  return board.view(id);
}

/** Deleting a proposal turns it down, and so frees what it was to block. */
export function deleteTask(board: Board, id: TaskId): BoardTask {
  const task = board.view(id);
  const ids = new Set([String(id)]);
  const waiting = waitingFor(board, ids).sort(compareIds);
  if (waiting.length > 0 && !task.proposed) {
    throw new Problem(
      'has-dependents',
      `Task ${task.id} is a blocker of ${listIds(waiting)}.`,
      'First remove it from their blockers, or delete those tasks.',
    );
  }
  removeTasks(board, ids);
  return task;
}

/** The open tasks outside `ids` that wait for one of them. */
export function waitingFor(board: Board, ids: ReadonlySet<string>): TaskId[] {
  const isAmong = (id: TaskId): boolean => ids.has(String(id));
  return board
    .all()
    .filter((task) => task.status !== 'completed' && !isAmong(task.id))
    .filter((task) => board.blockersOf(task).some(isAmong))
    .map(({ id }) => id);
}

/** Whatever waited for the tasks no longer does. */
export function removeTasks(board: Board, ids: ReadonlySet<string>): void {
  const blockersThatStay = (id: TaskId): TaskId[] =>
    board.blockersOf(board.get(id)).filter((blocker) => !ids.has(String(blocker)));
  for (const id of waitingFor(board, ids))
    updateTask(board, id, { blockedBy: blockersThatStay(id) });
  const edges = [...ids].flatMap((id) => blockersThatStay(id).map((blocker) => ({ blocker, id })));
  for (const { blocker, id } of edges) unlistAsBlocked(board, blocker, id);
  for (const id of ids) board.remove(id);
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

/** Gives each task its whole list of blockers. */
export function setBlockers(board: Board, lists: ReadonlyMap<TaskId, readonly TaskId[]>): void {
  const changes = [...lists].map(([id, ids]) => {
    const task = board.get(id);
    const present = board.blockersOf(task);
    const blockedBy = knownBlockers(board, ids, present);
    const [before, after] = [new Set(present.map(String)), new Set(blockedBy.map(String))];
    const added = [...after].filter((it) => !before.has(it));
    return { id: task.id, blockedBy, added, removed: [...before].filter((it) => !after.has(it)) };
  });
  refuseCycle(board, changes);
  for (const { id, blockedBy, added, removed } of changes) {
    for (const blocker of added) listAsBlocked(board, blocker, id);
    for (const blocker of removed) unlistAsBlocked(board, blocker, id);
    board.edit(id, { blockedBy });
  }
}

function listAsBlocked(board: Board, blocker: TaskId, id: TaskId): void {
  const task = board.find(blocker);
  if (task?.listsBlocked) board.edit(blocker, { blocks: [...task.blocks, id] });
}

function unlistAsBlocked(board: Board, blocker: TaskId, id: TaskId): void {
  const blocks = board.find(blocker)?.blocks ?? [];
  const rest = blocks.filter((blocked) => String(blocked) !== String(id));
  if (rest.length < blocks.length) board.edit(blocker, { blocks: rest });
}

/** Only new edges count, so that a cycle made by hand can be fixed one edit at a time. */
function refuseCycle(
  board: Board,
  changes: { id: TaskId; blockedBy: TaskId[]; added: string[] }[],
): void {
  const growing = changes.filter(({ added }) => added.length > 0);
  if (growing.length === 0) return;
  const lists = new Map(changes.map(({ id, blockedBy }) => [String(id), blockedBy.map(String)]));
  const graph = board
    .graph()
    .map((node) => ({ ...node, dependencies: lists.get(node.id) ?? node.dependencies }));
  if (!findCycle(graph)) return;
  for (const { id: changed, added } of growing) {
    const id = String(changed);
    const downstream = downstreamOf(graph, [id]).add(id);
    const closing = added.find((blocker) => downstream.has(blocker));
    if (closing === undefined) continue;
    const others = graph.filter((node) => node.id !== id && downstream.has(node.id));
    throw cycle(findCycle([{ id, dependencies: [closing] }, ...others]) ?? []);
  }
}

function cycle(path: string[]): Problem {
  return new Problem(
    'cycle',
    `That would make a cycle, in which each task waits for the next: ${listIds(path, ' → ')}.`,
    'Leave out that blocker, or first remove another blocker in the cycle.',
  );
}

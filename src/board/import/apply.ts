import { distance } from 'fastest-levenshtein';
import type { BoardIds } from '../../workflow/model';
import type { Board } from '../board';
import { createTask, setBlockers, updateTask } from '../edits';
import { isManual, type StoredTask, type TaskId } from '../task';
import { Notes, type ListedTask, type TaskList } from './task-list';

export interface ImportedTask {
  /** On the board. */
  id: TaskId;
  /** In the list. */
  sourceId: string;
  subject: string;
  action: 'create' | 'update' | 'keep';
}

interface ImportOptions {
  path: string;
  ids: BoardIds;
  /** Whether a file that was imported earlier is gone, so that this may be it under a new name. */
  isGone(path: string): boolean;
}

/** Adds the list's tasks, and brings those up to date that an earlier import added. */
export function applyTaskList(
  board: Board,
  list: TaskList,
  options: ImportOptions,
): { tasks: ImportedTask[]; notes: string[] } {
  const notes = new Notes();
  const prefix = prefixOf(list, options.path);
  const earlier = importedBefore(board, list, options);
  const matches = match(list, earlier);
  const placed = list.tasks.map((listed) => {
    const before = matches.get(listed);
    const { subject, description, manual } = listed;
    const input = { subject, description, ids: options.ids, importedFrom: `${prefix}${listed.id}` };
    const { id } = before ?? createTask(board, { ...input, settings: manual ? { manual } : {} });
    return { listed, before, id, importedFrom: input.importedFrom };
  });

  const ids = new Map(placed.map(({ listed, id }) => [listed.id, id]));
  const own = new Set([...earlier.keys()].map(({ id }) => String(id)));
  const blockers = new Map<TaskId, TaskId[]>();
  for (const { listed, before, id, importedFrom } of placed) {
    if (before && before.importedFrom !== importedFrom) board.edit(id, { importedFrom });
    if (before && board.isHeld(before)) {
      notes.add('Left as they are, since they are in progress on the board', listed.id);
      continue;
    }
    if (before) update(board, before, listed, notes);
    if (listed.completed && before?.status !== 'completed') complete(board, board.get(id), notes);
    const present = before ? board.blockersOf(before) : [];
    // A blocker that did not come from this list is a person's.
    const added = present.filter((it) => !own.has(String(it)) && board.find(it));
    const wanted = new Set(
      [...listed.dependencies.flatMap((it) => ids.get(it) ?? []), ...added].map(String),
    );
    const isSame = wanted.size === present.length && present.every((it) => wanted.has(String(it)));
    if (!isSame) blockers.set(id, [...wanted]);
  }
  setBlockers(board, blockers);

  const kept = new Set(matches.values());
  for (const [task, sourceId] of earlier) {
    if (kept.has(task)) continue;
    // Another task may have its place in the list now, or get it later.
    if (ids.has(sourceId)) board.edit(task.id, { importedFrom: null });
    if (task.status === 'completed')
      notes.add(
        'Completed on the board, and no longer in the list, with these ids',
        String(task.id),
      );
    else
      notes.add(
        'No longer work in the list, but still on the board, with these ids',
        String(task.id),
      );
  }
  const tasks = placed.map(({ listed, before, id }): ImportedTask => {
    const action = !before ? 'create' : board.get(id) === before ? 'keep' : 'update';
    return { id, sourceId: listed.id, subject: listed.subject, action };
  });
  return { tasks, notes: notes.all() };
}

/** `importedFrom` is this and the task's id in the list. Those of beads are unique everywhere. */
function prefixOf({ format, tag }: TaskList, path: string): string {
  return format === 'beads' ? 'beads:#' : `${format}:${path}#${tag === undefined ? '' : `${tag}/`}`;
}

/** Each with its id in the list. */
function importedBefore(
  board: Board,
  list: TaskList,
  options: ImportOptions,
): Map<StoredTask, string> {
  const from = (path: string): Map<StoredTask, string> => {
    const prefix = prefixOf(list, path);
    const tasks = board.all().filter(({ importedFrom }) => importedFrom?.startsWith(prefix));
    return new Map(tasks.map((task) => [task, task.importedFrom?.slice(prefix.length) ?? '']));
  };
  const own = from(options.path);
  if (own.size > 0) return own;

  const subjects = new Set(list.tasks.map(({ subject }) => subject));
  const paths = board
    .all()
    .flatMap(({ importedFrom }) => /^[^:]+:(.+)#/s.exec(importedFrom ?? '')?.[1] ?? []);
  const moved = [...new Set(paths)].filter((path) => options.isGone(path)).map(from);
  const isMostlyAlike = (tasks: Map<StoredTask, string>): boolean =>
    [...tasks.keys()].filter(({ subject }) => subjects.has(subject)).length * 2 > tasks.size;
  return moved.find(isMostlyAlike) ?? own;
}

/** Lists get renumbered, so the same subject counts for more than the same id. The ids of beads last. */
function match(
  { format, tasks: listed }: TaskList,
  earlier: Map<StoredTask, string>,
): Map<ListedTask, StoredTask> {
  const matches = new Map<ListedTask, StoredTask>();
  const free = new Map(earlier);
  const pass = (
    keyOf: (id: string, subject: string) => string,
    fits?: (task: StoredTask, each: ListedTask) => boolean,
  ): void => {
    const byKey = new Map([...free].map(([task, id]) => [keyOf(id, task.subject), task]));
    for (const each of listed.filter((it) => !matches.has(it))) {
      const task = byKey.get(keyOf(each.id, each.subject));
      if (task && (fits?.(task, each) ?? true) && free.delete(task)) matches.set(each, task);
    }
  };
  if (format === 'beads') {
    pass((id) => id);
    return matches;
  }
  pass((id, subject) => `${id}\0${subject}`);
  pass((_, subject) => subject);
  // Other work in the place of a completed task must not count as done.
  pass(
    (id) => id,
    (task, each) =>
      task.status !== 'completed' || each.completed || isReworded(task.subject, each.subject),
  );
  return matches;
}

/** Whether all words of the shorter are in the longer, or only a few letters differ. */
function isReworded(a: string, b: string): boolean {
  const [shorter = [], longer = []] = [a, b]
    .map((text): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [])
    .sort((x, y) => x.length - y.length);
  return shorter.every((word) => longer.includes(word)) || distance(a, b) <= 2;
}

function update(board: Board, before: StoredTask, listed: ListedTask, notes: Notes): void {
  const { subject, description, manual, completed } = listed;
  if (subject !== before.subject || description !== before.description) {
    updateTask(board, before.id, { subject, description });
  }
  // A person may have made it manual, so it is never made otherwise.
  if (manual && !isManual(before.plait)) updateTask(board, before.id, { settings: { manual } });
  if (before.status !== 'completed' || completed) return;
  notes.add('Still completed on the board, though open in the list', listed.id);
}

/** Whatever its blockers say: the list has it as done. */
function complete(board: Board, { id, reopened }: StoredTask, notes: Notes): void {
  if (reopened > 0)
    notes.add('Done in the list, but reopened on the board, with these ids', String(id));
  else board.edit(id, { status: 'completed', owner: null, runId: null, leaseExpiresAt: null });
}

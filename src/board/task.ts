import { Problem } from '../common/problem';
import { listed } from '../common/words';
import type { GraphNode } from '../workflow/graph';
import { fold, readBoolean } from '../workflow/spelling';

export const STATUSES = ['pending', 'in_progress', 'completed'] as const;
export type BoardTaskStatus = (typeof STATUSES)[number];

/** An id keeps the type it is stored with, but `4` and `"4"` name the same task. */
export type TaskId = number | string;

/** Fields of a workflow's task, as written, and `manual`. They are checked when they are used. */
export type TaskSettings = Readonly<Record<string, unknown>>;

/** What Plait reads from and writes to a task's file. */
export interface TaskFields {
  id: TaskId;
  subject: string;
  description: string;
  status: BoardTaskStatus;
  owner: string | null;
  blockedBy: TaskId[];
  /** The same edges from their other end, as some tools store them. */
  blocks: TaskId[];
  /** ISO 8601. A claim that another tool made has none, and lasts until it is released. */
  leaseExpiresAt: string | null;
  /** The result that a board run accepted. */
  commit: string | null;
  /** Which run `owner` means. Other clones have runs of the same number. */
  runId: string | null;
  /** Set once `commit` has landed: by a run to its id, after `MARKED` for `land --mark`; by a person to true. */
  landed: string | boolean;
  /** How often a person has taken back what a run completed. */
  reopened: number;
  /** The task or the session that filed it. Null for a person. */
  createdBy: string | null;
  /** It waits for a person's approval. */
  proposed: boolean;
  /** Names its place in the task list that it came from. */
  importedFrom: string | null;
  plait: TaskSettings;
}

/** The fields that a file has only while they differ from these. */
export const UNSET = {
  runId: null,
  landed: false,
  reopened: 0,
  createdBy: null,
  proposed: false,
  importedFrom: null,
  plait: {},
} as const satisfies Partial<TaskFields>;

export interface StoredTask extends TaskFields {
  /** The file's name in the board's folder. */
  file: string;
  /** Whether the file has `blocks`, which its tool then expects to be complete. */
  listsBlocked: boolean;
  /** The settings that stand at the top of the file, where they have no effect. */
  misplaced: string[];
}

/** A task at one moment. One whose lease has ended is pending and has no owner. */
export interface BoardTask extends Omit<TaskFields, 'blocks'> {
  file: string;
  landed: boolean;
  /** What its file says: that `land` landed it, or that a person marked it so. */
  landedBy: 'land' | 'mark' | null;
  /** Only a person does it. */
  manual: boolean;
  ready: boolean;
  /** The blockers that are not completed, missing and unreadable ones included. */
  openBlockers: TaskId[];
}

export interface BoardProblem {
  code:
    | 'broken-file'
    | 'missing-blocker'
    | 'cycle'
    | 'ignored-setting'
    | 'invalid-setting'
    | 'missing-result';
  file: string;
  /** The cause and the remedy. */
  message: string;
}

export interface BoardSnapshot {
  /** In order of id. */
  tasks: BoardTask[];
  problems: BoardProblem[];
}

export const DEFAULT_LEASE_MS = 30 * 60 * 1000;

/** The result that it is completed with, if a board run made one. */
export function recordedResultOf({
  status,
  commit,
}: Pick<TaskFields, 'status' | 'commit'>): string | null {
  return status === 'completed' ? commit : null;
}

export const MARKED = 'marked by ';

export function landedBy(task: TaskFields): BoardTask['landedBy'] {
  const { landed } = task;
  if (landed === false || recordedResultOf(task) === null) return null;
  return landed === true || landed.startsWith(MARKED) ? 'mark' : 'land';
}

/** For the graph algorithms, which know ids as text. */
export function nodeOf(task: BoardTask): GraphNode & { task: BoardTask } {
  return { id: String(task.id), dependencies: task.blockedBy.map(String), task };
}

export function isUnlanded(task: BoardTask): boolean {
  return recordedResultOf(task) !== null && !task.landed;
}

export function hasSettings({ plait }: Pick<TaskFields, 'plait'>): boolean {
  return Object.keys(plait).length > 0;
}

/** However its key is spelled. */
export function settingOf(settings: TaskSettings, key: string): unknown {
  return Object.entries(settings).find(([written]) => fold(written) === fold(key))?.[1];
}

export function isManual(settings: TaskSettings): boolean {
  return readBoolean(String(settingOf(settings, 'manual'))) === true;
}

/** The id that a file's name suggests. */
export function idInName(file: string): string {
  return file.slice(file.startsWith('task_') ? 'task_'.length : 0, -'.json'.length);
}

/** Null for an id that is no whole number, or too large to count on from. */
export function numberOf(id: TaskId): number | null {
  if (typeof id === 'string') return /^\d{1,15}$/.test(id) ? Number(id) : null;
  return Number.isInteger(id) && Math.abs(id) < 1e15 ? id : null;
}

/** Numbers by value, then other ids by their text. */
export function compareIds(a: TaskId, b: TaskId): number {
  const difference = (numberOf(a) ?? Infinity) - (numberOf(b) ?? Infinity);
  if (difference) return difference;
  return String(a) < String(b) ? -1 : Number(String(a) > String(b));
}

const LISTED_IDS = 20;

/** Ids for a sentence, which stays short however many there are. */
export function listIds(ids: readonly TaskId[], separator = ', '): string {
  return listed(ids, LISTED_IDS, separator);
}

export const MAX_TASKS = 100_000;
export const MAX_TASK_BYTES = 1024 * 1024;
/** For ids and owners, which appear in every list and message. */
export const MAX_NAME_LENGTH = 200;
/** What a task's text has to leave free, so that a claim and a result still fit in its file. */
export const RESERVED_BYTES = 2048;

export function tooManyTasks(): Problem {
  return new Problem(
    'limit',
    'A board may have at most 100,000 tasks.',
    'Move the files of completed tasks out of its folder.',
    'invalid',
  );
}

export function taskTooLarge(): Problem {
  return new Problem(
    'limit',
    'A task may have at most 1 MiB.',
    'Commit the long text as a file, and name that file in the description.',
    'invalid',
  );
}

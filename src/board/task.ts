import { Problem } from '../common/problem';
import { listed } from '../common/words';

export const STATUSES = ['pending', 'in_progress', 'completed'] as const;
export type BoardTaskStatus = (typeof STATUSES)[number];

/** An id keeps the type it is stored with, but `4` and `"4"` name the same task. */
export type TaskId = number | string;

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
}

export interface StoredTask extends TaskFields {
  /** The file's name in the board's folder. */
  file: string;
}

/** A task at one moment. One whose lease has ended is pending and has no owner. */
export interface BoardTask extends Omit<StoredTask, 'blocks'> {
  ready: boolean;
  /** The blockers that are not completed, missing and unreadable ones included. */
  openBlockers: TaskId[];
}

export interface BoardProblem {
  code: 'broken-file' | 'missing-blocker' | 'cycle';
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

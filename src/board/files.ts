import * as fs from 'node:fs';
import { join, sep } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { errorCode, explain, Problem } from '../common/problem';
import { Board, brokenFile, type BrokenFile, type FileChange } from './board';
import {
  RESERVED_BYTES,
  MAX_TASK_BYTES,
  MAX_TASKS,
  numberOf,
  taskTooLarge,
  tooManyTasks,
  type StoredTask,
  type TaskFields,
} from './task';
import { editTaskText, newTaskText, parseTask } from './task-text';

// Every path here is the folder plus a name that was listed in it or made from a number: never an id.

/** Holds the highest id ever given out. */
const LAST_ID_FILE = '.highwatermark';
/** Small files are read several times faster synchronously; between batches, other work goes on. */
const BATCH = 500;

const buffer = Buffer.allocUnsafeSlow(MAX_TASK_BYTES + 1);
const utf8 = new TextDecoder('utf-8', { fatal: true });

export function isTaskFile(name: string): boolean {
  return name.endsWith('.json') && !name.startsWith('.');
}

export async function readBoard(folder: string): Promise<Board> {
  const entries = fs.existsSync(folder) ? fs.readdirSync(folder, { withFileTypes: true }) : [];
  const files = entries.filter(({ name }) => isTaskFile(name));
  if (files.length > MAX_TASKS) throw tooManyTasks();

  const tasks: StoredTask[] = [];
  const broken: BrokenFile[] = [];
  let count = 0;
  for (const entry of files) {
    if (++count % BATCH === 0) await yieldToEventLoop();
    try {
      if (!entry.isFile()) throw new Error('it is a link or a folder, not a plain file');
      tasks.push(parseTask(entry.name, readText(folder + sep + entry.name)));
    } catch (error) {
      const deletedMeanwhile = errorCode(error) === 'ENOENT';
      if (!deletedMeanwhile) broken.push({ file: entry.name, cause: explain(error) });
    }
  }
  return new Board(tasks, broken, Date.now());
}

/** Each file is replaced whole or not at all. `staging` is the lock holder's folder. */
export function writeChanges(folder: string, staging: string, changes: FileChange[]): void {
  // A refusal comes before the first write.
  const texts = changes.map((change) => textAfter(folder, change));
  changes.forEach((change, index) => {
    const path = join(folder, change.kind === 'create' ? change.task.file : change.file);
    const text = texts[index];
    if (text === undefined) fs.renameSync(path, join(staging, 'removed'));
    else replace(path, staging, text);
  });
}

export function readLastId(folder: string): number {
  const path = join(folder, LAST_ID_FILE);
  const lastId = fs.existsSync(path) ? numberOf(readText(path).trim()) : 0;
  if (lastId !== null) return lastId;
  throw new Problem(
    'broken-file',
    `${path} does not hold a number, so an id could be used twice.`,
    'Write the highest id ever used into it, or remove it.',
  );
}

export function writeLastId(folder: string, staging: string, lastId: number): void {
  replace(join(folder, LAST_ID_FILE), staging, `${lastId}\n`);
}

function textAfter(folder: string, change: FileChange): string | undefined {
  if (change.kind === 'remove') return undefined;
  const fields = change.kind === 'create' ? change.task : change.fields;
  const text =
    change.kind === 'create' ? newTaskText(change.task) : edited(folder, change.file, fields);
  const isContent = 'subject' in fields || 'description' in fields || 'blockedBy' in fields;
  const room = MAX_TASK_BYTES - (isContent ? RESERVED_BYTES : 0);
  if (Buffer.byteLength(text) > room) throw taskTooLarge();
  return text;
}

function edited(folder: string, file: string, fields: Partial<TaskFields>): string {
  try {
    return editTaskText(readText(join(folder, file)), fields);
  } catch (error) {
    throw brokenFile({ file, cause: explain(error) });
  }
}

function replace(path: string, staging: string, text: string): void {
  const staged = join(staging, 'staged');
  fs.writeFileSync(staged, text, { flush: true });
  const mode = fs.statSync(path, { throwIfNoEntry: false })?.mode;
  if (mode !== undefined) fs.chmodSync(staged, mode);
  fs.renameSync(staged, path);
}

/** Reads no more than the limit, however large the file is. */
function readText(path: string): string {
  const descriptor = fs.openSync(path, 'r');
  let length: number;
  try {
    length = fs.readSync(descriptor, buffer, 0, buffer.length, 0);
  } finally {
    fs.closeSync(descriptor);
  }
  if (length > MAX_TASK_BYTES) throw new Error('a task may have at most 1 MiB');
  return utf8.decode(buffer.subarray(0, length));
}

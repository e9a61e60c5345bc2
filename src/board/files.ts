import * as fs from 'node:fs';
import { join, sep } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { errorCode, explain, Problem } from '../common/problem';
import { renameFileSync } from '../common/rename';
import { Board, brokenFile, type BoardFolder, type BrokenFile, type FileChange } from './board';
import {
  compareIds,
  idInName,
  RESERVED_BYTES,
  MAX_TASK_BYTES,
  MAX_TASKS,
  numberOf,
  taskTooLarge,
  tooManyTasks,
  type StoredTask,
  type TaskFields,
} from './task';
import { editTaskText, formOf, newTaskText, OWN_FORM, parseTask, type TaskForm } from './task-text';

// Every path here is the folder plus a name that was listed in it, or made from a checked id.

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
  let form: TaskForm | undefined;
  let lastId: number | undefined;
  return new Board(tasks, broken, Date.now(), {
    lastId: () => (lastId ??= readLastId(folder)),
    form: () => (form ??= usualForm(folder, tasks)),
  });
}

/** That of the first file with the usual kind of name; if possible, of one that shows how "no owner" is written. */
function usualForm(folder: string, tasks: StoredTask[]): TaskForm {
  const prefixed = tasks.filter(({ file }) => file.startsWith(OWN_FORM.prefix));
  const others = tasks.filter(({ file }) => !file.startsWith(OWN_FORM.prefix));
  const usual = prefixed.length > others.length ? prefixed : others;
  const unowned = usual.filter(({ owner }) => owner === null);
  const [first, ...rest] = unowned.length > 0 ? unowned : usual;
  if (!first) return OWN_FORM;
  const { file } = rest.reduce((a, b) => (compareIds(a.id, b.id) < 0 ? a : b), first);
  return inFile(folder, file, (text) => formOf(file, text));
}

/** Each file is replaced whole or not at all. `staging` is the lock holder's folder. */
export function writeChanges(folder: string, staging: string, board: Board): void {
  const { changes } = board;
  // A refusal comes before the first write.
  const texts = changes.map((change) => textAfter(folder, change, board.folder));
  // Before the tasks, so that a crash can waste an id but never repeat one.
  if (changes.some(concernsNumber) && board.highestNumber() > board.folder.lastId()) {
    replace(join(folder, LAST_ID_FILE), staging, `${board.highestNumber()}\n`);
  }
  changes.forEach((change, index) => {
    const path = join(folder, change.kind === 'edit' ? change.file : change.task.file);
    const text = texts[index];
    if (text === undefined) renameFileSync(path, join(staging, 'removed'));
    else replace(path, staging, text);
  });
}

/** Other ids leave the file with the highest number alone, so that clones do not conflict over it. */
function concernsNumber(change: FileChange): boolean {
  if (change.kind === 'edit') return false;
  return [change.task.id, idInName(change.task.file)].some((id) => numberOf(id) !== null);
}

function readLastId(folder: string): number {
  const path = join(folder, LAST_ID_FILE);
  const lastId = fs.existsSync(path) ? numberOf(readText(path).trim()) : 0;
  if (lastId !== null) return lastId;
  throw new Problem(
    'broken-file',
    `${path} does not hold a number, so an id could be used twice.`,
    'Write the highest id ever used into it, or remove it.',
  );
}

function textAfter(folder: string, change: FileChange, known: BoardFolder): string | undefined {
  if (change.kind === 'remove') return undefined;
  const fields: Partial<TaskFields> = change.kind === 'create' ? change.task : change.fields;
  // Finding the form takes a look at every task, and an edit needs it only to remove an owner.
  const text =
    change.kind === 'create'
      ? newTaskText(change.task, known.form())
      : inFile(folder, change.file, (text) =>
          editTaskText(text, fields, fields.owner === null ? known.form() : OWN_FORM),
        );
  const isContent = ['subject', 'description', 'blockedBy', 'plait'].some((it) => it in fields);
  const room = MAX_TASK_BYTES - (isContent ? RESERVED_BYTES : 0);
  if (Buffer.byteLength(text) > room) throw taskTooLarge();
  return text;
}

function inFile<T>(folder: string, file: string, use: (text: string) => T): T {
  try {
    return use(readText(join(folder, file)));
  } catch (error) {
    throw brokenFile({ file, cause: explain(error) });
  }
}

function replace(path: string, staging: string, text: string): void {
  const staged = join(staging, 'staged');
  fs.writeFileSync(staged, text, { flush: true });
  const mode = fs.statSync(path, { throwIfNoEntry: false })?.mode;
  if (mode !== undefined) fs.chmodSync(staged, mode);
  renameFileSync(staged, path);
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

// Git keeps its state in small files, of which Plait reads a hundred between two tasks. Each read is
// synchronous, since a trip through Node's thread pool costs several times as much as the call.
import { lstatSync, readdirSync, readFileSync, type Stats } from 'node:fs';
import { rm } from 'node:fs/promises';
import { errorCode } from '../common/problem';

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'EISDIR']);

function orIfAbsent<T, U>(read: () => T, fallback: U): Promise<T | U> {
  return new Promise<T>((resolve) => resolve(read())).catch((error: unknown) => {
    if (ABSENT.has(errorCode(error))) return fallback;
    throw error;
  });
}

/** The text of a file without its last line break, or null if there is no such file. */
export function textOf(file: string): Promise<string | null> {
  return orIfAbsent(() => readFileSync(file, 'utf8').replace(/\r?\n$/, ''), null);
}

/** Describes a link itself, not what it points to. */
export function statOf(path: string | Buffer): Promise<Stats | null> {
  return orIfAbsent(() => lstatSync(path, { throwIfNoEntry: false }) ?? null, null);
}

export function namesIn(folder: string): Promise<string[]> {
  return orIfAbsent(() => readdirSync(folder), []);
}

/** Removes a file or folder if it is there. Links are removed, never followed. */
export function remove(path: string | Buffer): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

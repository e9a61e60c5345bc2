import type { Stats } from 'node:fs';
import { lstat, readdir, readFile, rm } from 'node:fs/promises';
import { errorCode } from '../common/problem';

const ABSENT = new Set(['ENOENT', 'ENOTDIR', 'EISDIR']);

function orIfAbsent<T, U>(reading: Promise<T>, fallback: U): Promise<T | U> {
  return reading.catch((error: unknown) => {
    if (ABSENT.has(errorCode(error))) return fallback;
    throw error;
  });
}

/** The text of a file without its last line break, or null if there is no such file. */
export async function textOf(file: string): Promise<string | null> {
  return (await orIfAbsent(readFile(file, 'utf8'), null))?.replace(/\r?\n$/, '') ?? null;
}

/** Describes a link itself, not what it points to. */
export function statOf(path: string | Buffer): Promise<Stats | null> {
  return orIfAbsent(lstat(path), null);
}

export function namesIn(folder: string): Promise<string[]> {
  return orIfAbsent(readdir(folder), []);
}

/** Removes a file or folder if it is there. Links are removed, never followed. */
export function remove(path: string | Buffer): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 3 });
}

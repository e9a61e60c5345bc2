import { existsSync, realpathSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { orElse } from '../common/or-else';
import { errorCode, explain } from '../common/problem';

export type TextRead = { text: string } | { code: string; message: string };

/** A UTF-8 file's text, or why there is none. `name` is what messages call the file. */
export async function readText(
  file: string,
  name: string,
  limit: { bytes: number; message: string },
): Promise<TextRead> {
  let bytes: Uint8Array;
  try {
    const status = await stat(file);
    if (!status.isFile()) {
      return {
        code: 'unreadable-file',
        message: `${name} is not a file. Correct the path.`,
      };
    }
    if (status.size > limit.bytes) return { code: 'limit', message: limit.message };
    bytes = await readFile(file);
  } catch (error) {
    const message =
      errorCode(error) === 'ENOENT'
        ? `${name} does not exist. Create it, or correct the path.`
        : `${name} cannot be read (${explain(error)}). Check its path and its permissions.`;
    return { code: 'unreadable-file', message };
  }
  try {
    return { text: new TextDecoder('utf-8', { fatal: true }).decode(bytes) };
  } catch {
    return {
      code: 'not-utf8',
      message: `${name} is not UTF-8 text. Save it again as UTF-8.`,
    };
  }
}

/** The path from `folder` to `path`, or null if that would leave the folder. Links are not read. */
export function pathInside(folder: string, path: string): string | null {
  const inside = relative(folder, path);
  return isAbsolute(inside) || inside.split(sep)[0] === '..' ? null : inside;
}

/** Resolves the links in as much of the path as exists. */
export function realPathOf(path: string): string {
  const parent = dirname(path);
  if (parent === path) return path;
  try {
    if (existsSync(path)) return realpathSync.native(path);
  } catch {
    // It has just gone, or may not be read.
  }
  return join(realPathOf(parent), basename(path));
}

/** Resolves the links in a path. One that does not exist stays as it is. */
export function realOrSame(path: string): string {
  return orElse(() => realpathSync.native(path), path);
}

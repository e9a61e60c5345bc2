import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { orElse } from '../../common/or-else';
import type { Place, Sources } from './sources';

/** Gives a variable's value for the task in this worktree. */
export type Redirect = (worktree: string) => string;

const PATH_START = pathStart(process.platform);
/** Each of these may end a path, or be part of it. */
const PATH_END = /[\s:;,"')]|$/g;
const MOST_ENDS = 8;
const LONGEST_PATH = 4096;

/** An absolute path begins a value, a list entry, an option's value such as `-I/x`, or a file URL. */
export function pathStart(platform: NodeJS.Platform): RegExp {
  const root = platform === 'win32' ? String.raw`[A-Za-z]:[\\/]` : '/';
  return new RegExp(
    String.raw`(?<=^|[\s:;,="'(@]|(?:^|\s)-[A-Za-z]{1,10})(?:(?<url>file://)(?=/)|(?=${root}[^/]))`,
    'g',
  );
}

/**
 * Redirects the paths that a value names, alone, in a list or among options. Null if none of them
 * is a place that `applies` to.
 */
export function redirectMentions(
  value: string,
  sources: Sources,
  applies: (place: Place) => boolean,
): Redirect | null {
  const parts: (string | Redirect)[] = [];
  let done = 0;
  for (const { index, 0: scheme } of value.matchAll(PATH_START)) {
    if (index < done) continue;
    const found = pathAt(value.slice(index + scheme.length), scheme !== '', sources);
    if (!found || !applies(found.place)) continue;
    const before = value.slice(0, index);
    const end = index + scheme.length + found.length;
    const tail = /[\\/]$/.exec(value.slice(index, end))?.[0] ?? '';
    // A worktree's path may have a space where the checkout's has none.
    const isBareWord = /^-|\s/.test(before) && (before.match(/["']/g) ?? []).length % 2 === 0;
    parts.push(value.slice(done, index), (worktree) => {
      const path = join(worktree, found.place.path) + tail;
      if (scheme !== '') return pathToFileURL(path).href;
      return isBareWord && /\s/.test(path) ? `"${path}"` : path;
    });
    done = end;
  }
  if (parts.length === 0) return null;
  parts.push(value.slice(done));
  return (worktree) => parts.map((it) => (typeof it === 'string' ? it : it(worktree))).join('');
}

/** The path in a checkout with which `text` begins: the longest that exists, or else the shortest. */
function pathAt(
  text: string,
  isUrl: boolean,
  sources: Sources,
): { place: Place; length: number } | null {
  const ends = Array.from(text.slice(0, LONGEST_PATH).matchAll(PATH_END), ({ index }) => index);
  const readings = ends
    .filter((length) => length > 'C:'.length)
    .slice(0, MOST_ENDS)
    .map((length) => ({ length, path: pathOf(text.slice(0, length), isUrl) }));
  const existing = readings.filter(({ path }) => existsSync(path)).slice(-1);
  for (const { length, path } of [...existing, ...readings]) {
    const place = sources.placeOf(path);
    if (place) return { place, length };
  }
  return null;
}

function pathOf(text: string, isUrl: boolean): string {
  return isUrl
    ? orElse(() => decodeURIComponent(text).replace(/^\/(?=[A-Za-z]:)/, ''), text)
    : text;
}

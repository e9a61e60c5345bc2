// Tells whether the `keep` paths have changed from what the disk says of each file, without reading any.
import { lstatSync, type Dirent, type Stats } from 'node:fs';
import { posix } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { entriesIn, orElse } from '../../common/or-else';
import { sha256 } from '../../common/sha256';
import { CACHE } from './ignored-files';
import { changedWhileBorrowed, type Lease } from './lease';
import { matcherOf } from './private-paths';

/** Where tools keep their caches among the packages. Setup may install a program there too. */
const CACHE_IN_PACKAGES = /(^|\/)node_modules\/\.(cache|tmp|vite|vite-temp|vitest)\//;
/** The calls are synchronous, which is several times as fast, so others get a turn this often. */
const FILES_AT_ONCE = 1000;

/** Sorts untracked paths, in which a folder ends in a slash. Caches and copied files are left out. */
export function sortUntracked(
  root: string,
  { keep, copied }: Pick<Lease, 'keep' | 'copied'>,
  untracked: string[],
): { kept: string[]; others: string[] } {
  const [matcher, isCopied] = [matcherOf(keep), new Set(copied)];
  const sorted = { kept: [] as string[], others: [] as string[] };
  const sort = (path: string): void => {
    if (isCopied.has(path) || CACHE.test(posix.basename(path))) return;
    if (matcher.ignores(path)) return void sorted.kept.push(path);
    const entries = path.endsWith('/') ? entriesIn(`${root}/${path}`) : [];
    if (entries.length === 0) sorted.others.push(path);
    for (const entry of entries) sort(pathOf(path, entry));
  };
  untracked.forEach(sort);
  return sorted;
}

/**
 * Changes when anything at or below `path` is added, removed or written. Copies do not count, and of
 * the caches among the packages only what was written while setup had `borrowed` the worktree.
 */
export async function stampOf(
  root: string,
  path: string,
  setup: Pick<Lease, 'copied' | 'borrowed'>,
): Promise<string> {
  const copied = new Set(setup.copied);
  const lines: string[] = [];
  await walk(root, path, (found, stat) => {
    if (copied.has(found)) return;
    if (CACHE_IN_PACKAGES.test(found) && !(stat && changedWhileBorrowed(setup, stat))) return;
    // pnpm and uv link files from their store, and each new link to a file changes its `ctime`.
    const time = stat && (stat.nlink > 1 ? stat.mtimeMs : stat.ctimeMs);
    lines.push(stat ? `${found}\0${stat.ino} ${stat.mode} ${stat.size} ${time}` : found);
  });
  return sha256(lines.join('\0'));
}

/** Whether setup has written a file in this folder. */
export async function isWrittenBySetup(root: string, path: string, lease: Lease): Promise<boolean> {
  let isWritten = false;
  await walk(root, `${path}/`, (_, stat) => {
    isWritten ||= stat !== null && changedWhileBorrowed(lease, stat);
  });
  return isWritten;
}

/** A folder has no `stat`: its times change with the caches in it. Links are not followed. */
async function walk(
  root: string,
  start: string,
  visit: (path: string, stat: Stats | null) => void,
): Promise<void> {
  const pending = [start];
  for (let seen = 1, path; (path = pending.pop()) !== undefined; seen++) {
    if (seen % FILES_AT_ONCE === 0) await yieldToEventLoop();
    const onDisk = `${root}/${path}`;
    const isFolder = path.endsWith('/');
    visit(path, isFolder ? null : orElse(() => lstatSync(onDisk), null));
    for (const entry of isFolder ? entriesIn(onDisk) : []) {
      if (!CACHE.test(entry.name)) pending.push(pathOf(path, entry));
    }
  }
}

function pathOf(folder: string, entry: Dirent): string {
  return `${folder}${entry.name}${entry.isDirectory() ? '/' : ''}`;
}

// A check sees ignored files, and a result lacks them. Those of the task are told from those of
// setup and checks by when they last changed, so nothing has to be listed beforehand.
import type { Stats } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { join, posix } from 'node:path';
import type { Ignore } from 'ignore';
import type { Warning } from '../../common/warning';
import { listed } from '../../common/words';
import { changedWhileBorrowed, type Lease } from './lease';
import type { WorktreeLocation } from './location';
import { matcherOf } from './private-paths';

/** What tools make again by themselves, so that nobody misses it. */
export const CACHE =
  /^(__pycache__|\.(pytest|mypy|ruff)_cache|\.(eslint|stylelint)cache|\.DS_Store|.*\.(py[co]|tsbuildinfo))$/;
/** Installed packages. Such a folder is named as a whole, and last. */
const PACKAGES = /^(node_modules|bower_components|\.?venv|\.tox|\.nox|\.gradle|\.terraform|Pods)$/;

const MOST_PATHS = 50;
/** With more of the task's files than this, a folder is named in their place. */
const MOST_IN_FOLDER = 5;
/** After this many entries of an ignored folder, only its changed subfolders are looked into. */
const MOST_LOOKED_AT = 2000;
const AT_ONCE = 64;

interface Entry {
  path: string;
  stat: Stats;
}

/** What the task itself wrote among `besides`, most telling first. Folders end in a slash. */
export async function ownIgnoredFiles(
  location: WorktreeLocation,
  lease: Lease,
  besides: string[],
): Promise<string[]> {
  if (besides.length === 0) return [];
  const search = new Search(location.folder, lease);
  const found: string[] = [];
  for await (const entry of search.entriesAt(besides.map((path) => path.replace(/\/$/, '')))) {
    found.push(...(await search.ownIn(entry, { left: MOST_LOOKED_AT })));
  }
  return mostTellingFirst(found);
}

export function warningsOfIgnored(paths: string[]): Warning[] {
  if (paths.length === 0) return [];
  const message = `The task wrote files that git ignores, so its result leaves them out: ${listed(paths, 10)}. Its checks see them, but later tasks and your branch will not. If they are needed, change .gitignore or have them written elsewhere.`;
  return [{ code: 'ignored-files', message, paths: paths.slice(0, MOST_PATHS) }];
}

class Search {
  readonly #root: string;
  readonly #lease: Lease;
  readonly #earlier: Set<string>;
  readonly #foreign: Set<string>;
  readonly #private: Ignore[];

  constructor(root: string, lease: Lease) {
    this.#root = root;
    this.#lease = lease;
    this.#earlier = new Set(lease.ownIgnored);
    this.#foreign = new Set([...lease.copied, ...Object.keys(lease.setupRepositories)]);
    this.#private = [lease.copy, lease.keep].map(matcherOf);
  }

  /** Leaves out caches, and what belongs to `copy` or `keep`. */
  async *entriesAt(paths: string[]): AsyncGenerator<Entry> {
    const wanted = paths.filter((it) => !CACHE.test(posix.basename(it)) && !this.#foreign.has(it));
    for (let at = 0; at < wanted.length; at += AT_ONCE) {
      const some = wanted.slice(at, at + AT_ONCE);
      const stats = await Promise.all(
        some.map((path) => lstat(join(this.#root, path)).catch(() => null)),
      );
      for (const [index, path] of some.entries()) {
        const stat = stats[index];
        const name = stat?.isDirectory() ? `${path}/` : path;
        if (stat && !this.#private.some((matcher) => matcher.ignores(name))) yield { path, stat };
      }
    }
  }

  async ownIn({ path, stat }: Entry, budget: { left: number }): Promise<string[]> {
    const isChanged = !changedWhileBorrowed(this.#lease, stat);
    if (!stat.isDirectory()) {
      const hasContent = stat.isFile() || stat.isSymbolicLink();
      return hasContent && (isChanged || this.#earlier.has(path)) ? [path] : [];
    }
    const folder = `${path}/`;
    if (this.#earlier.has(folder)) return [folder];
    if (PACKAGES.test(posix.basename(path))) {
      return (await this.#hasOwnPackages(folder)) ? [folder] : [];
    }
    if (!isChanged && budget.left <= 0) return [];

    const own: string[] = [];
    for await (const entry of this.entriesAt(await this.#pathsIn(folder))) {
      budget.left -= 1;
      own.push(...(await this.ownIn(entry, budget)));
      if (own.length > MOST_IN_FOLDER) return [folder];
      // Nothing was added to it, so the rest can hold only edits.
      if (!isChanged && budget.left <= 0 && !entry.stat.isDirectory()) break;
    }
    return own;
  }

  /** Tools keep caches among the packages, under names that start with a dot. */
  async #hasOwnPackages(folder: string): Promise<boolean> {
    const paths = (await this.#pathsIn(folder)).filter((path) => path[folder.length] !== '.');
    for await (const { stat } of this.entriesAt(paths.slice(0, MOST_LOOKED_AT))) {
      if (!changedWhileBorrowed(this.#lease, stat)) return true;
    }
    return false;
  }

  /** Subfolders first. */
  async #pathsIn(folder: string): Promise<string[]> {
    const entries = await readdir(join(this.#root, folder), { withFileTypes: true }).catch(
      () => [],
    );
    return entries
      .sort((a, b) => Number(b.isDirectory()) - Number(a.isDirectory()))
      .map(({ name }) => `${folder}${name}`);
  }
}

/** One source file says more than a hundred object files or logs, so rare kinds come first. */
function mostTellingFirst(paths: string[]): string[] {
  const kindOf = (path: string): string => (path.endsWith('/') ? '/' : posix.extname(path));
  const counts = new Map<string, number>();
  for (const kind of paths.map(kindOf)) counts.set(kind, (counts.get(kind) ?? 0) + 1);
  const rank = (path: string): number =>
    PACKAGES.test(posix.basename(path)) ? MOST_IN_FOLDER + 0.5 : (counts.get(kindOf(path)) ?? 0);
  return paths.toSorted().sort((a, b) => rank(a) - rank(b));
}

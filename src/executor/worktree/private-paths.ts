import { cp, readFile, readlink, realpath, symlink } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import isPathInside from 'is-path-inside';
import { remove, statOf, textOf } from '../../git/files';
import { ignoredAmong } from '../../git/ignored';
import type { Repository } from '../../git/repository';
import { gitList } from '../../git/run-git';
import { checkOutRules, withScratch } from '../../git/scratch';
import { foldersOf, treeEntries } from '../../git/trees';
import type { Lease } from './lease';
import { localSettings } from './personal-files';

/**
 * Those of these new paths that belong to `copy` or `keep`, and so in no commit. What is ignored
 * is judged by the start commit, so a task cannot expose them by changing `.gitignore`, and a
 * broad pattern cannot swallow its source files.
 */
export async function privatePaths(
  repository: Repository,
  lease: Lease,
  paths: string[],
): Promise<Set<string>> {
  const matchers = [lease.copy, lease.keep].map(matcherOf);
  const matching = paths.filter((path) => matchers.some((matcher) => matcher.ignores(path)));
  // An agent makes its file of settings when a person approves something for good.
  const copied = new Set([...lease.copied, ...localSettings(process.platform)]);
  const found = paths.filter((path) => copied.has(path));
  if (matching.every((path) => copied.has(path))) return new Set(found);

  const ignored = await withScratch(repository, async (scratch) => {
    await checkOutRules(scratch, lease.start.tree, '.gitignore');
    return ignoredAmong(scratch, matching);
  });
  return new Set([...found, ...ignored]);
}

/** The workflow's `copy` patterns, after those of the checkout's `.worktreeinclude`. */
export async function copyPatterns(checkout: string, copy: string[]): Promise<string[]> {
  const text = (await textOf(join(checkout, '.worktreeinclude'))) ?? '';
  const lines = text.replace(/^\uFEFF/, '').split(/\r?\n/);
  const patterns = lines
    .map((line) => line.replace(/(?<!\\) +$/, ''))
    .filter((line) => line !== '' && !line.startsWith('#'));
  return [...patterns, ...copy];
}

/** The checkout's ignored files that match, except where the commit has something in their way. */
export async function filesToCopy(
  checkout: string,
  patterns: string[],
  commit: string,
): Promise<string[]> {
  if (patterns.length === 0) return [];
  const excludes = patterns.map((pattern) => `--exclude=${pattern}`);
  const matching = await gitList(checkout, [
    'ls-files',
    '--others',
    '--ignored',
    '-z',
    ...excludes,
  ]);
  const files = matching.filter((path) => !path.endsWith('/'));
  if (files.length === 0) return [];

  const [ignored, tracked] = await Promise.all([
    ignoredAmong(checkout, files),
    treeEntries(checkout, commit),
  ]);
  const folders = foldersOf(tracked.keys());
  return [...ignored].filter(
    (path) => !folders.has(path) && ![path, ...foldersOf([path])].some((it) => tracked.has(it)),
  );
}

/**
 * Brings a used worktree's copies up to date, and returns what its lease must now say. The task's
 * own version of a file stays, unless the user has changed theirs later or has just listed it.
 */
export async function updateCopies(
  folder: string,
  lease: Lease,
  patterns: string[],
): Promise<Pick<Lease, 'copy' | 'copied'>> {
  // Not the checkout of whoever asks now, which may have other files or none.
  const { checkout } = lease;
  if (!(await statOf(checkout))) return { copy: lease.copy, copied: lease.copied };
  const copy = await copyPatterns(checkout, patterns);
  const wanted = await filesToCopy(checkout, copy, lease.results.at(-1) ?? lease.start.commit);
  const [before, now] = [matcherOf(lease.copy), matcherOf(copy)];
  const outdated: string[] = [];
  for (const path of wanted) {
    const [source, own] = await Promise.all([checkout, folder].map((it) => statOf(join(it, path))));
    const isCurrent = own && before.ignores(path) && own.mtimeMs >= (source?.mtimeMs ?? 0);
    if (!isCurrent) outdated.push(path);
  }
  await copyFiles(checkout, folder, outdated);

  const copied = new Set([...lease.copied, ...wanted]);
  for (const path of lease.copied) {
    const isDropped = before.ignores(path) && !now.ignores(path);
    if (!isDropped || !(await isInside(folder, path))) continue;
    if (!(await haveSameBytes(join(checkout, path), join(folder, path)))) continue;
    await remove(join(folder, path));
    copied.delete(path);
  }
  return { copy, copied: [...copied] };
}

function haveSameBytes(a: string, b: string): Promise<boolean> {
  return Promise.all([readFile(a), readFile(b)]).then(
    ([first, second]) => first.equals(second),
    () => false,
  );
}

async function isInside(folder: string, path: string): Promise<boolean> {
  const parents = await Promise.all([...foldersOf([path])].map((it) => statOf(join(folder, it))));
  return parents.every((stat) => stat?.isDirectory());
}

export function matcherOf(patterns: string[]): Ignore {
  return ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
}

export async function copyFiles(from: string, to: string, paths: string[]): Promise<void> {
  // A kept folder may hold links that an earlier task made, and nothing is written through one.
  for (const folder of [...foldersOf(paths)].sort()) {
    if ((await statOf(join(to, folder)))?.isDirectory() === false) await remove(join(to, folder));
  }
  const links: string[] = [];
  for (const path of paths) {
    await remove(join(to, path));
    await cp(join(from, path), join(to, path), { verbatimSymlinks: true });
    if ((await statOf(join(to, path)))?.isSymbolicLink()) links.push(path);
  }
  for (const path of links) await redirectLink(from, to, path);
}

/** Makes a copied link that leads into the checkout lead to the same place in the worktree. */
async function redirectLink(checkout: string, worktree: string, path: string): Promise<void> {
  const link = join(worktree, path);
  const text = await readlink(link);
  if (!isAbsolute(text) && isPathInside(resolve(dirname(link), text), worktree)) return;
  const target = await realpath(join(checkout, path)).catch(() => null);
  if (target === null || (target !== checkout && !isPathInside(target, checkout))) return;
  const own = join(worktree, relative(checkout, target));
  // What only the checkout has is no source, such as an ignored key.
  if ((await realpath(own).catch(() => null)) !== own) return;
  await remove(link);
  await symlink(own, link, (await statOf(own))?.isDirectory() ? 'junction' : 'file');
}

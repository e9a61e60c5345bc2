import { join } from 'node:path';
import { Problem } from '../common/problem';
import { listed } from '../common/words';
import { namesIn, statOf } from './files';
import type { Repository } from './repository';
import { git, gitList, gitPath, nulTerminated, type GitDirectory } from './run-git';
import { copyIndex, withScratch } from './scratch';
import {
  changesIn,
  foldersOf,
  isAbsent,
  isBlob,
  isGitlink,
  treeChanges,
  type TreeChange,
} from './trees';

// What a user's checkout holds that no commit does. Git's own checks miss some of it: it replaces
// ignored files unasked, and does not look at files that it was told to assume unchanged.

/** How the files of a checkout differ from a tree. */
interface LocalChanges {
  edited: Set<string>;
  deleted: Set<string>;
  /** The edited files that `git status` does not show. */
  hidden: string[];
  /** Not on disk, because a sparse checkout leaves them out. */
  sparse: Set<string>;
}

export function localChanges(repository: Repository, tree: string): Promise<LocalChanges> {
  const { checkout } = repository;
  return withScratch(repository, async ({ env: { GIT_INDEX_FILE } }) => {
    const place = { folder: checkout, env: { GIT_INDEX_FILE } };
    // The stat data of the user's index spare reading every file.
    const index = await gitPath(checkout, 'index');
    const stat = await statOf(index);
    if (stat) await copyIndex(index, GIT_INDEX_FILE, stat);
    await git(place, ['read-tree', '--reset', '-i', tree]);

    const entries = await gitList(place, ['ls-files', '-v', '-z']);
    const tagged = (tag: RegExp): string[] =>
      entries.filter((entry) => tag.test(entry)).map((entry) => entry.slice(2));
    const [assumed, skipped] = [tagged(/^[hs]/), tagged(/^[Ss]/)];
    const stats = await Promise.all(skipped.map((path) => statOf(join(checkout, path))));
    const present = skipped.filter((_, at) => stats[at]);
    await flagEntries(place, '--no-assume-unchanged', assumed);
    await flagEntries(place, '--no-skip-worktree', present);

    await git(place, ['update-index', '-q', '--refresh']);
    const differing = async (filter: string): Promise<Set<string>> => {
      const options = [`--diff-filter=${filter}`, '--ignore-submodules=all', '--name-only', '-z'];
      return new Set(await gitList(place, ['diff-files', ...options]));
    };
    const [edited, deleted] = await Promise.all([differing('d'), differing('D')]);
    return {
      edited,
      deleted,
      hidden: [...new Set([...assumed, ...present])].filter((path) => edited.has(path)),
      sparse: new Set(skipped.filter((_, at) => !stats[at])),
    };
  });
}

export async function flagEntries(
  place: GitDirectory,
  flag: string,
  paths: string[],
): Promise<void> {
  if (paths.length === 0) return;
  await git(place, ['update-index', flag, '-z', '--stdin'], { input: nulTerminated(paths) });
}

/** For each change, what making it would destroy. `local` is relative to the changes' first tree. */
export async function obstaclesTo(
  { checkout }: Repository,
  changes: TreeChange[],
  local: LocalChanges,
): Promise<Map<TreeChange, string[]>> {
  const intact = new Set(
    changes
      .filter(({ before }) => isBlob(before))
      .map(({ path }) => path)
      .filter((path) => !local.edited.has(path) && !local.deleted.has(path)),
  );
  const intactFolders = foldersOf(intact);
  // Where letter case is ignored, a file renamed only in case is found under its new name.
  const spellings = new Map([...intact].map((path) => [path.toLowerCase(), path]));

  const foreignAt = async (path: string): Promise<string[]> => {
    const stat = await statOf(join(checkout, path));
    if (!stat) return [];
    if (!stat.isDirectory()) {
      const known = spellings.get(path.toLowerCase());
      return known && stat.ino === (await statOf(join(checkout, known)))?.ino ? [] : [path];
    }
    const names = await namesIn(join(checkout, path));
    if (!intactFolders.has(path)) return names.length > 0 ? [`${path}/`] : [];
    return (await Promise.all(names.map((name) => foreignAt(`${path}/${name}`)))).flat();
  };

  const inTheWayOf = async ({ path, after }: TreeChange): Promise<string[]> => {
    if (local.edited.has(path)) return [path];
    if (intact.has(path) || isAbsent(after)) return [];
    for (const folder of [...foldersOf([path])].reverse()) {
      if (!(await statOf(join(checkout, folder)))?.isDirectory()) return foreignAt(folder);
    }
    // Git writes nothing into the folder of a submodule.
    const isKept = isGitlink(after) && (await statOf(join(checkout, path)))?.isDirectory();
    return isKept ? [] : foreignAt(path);
  };

  const obstacles = new Map<TreeChange, string[]>();
  for (const change of changes) {
    const paths = await inTheWayOf(change);
    if (paths.length > 0) obstacles.set(change, paths);
  }
  return obstacles;
}

/** All that keeps the checkout from going from the tree of its HEAD to another without a loss. */
export async function pathsInTheWay(
  repository: Repository,
  trees: { from: string; to: string },
  local: LocalChanges,
): Promise<string[]> {
  const changes = await treeChanges(repository.checkout, trees.from, trees.to);
  const obstacles = await obstaclesTo(repository, changes, local);
  const deleted = changes.map(({ path }) => path).filter((path) => local.deleted.has(path));
  return [...new Set([...[...obstacles.values()].flat(), ...deleted])];
}

/** Anything staged is in the way too: a merge would commit it, and a reset would drop it. */
export async function refuseIfInTheWay(
  repository: Repository,
  trees: { from: string; to: string },
): Promise<LocalChanges> {
  const local = await localChanges(repository, trees.from);
  const staged = (await stagedChanges(repository.checkout)).map(({ path }) => path);
  const paths = [...new Set([...staged, ...(await pathsInTheWay(repository, trees, local))])];
  if (paths.length === 0) return local;
  const isHidden = paths.some((path) => local.hidden.includes(path));
  throw new Problem(
    'local-changes',
    `Uncommitted changes in your checkout are in the way: ${listed(paths)}.`,
    `Commit, stash or move them, then try again. \`git status\` does not show ignored files${isHidden ? ', nor edits to those marked assume-unchanged or skip-worktree' : ''}.`,
  );
}

/** From HEAD to the index. */
export async function stagedChanges(checkout: string): Promise<TreeChange[]> {
  const options = ['--cached', '--no-renames', '--ignore-submodules=none', '-z'];
  return changesIn(await gitList(checkout, ['diff-index', ...options, 'HEAD', '--']));
}

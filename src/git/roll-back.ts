import { cp, rm, rmdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { explain } from '../common/problem';
import {
  flagEntries,
  localChanges,
  obstaclesTo,
  pathsInTheWay,
  stagedChanges,
} from './local-changes';
import type { Repository } from './repository';
import { resolveBase } from './revisions';
import { git, nulTerminated } from './run-git';
import { editTree, setEntries, withScratch } from './scratch';
import { snapshotTree } from './snapshots';
import { entriesOf, foldersOf, isAbsent, isGitlink, treeChanges, type TreeChange } from './trees';

const INDEX_LOCK_MS = 5000;

interface FailedMerge {
  gitDir: string;
  /** The trees before and after the merge. */
  from: string;
  to: string;
  snapshotPrefix: string;
}

/**
 * Takes a merge that was not committed out of the user's checkout. `git merge --abort` would also
 * drop what was saved or staged meanwhile. Here an edited file stays as it is, and is named in
 * `edited`. A version that only the index held goes to `snapshot`.
 */
export async function rollBack(
  repository: Repository,
  merge: FailedMerge,
): Promise<{ edited: string[]; snapshot: string | null }> {
  const { checkout } = repository;
  const head = await resolveBase(repository, 'HEAD');
  const merged = new Map(
    (await treeChanges(checkout, merge.from, merge.to)).map(({ path, after }) => [path, after]),
  );
  const staged = (await stagedChanges(checkout)).filter(({ path }) => merged.has(path));
  const restaged = staged.filter(({ path, after }) => after !== merged.get(path));
  let snapshot: string | null = null;
  if (restaged.length > 0) {
    const entries = entriesOf(restaged, 'after');
    const tree = await editTree(repository, head.tree, entries);
    snapshot = await snapshotTree(repository, merge.snapshotPrefix, tree, [head.commit]);
  }

  const local = await localChanges(repository, merge.to);
  const back = (await treeChanges(checkout, merge.to, head.tree)).filter(({ path }) =>
    merged.has(path),
  );
  const obstacles = await obstaclesTo(repository, back, local);
  const entries = entriesOf(staged, 'before');
  await withIndexLock(() => setEntries(checkout, entries));
  const sparse = staged.filter(({ path, before }) => local.sparse.has(path) && !isAbsent(before));
  const sparsePaths = sparse.map(({ path }) => path);
  await withIndexLock(() => flagEntries(checkout, '--skip-worktree', sparsePaths));
  await git(checkout, ['merge', '--quit']);
  await rm(join(merge.gitDir, 'SQUASH_MSG'), { force: true });

  const free = back.filter((change) => !obstacles.has(change) && !local.sparse.has(change.path));
  await removeFiles(
    checkout,
    free.filter(({ path, after }) => isAbsent(after) && !local.deleted.has(path)),
  );
  const input = nulTerminated(free.filter(({ after }) => !isAbsent(after)).map(({ path }) => path));
  const checkOut = ['checkout-index', '-f', '-u', '-z', '--stdin'];
  if (input) await withIndexLock(() => git(checkout, checkOut, { input }));

  const now = await localChanges(repository, head.tree);
  return { edited: await pathsInTheWay(repository, { ...merge, from: head.tree }, now), snapshot };
}

/** Even the `git status` of a shell's prompt locks the index, and git has no setting to wait for it. */
async function withIndexLock(write: () => Promise<unknown>): Promise<void> {
  const deadline = performance.now() + INDEX_LOCK_MS;
  for (;;) {
    try {
      await write();
      return;
    } catch (error) {
      if (!explain(error).includes('index.lock') || performance.now() > deadline) throw error;
    }
    await delay(50);
  }
}

async function removeFiles(checkout: string, changes: TreeChange[]): Promise<void> {
  const folders = foldersOf(changes.map(({ path }) => path));
  for (const { path, before } of changes) {
    if (isGitlink(before)) folders.add(path);
    else await rm(join(checkout, path), { force: true });
  }
  // Deepest first. One that holds anything else stays.
  for (const folder of [...folders].sort().reverse()) {
    await rmdir(join(checkout, folder)).catch(() => undefined);
  }
}

/**
 * Puts back those of the `edited` files that a failed merge has reset. `git merge` does that to the
 * edits that it was told to overlook, and so does a hook that is killed while it has put edits aside.
 */
export function keepingEdits(
  repository: Repository,
  { tree, edited }: { tree: string; edited: string[] },
  merge: () => Promise<void>,
): Promise<void> {
  if (edited.length === 0) return merge();
  return withScratch(repository, async ({ folder }) => {
    const copy = (from: string, to: string, path: string): Promise<void> =>
      cp(join(from, path), join(to, path), { verbatimSymlinks: true });
    for (const path of edited) await copy(repository.checkout, folder, path);
    try {
      await merge();
    } catch (error) {
      const now = await localChanges(repository, tree);
      for (const path of edited.filter((each) => !now.edited.has(each) && !now.deleted.has(each))) {
        await rm(join(repository.checkout, path), { force: true });
        await copy(folder, repository.checkout, path);
      }
      throw error;
    }
  });
}

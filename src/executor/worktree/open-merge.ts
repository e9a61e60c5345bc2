import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../common/problem';
import type { Conflict } from '../../common/revisions';
import { fileAt } from '../../git/diff';
import { textOf } from '../../git/files';
import { conflictedPaths, mergeTree } from '../../git/merge-tree';
import { git, gitList, nulTerminated, runGit } from '../../git/run-git';
import { treeChanges } from '../../git/trees';
import { dropsBothSides } from './dropped-sides';
import type { Lease } from './lease';
import { clearLocks, type WorktreeLocation } from './location';
import { checkOutTree } from './submodules';

export interface Unresolved {
  path: string;
  why: 'markers' | 'aborted' | 'no-side-chosen' | 'both-sides-dropped';
}

export type MergeConclusion = { tree: string } | { unresolved: Unresolved[] };

/** Only a conflict's first and last marker: a row of `=` also underlines headings. */
const MARKER = /^(<{7,}|>{7,}|\|{7,})( .*)?$/gm;

/** How git-crypt begins a file. */
const ENCRYPTED = Buffer.from('\0GITCRYPT\0');

/**
 * Leaves the worktree as `git merge` would, and returns the tree with the markers. It is built
 * from the merge that found the conflict, so no setting of the user's can make it another one.
 */
export async function startMerge(
  location: WorktreeLocation,
  lease: Lease,
  conflict: Pick<Conflict, 'left' | 'right'>,
): Promise<string> {
  const merge = await mergeTree(location.repository, conflict.left, conflict.right);
  const mergeHead = join(location.gitDir, 'MERGE_HEAD');
  if ((await textOf(mergeHead)) === conflict.right) return merge.tree;

  await clearLocks(location);
  await checkOutTree(location, lease, merge.tree);
  const nothing = '0'.repeat(merge.tree.length);
  const input = nulTerminated([
    ...conflictedPaths(merge).map((path) => `0 ${nothing}\t${path}`),
    ...merge.stages.map(({ entry, stage, path }) => `${entry} ${stage}\t${path}`),
  ]);
  await git(location, ['update-index', '-z', '--index-info'], { input });
  await writeFile(join(location.gitDir, 'MERGE_MSG'), 'Resolve a conflict between tasks\n');
  await writeFile(mergeHead, `${conflict.right}\n`);
  return merge.tree;
}

/** Says in this worktree what is so in a copy of it. Without its MERGE_HEAD, a merge counts as aborted. */
export async function markMerge(
  location: WorktreeLocation,
  right: string,
  { isOpen }: { isOpen: boolean },
): Promise<void> {
  const file = join(location.gitDir, 'MERGE_HEAD');
  await (isOpen ? writeFile(file, `${right}\n`) : rm(file, { force: true }));
}

/** What keeps `tree` from being the outcome of the conflict. */
export async function findUnresolved(
  location: WorktreeLocation,
  conflict: Conflict,
  outcome: { tree: string; unmerged: string[] },
): Promise<Unresolved[]> {
  const { repository } = location;
  const { left, right } = conflict;
  const merge = await mergeTree(repository, left, right);
  const changed = new Set(
    (await treeChanges(location, merge.tree, outcome.tree)).map((it) => it.path),
  );
  const conflicted = conflictedPaths(merge);
  const wasReset = await isNeitherOpenNorCommitted(location, conflict);
  if (wasReset && (await treeChanges(location, left, outcome.tree)).length === 0) {
    return (conflicted.length > 0 ? conflicted : ['.']).map((path) => ({ path, why: 'aborted' }));
  }

  const stagesOf = new Map(
    conflicted.map((path) => [path, merge.stages.filter((it) => it.path === path)]),
  );
  const isUntouched = (path: string): boolean =>
    !changed.has(path) && (wasReset || outcome.unmerged.includes(path));
  // Two renames of one file leave a version under each name, and to remove one is to choose.
  const loneVersions = conflicted.filter((path) => stagesOf.get(path)?.length === 1);
  const isDecided = (path: string): boolean =>
    !(loneVersions.includes(path) ? loneVersions : [path]).every(isUntouched);

  const unresolved: Unresolved[] = [];
  for (const path of new Set([...conflicted, ...changed])) {
    const stages = stagesOf.get(path);
    if (await hasNewMarkers(location, path, outcome.tree, [left, right])) {
      unresolved.push({ path, why: 'markers' });
    } else if (stages && !isDecided(path)) {
      unresolved.push({ path, why: 'no-side-chosen' });
    } else if (
      stages &&
      (await dropsBothSides(repository, stages, await fileAt(repository, outcome.tree, path)))
    ) {
      unresolved.push({ path, why: 'both-sides-dropped' });
    }
  }
  return unresolved;
}

/** Settles a conflicted path with one side's version, or with the file as it is. */
export async function stageSide(
  location: WorktreeLocation,
  path: string,
  side: 'ours' | 'theirs' | 'worktree',
): Promise<void> {
  if (side !== 'worktree') {
    const stage = side === 'ours' ? 2 : 3;
    const entries = await gitList(location, ['ls-files', '--unmerged', '-z', '--', path]);
    if (entries.length === 0) throw notInConflict(path);
    if (entries.some((entry) => entry.endsWith(` ${stage}\t${path}`))) {
      await git(location, ['checkout-index', '--force', `--stage=${stage}`, '--', path]);
    } else {
      await rm(join(location.folder, path), { force: true });
    }
  }
  await git(location, ['update-index', '--add', '--remove', '--', path]);
}

function notInConflict(path: string): Problem {
  const remedy = 'Change the file in the worktree, or redo the task to open the merge again.';
  return new Problem('no-conflict', `${path} has been resolved already.`, remedy);
}

/** Whether a file of `tree` has a marker line more often than the `sides` have it together. */
export async function hasNewMarkers(
  location: WorktreeLocation,
  path: string,
  tree: string,
  sides: string[],
): Promise<boolean> {
  const markersIn = async (version: string): Promise<string[]> => {
    const stored = await fileAt(location.repository, version, path);
    const bytes = stored?.subarray(0, ENCRYPTED.length).equals(ENCRYPTED)
      ? (await runGit(location, ['cat-file', '--filters', `${version}:${path}`])).stdout
      : stored;
    return bytes?.toString('latin1').match(MARKER) ?? [];
  };
  const markers = await markersIn(tree);
  if (markers.length === 0) return false;
  const old = (await Promise.all(sides.map(markersIn))).flat();
  const count = (lines: string[], line: string): number => lines.filter((it) => it === line).length;
  return [...new Set(markers)].some((line) => count(markers, line) > count(old, line));
}

export async function isNeitherOpenNorCommitted(
  location: WorktreeLocation,
  conflict: Pick<Conflict, 'left'>,
): Promise<boolean> {
  if (await textOf(join(location.gitDir, 'MERGE_HEAD'))) return false;
  const head = await git(location, ['rev-parse', '-q', '--verify', 'HEAD'], { answers: [1] });
  return head === conflict.left;
}

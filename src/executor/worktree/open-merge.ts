import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Conflict } from '../../common/revisions';
import { fileAt } from '../../git/diff';
import { textOf } from '../../git/files';
import { conflictedPaths, mergeTree } from '../../git/merge-tree';
import { git, nulTerminated } from '../../git/run-git';
import { treeChanges } from '../../git/trees';
import { clearLocks, type WorktreeLocation } from './location';

export interface Unresolved {
  path: string;
  why: string;
}

/** Only a conflict's first and last marker: a row of `=` also underlines headings. */
const MARKER = /^(<{7,}|>{7,}|\|{7,})( .*)?$/gm;

/**
 * Leaves the worktree as `git merge` would, and returns the tree with the markers. It is built
 * from the merge that found the conflict, so no setting of the user's can make it another one.
 */
export async function startMerge(location: WorktreeLocation, conflict: Conflict): Promise<string> {
  const merge = await mergeTree(location.repository, conflict.left, conflict.right);
  const mergeHead = join(location.gitDir, 'MERGE_HEAD');
  if ((await textOf(mergeHead)) === conflict.right) return merge.tree;

  await clearLocks(location);
  await git(location, ['read-tree', '--reset', '-u', merge.tree]);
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

/** What keeps `tree` from being the outcome of the conflict. */
export async function findUnresolved(
  location: WorktreeLocation,
  conflict: Conflict,
  outcome: { tree: string; unmerged: string[]; byPerson: boolean },
): Promise<Unresolved[]> {
  const { left, right } = conflict;
  const merge = await mergeTree(location.repository, left, right);
  const changed = new Set(
    (await treeChanges(location, merge.tree, outcome.tree)).map((it) => it.path),
  );
  const conflicted = conflictedPaths(merge);

  const unresolved: Unresolved[] = [];
  for (const path of new Set([...conflicted, ...changed])) {
    if (await hasNewMarkers(location, path, outcome.tree, [left, right])) {
      unresolved.push({ path, why: 'it still has conflict markers' });
    } else if (!outcome.byPerson && !changed.has(path) && outcome.unmerged.includes(path)) {
      unresolved.push({ path, why: 'its conflict has no markers, and it was left alone' });
    }
  }
  if (unresolved.length === 0 && (await wasAborted(location, conflict, outcome.tree))) {
    const why = 'the merge was aborted, so one side is missing altogether';
    return (conflicted.length > 0 ? conflicted : ['.']).map((path) => ({ path, why }));
  }
  return unresolved;
}

/** Whether a file of `tree` has a marker line more often than the `sides` have it together. */
export async function hasNewMarkers(
  location: WorktreeLocation,
  path: string,
  tree: string,
  sides: string[],
): Promise<boolean> {
  const markersIn = async (version: string): Promise<string[]> =>
    (await fileAt(location.repository, version, path))?.toString('latin1').match(MARKER) ?? [];
  const markers = await markersIn(tree);
  if (markers.length === 0) return false;
  const old = (await Promise.all(sides.map(markersIn))).flat();
  const count = (lines: string[], line: string): number => lines.filter((it) => it === line).length;
  return [...new Set(markers)].some((line) => count(markers, line) > count(old, line));
}

/** The merge is neither open nor committed, and the files are just the left side's. */
async function wasAborted(
  location: WorktreeLocation,
  conflict: Conflict,
  tree: string,
): Promise<boolean> {
  if (await textOf(join(location.gitDir, 'MERGE_HEAD'))) return false;
  const head = await git(location, ['rev-parse', '-q', '--verify', 'HEAD'], { answers: [1] });
  return head === conflict.left && (await treeChanges(location, head, tree)).length === 0;
}

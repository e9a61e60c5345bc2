import { fileAt } from './diff';
import { labelMarkers } from './marker-labels';
import { applyChanges, conflictedPaths } from './merge-tree';
import type { Repository } from './repository';
import { gitList } from './run-git';
import { editTree } from './scratch';
import { treeEntries } from './trees';

const [UPSTREAM, OWN] = ['upstream', 'the work of this task'];
const LFS_POINTER = 'version https://git-lfs.github.com/spec/';

/** The tree `onto` with a task's work, which took the tree `from` to `to`. Conflicts get markers. */
export async function carryWork(
  repository: Repository,
  work: { from: string; to: string },
  onto: string,
): Promise<{ tree: string; conflicts: string[] }> {
  const merge = await applyChanges(repository, work, onto);
  if (merge.clean) return { tree: merge.tree, conflicts: [] };
  const labels = new Map([
    [merge.left, UPSTREAM],
    [merge.right, OWN],
  ]);
  const marked = await labelMarkers(repository, merge, labels);
  // A pointer with markers would be stored as the file's content, so it conflicts like a binary file.
  const pointers: [string, string][] = [];
  for (const { path, entry, stage } of merge.stages) {
    const upstream = stage === 2 ? await fileAt(repository, onto, path) : null;
    if (upstream?.indexOf(LFS_POINTER) === 0) pointers.push([path, entry]);
  }
  const tree = pointers.length > 0 ? await editTree(repository, marked, pointers) : marked;
  return { tree, conflicts: conflictedPaths(merge) };
}

/**
 * What is left of the conflicts in these files, once a task's tree has gone from `before` to `after`.
 * `marked` files have markers, perhaps under a new name. `untouched` ones never had any.
 */
export async function unresolvedConflicts(
  { checkout }: Repository,
  files: readonly string[],
  { baseline, before, after }: { baseline: string; before: string; after: string },
): Promise<{ marked: string[]; untouched: string[] }> {
  if (files.length === 0) return { marked: [], untouched: [] };
  const marker = `^(<{7,} ${UPSTREAM}|>{7,} ${OWN})`;
  const args = ['diff-tree', '-r', '--name-only', '-z', '--text', '--diff-filter=d', `-G${marker}`];
  const [marked, was, is] = await Promise.all([
    gitList(checkout, [...args, baseline, after]),
    treeEntries(checkout, before),
    treeEntries(checkout, after),
  ]);
  const isSame = (path: string): boolean => is.has(path) && is.get(path) === was.get(path);
  return { marked, untouched: files.filter((path) => isSame(path) && !marked.includes(path)) };
}

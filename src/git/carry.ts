import { labelMarkers } from './marker-labels';
import { applyChanges, conflictedPaths } from './merge-tree';
import type { Repository } from './repository';
import { gitList } from './run-git';

const [UPSTREAM, OWN] = ['upstream', 'the work of this task'];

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
  return { tree: await labelMarkers(repository, merge, labels), conflicts: conflictedPaths(merge) };
}

/** The files that have one of those markers and did not in `baseline`, also under a new name. */
export async function filesWithMarkers(
  { checkout }: Repository,
  baseline: string,
  tree: string,
): Promise<string[]> {
  const marker = `^(<{7,} ${UPSTREAM}|>{7,} ${OWN})`;
  const args = ['diff-tree', '-r', '--name-only', '-z', '--text', '--diff-filter=d', `-G${marker}`];
  return gitList(checkout, [...args, baseline, tree]);
}

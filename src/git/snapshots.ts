import { Problem } from '../common/problem';
import type { Rev } from '../common/revisions';
import { listed } from '../common/words';
import { commitTree } from './commits';
import { applyChanges, conflictedPaths, mergeTree } from './merge-tree';
import type { Repository } from './repository';
import { revOf } from './revisions';
import { git } from './run-git';

/** Saves a commit with its history. The same content gives the same ref. */
export async function snapshotCommit(
  repository: Repository,
  prefix: string,
  version: Rev,
): Promise<string> {
  const ref = snapshotRef(prefix, version.tree);
  if (await revOf(repository, ref)) {
    return snapshotTree(repository, prefix, version.tree, [version.commit]);
  }
  await git(repository.checkout, ['update-ref', ref, version.commit, '']);
  return ref;
}

/** Saves a tree as a commit on `parents`. An earlier snapshot of it stays part of the history. */
export async function snapshotTree(
  repository: Repository,
  prefix: string,
  tree: string,
  parents: string[],
): Promise<string> {
  const ref = snapshotRef(prefix, tree);
  const earlier = (await revOf(repository, ref))?.commit;
  if (earlier) {
    const args = ['rev-list', '--max-count=1', ...parents, `^${earlier}`, '--'];
    if ((await git(repository.checkout, args)) === '') return ref;
  }
  const { commit } = await commitTree(repository, {
    tree,
    parents: earlier ? [...parents, earlier] : parents,
    message: `Snapshot of ${prefix}`,
  });
  await git(repository.checkout, ['update-ref', ref, commit, earlier ?? '']);
  return ref;
}

/**
 * The tree of `onto`, with the changes that a snapshot made to its own baseline. A commit whose
 * baseline is not known is merged.
 */
export async function replaySnapshot(
  repository: Repository,
  { ref, baselineTree }: { ref: string; baselineTree?: string | null },
  onto: Rev,
): Promise<string> {
  const saved = await revOf(repository, ref);
  if (!saved) {
    throw new Problem(
      'no-snapshot',
      `${ref} has been deleted.`,
      'Restore another, or redo the task.',
    );
  }
  if (baselineTree === onto.tree) return saved.tree;
  const merge = await (baselineTree
    ? applyChanges(repository, { from: baselineTree, to: saved.tree }, onto.tree)
    : mergeTree(repository, onto.commit, saved.commit));
  if (merge.clean) return merge.tree;
  throw new Problem(
    'snapshot-conflict',
    `${ref} conflicts with what the task inherits now, in ${listed(conflictedPaths(merge))}.`,
    'Redo the task, or take what you need from the snapshot with git.',
  );
}

function snapshotRef(prefix: string, tree: string): string {
  return `refs/plait/snapshots/${prefix}/${tree.slice(0, 12)}`;
}

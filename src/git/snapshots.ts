import { commitTree } from './commits';
import type { Repository } from './repository';
import { versionOf, type Version } from './revisions';
import { git } from './run-git';

/** Saves a commit with its history. The same content gives the same ref. */
export async function snapshotCommit(
  repository: Repository,
  prefix: string,
  version: Version,
): Promise<string> {
  const ref = snapshotRef(prefix, version.tree);
  if (await versionOf(repository, ref)) {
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
  const earlier = (await versionOf(repository, ref))?.commit;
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

function snapshotRef(prefix: string, tree: string): string {
  return `refs/plait/snapshots/${prefix}/${tree.slice(0, 12)}`;
}

import { join } from 'node:path';
import type { Rev } from '../../common/revisions';
import { helperCommit } from '../../git/commits';
import { textOf } from '../../git/files';
import { newestAmong, revIn } from '../../git/revisions';
import { git, gitList } from '../../git/run-git';
import { treeChanges } from '../../git/trees';
import type { Lease } from './lease';
import type { WorktreeLocation } from './location';
import { withoutForeignFiles } from './own-work';
import { privatePaths } from './private-paths';

/** Where an unfinished merge or rebase notes the local changes that it put aside. */
const AUTOSTASH_FILES = ['MERGE_AUTOSTASH', 'rebase-merge/autostash', 'rebase-apply/autostash'];

/** The commits that Plait has put the worktree on. */
export const known = (lease: Lease): string[] => [lease.start.commit, ...lease.results];
export const notKnown = (lease: Lease): string[] => known(lease).map((commit) => `^${commit}`);

/** The last commits of HEAD, the branch and an autostash, where they hold the task's commits. */
export async function ownTips(location: WorktreeLocation, lease: Lease): Promise<Rev[]> {
  const stashes = await Promise.all(
    AUTOSTASH_FILES.map((file) => textOf(join(location.gitDir, file))),
  );
  if (stashes.every((stash) => stash === null) && (await isPlainlyUnmoved(location, lease)))
    return [];
  // With the reftable format, MERGE_AUTOSTASH is a ref but no file.
  const refs = ['HEAD', 'MERGE_AUTOSTASH', lease.branch && `refs/heads/${lease.branch}`];
  const names = [...refs, ...stashes];
  const revisions = names.filter((name) => name !== null);
  const args = [
    'rev-list',
    '--ignore-missing',
    '--parents',
    ...revisions,
    ...notKnown(lease),
    '--',
  ];
  const tips = newestAmong(await gitList(location, args));
  const versions = await Promise.all(tips.map((tip) => revIn(location, tip)));
  return Promise.all(versions.flatMap((tip) => (tip ? [fitToSave(location, lease, tip)] : [])));
}

/** The tips that changed a file in a way that `tree` does not have. */
export async function tipsBeyond(
  location: WorktreeLocation,
  lease: Lease,
  tree: string,
): Promise<Rev[]> {
  const beyond: Rev[] = [];
  for (const tip of await ownTips(location, lease)) {
    const made = new Set(
      (await treeChanges(location, lease.start.tree, tip.tree)).map((it) => it.path),
    );
    const lost = await treeChanges(location, tip.tree, tree);
    if (lost.some(({ path }) => made.has(path))) beyond.push(tip);
  }
  return beyond;
}

/** Whether the files of HEAD and the branch show that the task made no commit, which spares a call. */
export async function isPlainlyUnmoved(
  { gitDir, repository }: WorktreeLocation,
  lease: Lease,
): Promise<boolean> {
  const head = await textOf(join(gitDir, 'HEAD'));
  if (lease.branch === null) return known(lease).includes(head ?? '');
  const ref = `refs/heads/${lease.branch}`;
  const tip = await textOf(join(repository.commonDir, ref));
  return head === `ref: ${ref}` && known(lease).includes(tip ?? '');
}

/** History that ever held a private file or one of setup's is flattened into one commit without. */
async function fitToSave(location: WorktreeLocation, lease: Lease, tip: Rev): Promise<Rev> {
  const commits = await git(location, ['rev-list', tip.commit, ...notKnown(lease), '--']);
  const args = [
    'diff-tree',
    '--stdin',
    '-r',
    '-m',
    '--root',
    '--no-commit-id',
    '--name-only',
    '-z',
  ];
  const paths = new Set(await gitList(location, args, { input: `${commits}\n` }));
  const hasForeignFiles =
    lease.setupWrites.some(({ path }) => paths.has(path)) ||
    (await privatePaths(location.repository, lease, [...paths])).size > 0;
  if (!hasForeignFiles) return tip;

  const { tree } = await withoutForeignFiles(location, lease, tip.tree);
  const flattened = { tree, parents: [lease.start.commit], message: 'The commits of a task' };
  return { commit: await helperCommit(location.repository, flattened), tree };
}

import { join } from 'node:path';
import { Problem } from '../../common/problem';
import { listed } from '../../common/words';
import { statOf } from '../../git/files';
import { editTree } from '../../git/scratch';
import { foldersOf, isAbsent, isGitlink, treeChanges, type TreeChange } from '../../git/trees';
import type { Lease } from './lease';
import type { WorktreeLocation } from './location';
import { privatePaths } from './private-paths';
import { besidesScan, scanFiles, type Scan } from './scan';
import { submoduleChanges, SubmoduleCommits } from './submodules';
import { overlookedGitNames, refuseUnsavable } from './unsavable';

export interface OwnWork {
  scan: Scan;
  /** The worktree's files without what `copy`, `keep` and setup put there. */
  tree: string;
  /** How that tree differs from the start. */
  changes: TreeChange[];
  /** Setup's changes that are on disk, and that the tree lacks. */
  bySetup: TreeChange[];
  /** The files and folders on disk that the scan lacks: ignored ones, mostly. */
  besides: string[];
}

/** A worktree is read for its result and again before its reuse, mostly with the same outcome. */
const lastCompared = new WeakMap<
  WorktreeLocation,
  { from: string; to: string; changes: TreeChange[] }
>();

/** Reads what the task has made. Refuses if some of it cannot be held by a commit. */
export async function readOwnWork(location: WorktreeLocation, lease: Lease): Promise<OwnWork> {
  const scan = await scanFiles(location, lease);
  // While setup or a check is under way, the task's own files are those from before it.
  const [own, besides] = await Promise.all([
    withoutForeignFiles(location, lease, lease.undoTo ?? scan.tree),
    scan.besides ?? besidesScan(location),
  ]);
  const isBorrowed = lease.undoTo !== null;
  if (!isBorrowed) await refuseUnsavable(location, lease, scan.unsavable);
  await refuseNestedRepositories(location, lease, scan, own.changes);
  if (!isBorrowed)
    await refuseUnsavable(location, lease, await overlookedGitNames(location, lease, besides));
  await refuseDirtySubmodules(location, lease, scan);
  return { scan, besides, ...own };
}

/** The tree of as much of the task's work as a commit can hold. */
export async function peekAtOwnWork(location: WorktreeLocation, lease: Lease): Promise<string> {
  const tree = lease.undoTo ?? (await scanFiles(location, lease)).tree;
  return (await withoutForeignFiles(location, lease, tree)).tree;
}

/** `tree` without what `copy`, `keep` and setup put there, and how that differs from the start. */
export async function withoutForeignFiles(
  location: WorktreeLocation,
  lease: Lease,
  tree: string,
): Promise<Pick<OwnWork, 'tree' | 'changes' | 'bySetup'>> {
  const all = await changesBetween(location, lease.start.tree, tree);
  const added = all.filter(({ before }) => isAbsent(before)).map(({ path }) => path);
  const hidden = await privatePaths(location.repository, lease, added);
  const setup = new Map(lease.setupWrites.map((write) => [write.path, write]));

  const reverts = new Map<string, string>();
  for (const { path, before, after } of all) {
    const write = setup.get(path);
    if (hidden.has(path)) reverts.set(path, before);
    else if (write?.after === after) reverts.set(path, write.before);
  }
  return {
    tree: reverts.size === 0 ? tree : await editTree(location.repository, tree, [...reverts]),
    changes: all.filter(({ path }) => !reverts.has(path)),
    bySetup: all.filter(({ path }) => reverts.has(path) && !hidden.has(path)),
  };
}

async function changesBetween(
  location: WorktreeLocation,
  from: string,
  to: string,
): Promise<TreeChange[]> {
  const last = lastCompared.get(location);
  if (last?.from === from && last.to === to) return last.changes;
  const changes = await treeChanges(location, from, to);
  lastCompared.set(location, { from, to, changes });
  return changes;
}

async function refuseNestedRepositories(
  location: WorktreeLocation,
  lease: Lease,
  scan: Scan,
  changes: TreeChange[],
): Promise<void> {
  const nested = scan.nested.filter((path) => !(path in lease.setupRepositories));
  // Git overlooks a repository made in a folder that it already tracks.
  const suspects = [
    ...foldersOf(changes.map(({ path }) => path)),
    ...changes.filter((it) => isGitlink(it.after) && !isGitlink(it.before)).map((it) => it.path),
  ];
  const stats = await Promise.all(
    suspects.map((path) => statOf(join(location.folder, path, '.git'))),
  );
  nested.push(...suspects.filter((_, at) => stats[at]));
  if ((await statOf(join(location.folder, '.git')))?.isDirectory()) nested.push('.');
  if (nested.length === 0) return;
  throw new Problem(
    'nested-repository',
    `The worktree ${location.folder} holds a git repository of its own, which cannot be committed: ${listed(nested)}.`,
    'Remove its `.git` folder to keep its files, or move it out of the worktree; then run again.',
  );
}

async function refuseDirtySubmodules(
  location: WorktreeLocation,
  lease: Lease,
  scan: Scan,
): Promise<void> {
  const ownCommits = new SubmoduleCommits(location, lease.start.tree);
  for (const path of new Set([...scan.gitlinks, ...Object.keys(lease.setupRepositories)])) {
    const folder = join(location.folder, path);
    const bySetup = lease.setupRepositories[path];
    const changes = await submoduleChanges(folder);
    const isDirty =
      (changes !== '' && changes !== bySetup) ||
      (!scan.nested.includes(path) && (await ownCommits.areIn(folder, join(lease.checkout, path))));
    if (!isDirty) continue;
    throw new Problem(
      'dirty-submodule',
      `The submodule ${folder} has changes or commits of its own, which a result cannot hold.`,
      'Undo them, or commit them and push them to your copy of the submodule; then run again.',
    );
  }
  const gitDir = await ownCommits.leftBehind();
  if (gitDir === null) return;
  throw new Problem(
    'dirty-submodule',
    `A removed submodule has left commits of its own in ${gitDir}, which a result cannot hold.`,
    'Fetch any that you want into your copy of the submodule, delete that folder, then run again.',
  );
}

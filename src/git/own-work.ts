import { join } from 'node:path';
import { Problem } from '../common/problem';
import { listed } from '../common/words';
import { statOf } from './files';
import type { Lease } from './lease-record';
import { privatePaths } from './private-paths';
import { scanFiles, type Scan } from './scan';
import { editTree } from './scratch';
import type { Site } from './site';
import { SubmoduleCommits } from './submodule-commits';
import { submoduleChanges } from './submodules';
import { foldersOf, isAbsent, isGitlink, treeChanges, type TreeChange } from './trees';

export interface OwnWork {
  scan: Scan;
  /** The worktree's files without what `copy`, `keep` and setup put there. */
  tree: string;
}

/** A worktree is read for its result and again before its reuse, mostly with the same outcome. */
const lastCompared = new WeakMap<Site, { from: string; to: string; changes: TreeChange[] }>();

/** Reads what the task has made. Refuses if some of it cannot be held by a commit. */
export async function readOwnWork(site: Site, lease: Lease, known?: Scan | null): Promise<OwnWork> {
  const scan = known ?? (await scanFiles(site, lease));
  // While setup or a check is under way, the task's own files are those from before it.
  const { tree, changes } = await withoutForeignFiles(site, lease, lease.undoTo ?? scan.tree);
  await refuseNestedRepositories(site, lease, scan, changes);
  await refuseDirtySubmodules(site, lease, scan);
  return { scan, tree };
}

/** `tree` without what `copy`, `keep` and setup put there, and how that differs from the start. */
export async function withoutForeignFiles(
  site: Site,
  lease: Lease,
  tree: string,
): Promise<{ tree: string; changes: TreeChange[] }> {
  const all = await changesBetween(site, lease.start.tree, tree);
  const added = all.filter(({ before }) => isAbsent(before)).map(({ path }) => path);
  const hidden = await privatePaths(site.repository, lease, added);
  const setup = new Map(lease.setupWrites.map((write) => [write.path, write]));

  const reverts = new Map<string, string>();
  for (const { path, before, after } of all) {
    const write = setup.get(path);
    if (hidden.has(path)) reverts.set(path, before);
    else if (write?.after === after) reverts.set(path, write.before);
  }
  return {
    tree: reverts.size === 0 ? tree : await editTree(site.repository, tree, [...reverts]),
    changes: all.filter(({ path }) => !reverts.has(path)),
  };
}

async function changesBetween(site: Site, from: string, to: string): Promise<TreeChange[]> {
  const last = lastCompared.get(site);
  if (last?.from === from && last.to === to) return last.changes;
  const changes = await treeChanges(site, from, to);
  lastCompared.set(site, { from, to, changes });
  return changes;
}

async function refuseNestedRepositories(
  site: Site,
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
  const stats = await Promise.all(suspects.map((path) => statOf(join(site.folder, path, '.git'))));
  nested.push(...suspects.filter((_, at) => stats[at]));
  if ((await statOf(join(site.folder, '.git')))?.isDirectory()) nested.push('.');
  if (nested.length === 0) return;
  throw new Problem(
    'nested-repository',
    `The worktree ${site.folder} holds a git repository of its own, which cannot be committed: ${listed(nested)}.`,
    'Remove its `.git` folder to keep its files, or move it out of the worktree; then run again.',
  );
}

async function refuseDirtySubmodules(site: Site, lease: Lease, scan: Scan): Promise<void> {
  const ownCommits = new SubmoduleCommits(site, lease.start.tree);
  for (const path of new Set([...scan.gitlinks, ...Object.keys(lease.setupRepositories)])) {
    const folder = join(site.folder, path);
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

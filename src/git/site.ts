import { writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Environment } from '../common/environment';
import { headRef, REBASED_BRANCH_FILES } from './checkouts';
import { namesIn, remove, statOf, textOf } from './files';
import type { Repository } from './repository';
import { git } from './run-git';

/**
 * A pooled worktree as a place to run git. It names its git directory outright: if a task removed
 * the `.git` file, git would otherwise go up and work on whatever repository it finds there.
 */
export interface Site {
  repository: Repository;
  folder: string;
  gitDir: string;
  env: Environment;
}

/** What git keeps of an unfinished merge, rebase, cherry-pick, revert or bisection. */
const OPERATION_STATE =
  /^(MERGE_\w+|BISECT_\w+|(CHERRY_PICK|REVERT|REBASE)_HEAD|AUTO_MERGE|SQUASH_MSG|rebase-\w+|sequencer)$/;

export function siteAt(repository: Repository, folder: string, gitDir: string): Site {
  return { repository, folder, gitDir, env: { GIT_DIR: gitDir, GIT_WORK_TREE: folder } };
}

/** The git directory that the worktree's `.git` file points to. */
export async function linkOf(site: Site): Promise<string | null> {
  const target = /^gitdir: (.+)/s.exec((await textOf(join(site.folder, '.git'))) ?? '')?.[1];
  return target ? resolve(site.folder, target) : null;
}

/** Mends the `.git` file after a task removed it or the repository moved. */
export async function relink(site: Site): Promise<void> {
  const file = join(site.folder, '.git');
  if ((await linkOf(site)) === site.gitDir || (await statOf(file))?.isFile() === false) return;
  await writeFile(file, `gitdir: ${site.gitDir}\n`);
}

/** Only for when nothing runs in the worktree, so that any lock is a stale one. */
export async function clearLocks(site: Site): Promise<void> {
  await clearState(site, /\.lock$/);
}

export async function clearOperations(site: Site): Promise<void> {
  await clearState(site, OPERATION_STATE);
}

async function clearState(site: Site, pattern: RegExp): Promise<void> {
  const names = (await namesIn(site.gitDir)).filter((name) => pattern.test(name));
  await Promise.all(names.map((name) => remove(join(site.gitDir, name))));
}

/** Puts HEAD on a branch, or else on the commit itself. */
export async function pointHead(site: Site, branch: string | null, commit: string): Promise<void> {
  if (branch === null) {
    await git(site, ['update-ref', '--no-deref', 'HEAD', commit]);
  } else if ((await headRef(site.gitDir)) !== `refs/heads/${branch}`) {
    await git(site, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  }
}

/** Lets go of the branch, so that it can be checked out elsewhere. Files and commits stay. */
export async function detach(site: Site, fallback: string): Promise<void> {
  if (await headRef(site.gitDir)) {
    // HEAD names no commit if its branch was deleted.
    await pointHead(site, null, 'HEAD').catch(() => pointHead(site, null, fallback));
  }
  for (const name of REBASED_BRANCH_FILES) {
    const file = join(site.gitDir, name);
    if (await statOf(file)) await writeFile(file, 'detached HEAD\n');
  }
  await clearState(site, /^BISECT_/);
}

import { mkdir, realpath, writeFile } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import type { Environment } from '../../common/environment';
import { sha256 } from '../../common/sha256';
import { headRef, listCheckouts, POOL_LOCK, REBASED_BRANCH_FILES } from '../../git/checkouts';
import { namesIn, remove, statOf, textOf } from '../../git/files';
import { reftableOf, rootRefsInReftable } from '../../git/reftable';
import { hasLease, type Repository } from '../../git/repository';
import { git, gitList, type GitDirectory } from '../../git/run-git';
import { encryptionSettings } from './git-crypt';
import { dropLease } from './lease';

/**
 * A pooled worktree as a place to run git. It names its git directory outright: if a task removed
 * the `.git` file, git would otherwise go up and work on whatever repository it finds there.
 */
export interface WorktreeLocation {
  repository: Repository;
  folder: string;
  gitDir: string;
  env: Environment;
}

/** What git keeps of an unfinished merge, rebase, cherry-pick, revert or bisection. */
const OPERATION_STATE =
  /^(MERGE_\w+|BISECT_\w+|(CHERRY_PICK|REVERT|REBASE)_HEAD|AUTO_MERGE|SQUASH_MSG|rebase-\w+|sequencer)$/;

function locationOf(repository: Repository, folder: string, gitDir: string): WorktreeLocation {
  return {
    repository,
    folder,
    gitDir,
    get env() {
      return { GIT_DIR: gitDir, GIT_WORK_TREE: folder, ...encryptionSettings(gitDir) };
    },
  };
}

/** The worktree with another index than its own. */
export function withIndex(
  { folder, env }: WorktreeLocation,
  file: string,
): Exclude<GitDirectory, string> {
  return { folder, env: { ...env, GIT_INDEX_FILE: file } };
}

/** Tells a repository from all others on the machine, its clones too. */
export function idOf({ commonDir }: Repository): string {
  return sha256(commonDir).slice(0, 8);
}

/** Release 0.1.0 gave every repository's worktrees the same names. */
export function hasSharedName({ folder }: WorktreeLocation): boolean {
  return /^plait-\d{1,7}$/.test(basename(folder));
}

/** The git directory that the worktree's `.git` file points to. */
async function linkOf(location: WorktreeLocation): Promise<string | null> {
  const target = /^gitdir: (.+)/s.exec((await textOf(join(location.folder, '.git'))) ?? '')?.[1];
  return target ? resolve(location.folder, target) : null;
}

/** Repairs the `.git` file after a task removed it or the repository moved. */
export async function relink(location: WorktreeLocation): Promise<void> {
  const file = join(location.folder, '.git');
  if ((await linkOf(location)) === location.gitDir || (await statOf(file))?.isFile() === false)
    return;
  await writeFile(file, `gitdir: ${location.gitDir}\n`);
}

/** Only for when nothing runs in the worktree, so that any lock is a stale one. */
export async function clearLocks({ gitDir }: WorktreeLocation): Promise<void> {
  await Promise.all([gitDir, reftableOf(gitDir)].map((folder) => clearState(folder, /\.lock$/)));
}

/** Clears the locks too. */
export async function clearOperations(location: WorktreeLocation): Promise<void> {
  await Promise.all([clearLocks(location), clearState(location.gitDir, OPERATION_STATE)]);
  for (const ref of await rootRefsInReftable(location.gitDir)) {
    if (OPERATION_STATE.test(ref)) await git(location, ['update-ref', '--no-deref', '-d', ref]);
  }
}

async function clearState(folder: string, pattern: RegExp): Promise<void> {
  const names = (await namesIn(folder)).filter((name) => pattern.test(name));
  await Promise.all(names.map((name) => remove(join(folder, name))));
}

/** Puts HEAD on a branch, or else on the commit itself. */
export async function pointHead(
  location: WorktreeLocation,
  branch: string | null,
  commit: string,
): Promise<void> {
  if (branch === null) {
    await git(location, ['update-ref', '--no-deref', 'HEAD', commit]);
  } else if ((await headRef(location.gitDir)) !== `refs/heads/${branch}`) {
    await git(location, ['symbolic-ref', 'HEAD', `refs/heads/${branch}`]);
  }
}

/** Lets go of the branch, so that it can be checked out elsewhere. Files and commits stay. */
export async function detach(location: WorktreeLocation, fallback: string): Promise<void> {
  if (await headRef(location.gitDir)) {
    // HEAD names no commit if its branch was deleted.
    await pointHead(location, null, 'HEAD').catch(() => pointHead(location, null, fallback));
  }
  for (const name of REBASED_BRANCH_FILES) {
    const file = join(location.gitDir, name);
    if (await statOf(file)) await writeFile(file, 'detached HEAD\n');
  }
  await clearState(location.gitDir, /^BISECT_/);
}

/** The repository's pooled worktrees, in whichever folder they were made. */
export async function findPooled(repository: Repository): Promise<WorktreeLocation[]> {
  const locations: WorktreeLocation[] = [];
  for (const { path, gitDir, pooled } of await listCheckouts(repository)) {
    const location = locationOf(repository, path, gitDir);
    if (pooled && !(await belongsToAnother(location))) locations.push(location);
  }
  return locations;
}

/** Registers an empty worktree, locked so that `git worktree prune` leaves it alone. */
export async function createPooled(
  repository: Repository,
  poolFolder: string,
  commit: string,
  avoided: Iterable<string>,
): Promise<WorktreeLocation> {
  await mkdir(poolFolder, { recursive: true, mode: 0o700 });
  const registered = await namesIn(join(repository.commonDir, 'worktrees'));
  const taken = new Set([
    ...(await namesIn(poolFolder)),
    ...registered,
    ...Array.from(avoided, (path) => basename(path)),
  ]);
  // Docker Compose, for one, names a project by its folder alone.
  const prefix = `plait-${idOf(repository)}`;
  let number = 1;
  while (taken.has(`${prefix}-${number}`)) number += 1;

  const name = `${prefix}-${number}`;
  const folder = join(await realpath(poolFolder), name);
  const options = ['--quiet', '--no-checkout', '--detach', '--lock', '--reason', POOL_LOCK];
  await git(repository.checkout, ['worktree', 'add', ...options, folder, commit]);
  return locationOf(repository, folder, join(repository.commonDir, 'worktrees', name));
}

/** Whether it is still a folder and still in the pool. Repairs its link to the repository. */
export async function isUsable(location: WorktreeLocation): Promise<boolean> {
  if (!(await isPooled(location)) || !(await statOf(location.folder))?.isDirectory()) return false;
  if ((await namesIn(location.folder)).length === 0 || (await isGutted(location))) return false;
  await relink(location);
  return true;
}

/** A worktree that the user has unlocked is theirs, and is left alone. */
export async function removePooled(location: WorktreeLocation): Promise<void> {
  if (!(await isPooled(location))) return;
  // What was written in it after it was deleted is in no commit, so it stays.
  if (!hasLease(location.gitDir) || !(await isGutted(location))) {
    // Without a lease, the rest of a half-removed worktree is not mistaken for work.
    await dropLease(location.gitDir);
    await remove(location.folder);
  }
  await remove(location.gitDir);
}

/**
 * Whether it has lost its `.git` file and half its files. It was then deleted under a task that went
 * on writing, and to take it as it is would be to accept a result that deletes the project.
 */
async function isGutted(location: WorktreeLocation): Promise<boolean> {
  const names = await namesIn(location.folder);
  if (names.length === 0 || names.includes('.git')) return false;
  const missing = await gitList(location, ['ls-files', '--deleted', '-z']);
  return (
    missing.length > 0 && missing.length * 2 >= (await gitList(location, ['ls-files', '-z'])).length
  );
}

async function isPooled(location: WorktreeLocation): Promise<boolean> {
  return (await textOf(join(location.gitDir, 'locked'))) === POOL_LOCK;
}

/** A copy of a repository lists the original's worktrees as its own. */
async function belongsToAnother(location: WorktreeLocation): Promise<boolean> {
  const link = await linkOf(location);
  if (link === null || link === location.gitDir) return false;
  const owner = await realpath(dirname(link)).catch(() => null);
  return owner !== null && owner !== dirname(location.gitDir);
}

import { mkdir, realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { listCheckouts, POOL_LOCK } from './checkouts';
import { namesIn, remove, statOf, textOf } from './files';
import { hasLease } from './lease-file';
import { dropLease } from './lease-record';
import type { Repository } from './repository';
import { git, gitList } from './run-git';
import { linkOf, relink, siteAt, type Site } from './site';

/** The repository's pooled worktrees, in whichever folder they were made. */
export async function findSites(repository: Repository): Promise<Site[]> {
  const sites: Site[] = [];
  for (const { path, gitDir, pooled } of await listCheckouts(repository)) {
    const site = siteAt(repository, path, gitDir);
    if (pooled && !(await belongsToAnother(site))) sites.push(site);
  }
  return sites;
}

/** Registers an empty worktree, locked so that `git worktree prune` leaves it alone. */
export async function createSite(
  repository: Repository,
  poolFolder: string,
  commit: string,
  avoided: Iterable<string>,
): Promise<Site> {
  await mkdir(poolFolder, { recursive: true, mode: 0o700 });
  const registered = await namesIn(join(repository.commonDir, 'worktrees'));
  const taken = new Set([
    ...(await namesIn(poolFolder)),
    ...registered,
    ...Array.from(avoided, (path) => basename(path)),
  ]);
  let number = 1;
  while (taken.has(`plait-${number}`)) number += 1;

  const name = `plait-${number}`;
  const folder = join(await realpath(poolFolder), name);
  const options = ['--quiet', '--no-checkout', '--detach', '--lock', '--reason', POOL_LOCK];
  await git(repository.checkout, ['worktree', 'add', ...options, folder, commit]);
  return siteAt(repository, folder, join(repository.commonDir, 'worktrees', name));
}

/** Whether it is still a folder and still in the pool. Mends its link to the repository. */
export async function isUsable(site: Site): Promise<boolean> {
  if (!(await isPooled(site)) || !(await statOf(site.folder))?.isDirectory()) return false;
  if ((await namesIn(site.folder)).length === 0 || (await isGutted(site))) return false;
  await relink(site);
  return true;
}

/** A worktree that the user has unlocked is theirs, and is left alone. */
export async function removeSite(site: Site): Promise<void> {
  if (!(await isPooled(site))) return;
  // What was written in it after it was deleted is in no commit, so it stays.
  if (!hasLease(site.gitDir) || !(await isGutted(site))) {
    // Without a lease, the rest of a half-removed worktree is not mistaken for work.
    await dropLease(site.gitDir);
    await remove(site.folder);
  }
  await remove(site.gitDir);
}

/**
 * Whether it has lost its `.git` file and half its files. It was then deleted under a task that went
 * on writing, and to take it as it is would be to accept a result that deletes the project.
 */
async function isGutted(site: Site): Promise<boolean> {
  const names = await namesIn(site.folder);
  if (names.length === 0 || names.includes('.git')) return false;
  const missing = await gitList(site, ['ls-files', '--deleted', '-z']);
  return (
    missing.length > 0 && missing.length * 2 >= (await gitList(site, ['ls-files', '-z'])).length
  );
}

async function isPooled(site: Site): Promise<boolean> {
  return (await textOf(join(site.gitDir, 'locked'))) === POOL_LOCK;
}

/** A copy of a repository lists the original's worktrees as its own. */
async function belongsToAnother(site: Site): Promise<boolean> {
  const link = await linkOf(site);
  if (link === null || link === site.gitDir) return false;
  const owner = await realpath(dirname(link)).catch(() => null);
  return owner !== null && owner !== dirname(site.gitDir);
}

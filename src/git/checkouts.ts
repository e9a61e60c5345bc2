import { existsSync } from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { Problem } from '../common/problem';
import { namesIn, textOf } from './files';
import type { Repository } from './repository';
import { git } from './run-git';

/** The reason that pooled worktrees are locked with, and by which they are recognised. */
export const POOL_LOCK = 'In the worktree pool of Plait';

interface Checkout {
  path: string;
  gitDir: string;
  pooled: boolean;
}

/**
 * The main checkout and every linked worktree. Read from git's files, because `git worktree list`
 * tells neither their git directories nor which branch one is rebasing.
 */
export async function listCheckouts(repository: Repository): Promise<Checkout[]> {
  const main = { path: repository.mainCheckout, gitDir: repository.commonDir, pooled: false };
  return [...(repository.isBare ? [] : [main]), ...(await linkedCheckouts(repository.commonDir))];
}

export async function linkedCheckouts(commonDir: string): Promise<Checkout[]> {
  const folder = join(commonDir, 'worktrees');
  const linked = await Promise.all(
    (await namesIn(folder)).map(async (name): Promise<Checkout[]> => {
      const gitDir = join(folder, name);
      const [link, lock] = await Promise.all([
        textOf(join(gitDir, 'gitdir')),
        textOf(join(gitDir, 'locked')),
      ]);
      if (!link) return [];
      return [{ path: dirname(resolve(gitDir, link)), gitDir, pooled: lock === POOL_LOCK }];
    }),
  );
  return linked.flat();
}

/** The git directory that the folder's `.git` file names. Null if there is no such file. */
export async function gitDirOf(folder: string): Promise<string | null> {
  const text = await textOf(join(folder, '.git')).catch(() => null);
  const target = /^gitdir: (.+)/s.exec(text ?? '')?.[1];
  return target ? realpath(resolve(folder, target)).catch(() => null) : null;
}

/** The full name of the branch that HEAD is on, or null if it is detached. */
export async function headRef(gitDir: string): Promise<string | null> {
  const ref = /^ref: (.+)/.exec((await textOf(join(gitDir, 'HEAD'))) ?? '')?.[1] ?? null;
  // With the reftable format the file is only a placeholder.
  if (ref !== 'refs/heads/.invalid') return ref;
  const place = { folder: gitDir, env: { GIT_DIR: gitDir } };
  return (await git(place, ['symbolic-ref', '--quiet', 'HEAD'], { answers: [1] })) || null;
}

/** Where a rebase notes the branch that it will return to. */
export const REBASED_BRANCH_FILES = ['rebase-merge/head-name', 'rebase-apply/head-name'];

/** For each checkout, the branches that it is on, or in the middle of rebasing or bisecting. */
export async function branchesInUse(
  repository: Repository,
): Promise<{ checkout: Checkout; branches: string[] }[]> {
  return Promise.all(
    (await listCheckouts(repository)).map(async (checkout) => {
      const files = [...REBASED_BRANCH_FILES, 'BISECT_START'];
      const names = await Promise.all([
        headRef(checkout.gitDir),
        ...files.map((file) => textOf(join(checkout.gitDir, file))),
      ]);
      return { checkout, branches: names.flatMap((it) => it?.replace(/^refs\/heads\//, '') ?? []) };
    }),
  );
}

export async function checkoutsOn(repository: Repository, branch: string): Promise<Checkout[]> {
  const all = await branchesInUse(repository);
  return all.filter(({ branches }) => branches.includes(branch)).map(({ checkout }) => checkout);
}

export async function refuseIfUserIsOn(repository: Repository, branch: string): Promise<void> {
  const checkout = (await checkoutsOn(repository, branch)).find(({ pooled }) => !pooled);
  if (!checkout) return;
  throw new Problem(
    'branch-checked-out',
    `The branch ${branch} is checked out in ${checkout.path}, so Plait will not move it.`,
    'Switch to another branch there, then run again.',
  );
}

/** Whether the main checkout is in the middle of a rebase, and has committed files in the folder. */
export async function isRebasingOver(
  { commonDir, mainCheckout }: Repository,
  folder: string,
): Promise<boolean> {
  if (!REBASED_BRANCH_FILES.some((file) => existsSync(join(commonDir, file)))) return false;
  const args = ['rev-list', '--max-count=1', '--ignore-missing', 'HEAD', 'ORIG_HEAD', '--', folder];
  // It is no path of the repository if it lies outside.
  return (await git(mainCheckout, args, { answers: [128] })) !== '';
}

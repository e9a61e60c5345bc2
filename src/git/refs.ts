import { setTimeout as delay } from 'node:timers/promises';
import { glob } from 'tinyglobby';
import { branchesInUse, checkoutsOn, refuseIfUserIsOn } from './checkouts';
import { remove, statOf } from './files';
import type { Repository } from './repository';
import { isAncestor, revOf } from './revisions';
import { git, gitAgrees, gitList, runGit } from './run-git';
import { snapshotCommit } from './snapshots';

interface BranchMove {
  branch: string;
  to: string;
  /** Where Plait last left it. */
  expected: string | null;
  snapshotPrefix: string;
}

export async function branchTip(repository: Repository, branch: string): Promise<string | null> {
  return (await revOf(repository, `refs/heads/${branch}`))?.commit ?? null;
}

/** The branches under a prefix of whole path segments, such as `plait/search`. */
export async function listBranches(
  repository: Repository,
  prefix: string,
): Promise<{ name: string; commit: string }[]> {
  const format = '--format=%(objectname) %(refname:lstrip=2)';
  const lines = await gitList(repository.checkout, [
    'for-each-ref',
    format,
    `refs/heads/${prefix}`,
  ]);
  return lines.map((line) => {
    const [commit = '', name = ''] = line.split(' ');
    return { name, commit };
  });
}

/** The remote-tracking branches that contain a commit. */
export function remoteBranchesWith({ checkout }: Repository, commit: string): Promise<string[]> {
  const options = ['--format=%(refname:lstrip=2)', `--contains=${commit}`];
  return gitList(checkout, ['for-each-ref', ...options, 'refs/remotes/']);
}

/** Branches are files to git, so `a` and `a/b` rule each other out. */
export async function branchInTheWayOf(
  repository: Repository,
  name: string,
): Promise<string | null> {
  const near = await listBranches(repository, name.replace(/\/.*/s, ''));
  const clashes = (other: string): boolean =>
    name.startsWith(`${other}/`) || other.startsWith(`${name}/`);
  return near.find((branch) => clashes(branch.name))?.name ?? null;
}

export async function isValidBranchName(repository: Repository, name: string): Promise<boolean> {
  if (/^(-|HEAD$|@$)|\0/.test(name)) return false;
  return gitAgrees(repository.checkout, ['check-ref-format', `refs/heads/${name}`]);
}

/**
 * Creates or moves a branch. A tip that is neither `expected` nor contained in `to` is first saved
 * as a snapshot, whose ref is returned. Refuses to move a branch that a user's checkout is on.
 */
export async function moveBranch(repository: Repository, move: BranchMove): Promise<string | null> {
  const { branch, to } = move;
  if (move.expected === null && (await createBranch(repository, branch, to))) return null;
  const tip = await revOf(repository, `refs/heads/${branch}`);
  if (tip?.commit === to) return null;
  await refuseIfUserIsOn(repository, branch);
  const isSafe =
    !tip || tip.commit === move.expected || (await isAncestor(repository, tip.commit, to));
  const snapshot = isSafe ? null : await snapshotCommit(repository, move.snapshotPrefix, tip);
  // Naming the old tip makes git refuse if someone has committed meanwhile.
  await git(repository.checkout, ['update-ref', `refs/heads/${branch}`, to, tip?.commit ?? '']);
  return snapshot;
}

/** False if it exists, or if git refuses. */
async function createBranch(repository: Repository, branch: string, at: string): Promise<boolean> {
  if ((await checkoutsOn(repository, branch)).length > 0) return false;
  const args = ['update-ref', `refs/heads/${branch}`, at, ''];
  return (await runGit(repository.checkout, args, { answers: [128] })).code === 0;
}

/** Deletes those that are still at their commit and not checked out. Returns the ones that stay. */
export async function deleteBranches(
  repository: Repository,
  branches: { branch: string; commit: string }[],
): Promise<{ deleted: string[]; kept: Set<string> }> {
  if (branches.length === 0) return { deleted: [], kept: new Set() };
  const tips = new Map((await listBranches(repository, '')).map((it) => [it.name, it.commit]));
  const inUse = new Set((await branchesInUse(repository)).flatMap(({ branches }) => branches));
  const existing = branches.filter(({ branch }) => tips.has(branch));
  const free = existing.filter((it) => tips.get(it.branch) === it.commit && !inUse.has(it.branch));
  const deleted = new Map(free.map(({ branch, commit }) => [branch, commit]));
  const input = [...deleted].map(([branch, commit]) => `delete refs/heads/${branch} ${commit}\n`);
  await git(repository.checkout, ['update-ref', '--stdin'], { input: input.join('') });
  const kept = existing.map(({ branch }) => branch).filter((branch) => !deleted.has(branch));
  return { deleted: [...deleted.keys()], kept: new Set(kept) };
}

/** Git holds a ref's lock for milliseconds, so one that lasts this long has lost its process. */
const PATIENCE_MS = 1000;

/** Removes what a killed git left on Plait's own refs. The user's locks are never touched. */
export async function clearOwnLocks({ commonDir }: Repository): Promise<void> {
  const patterns = ['refs/plait/**/*.lock', 'refs/heads/plait/**/*.lock'];
  const locks = await glob(patterns, { cwd: commonDir, absolute: true });
  await Promise.all(
    locks.map(async (lock) => {
      const before = await statOf(lock);
      await delay(PATIENCE_MS);
      if (before && before.ctimeMs === (await statOf(lock))?.ctimeMs) await remove(lock);
    }),
  );
}

/** The commit of each ref under the prefix, by the rest of its name. */
export async function refsUnder(
  { checkout }: Repository,
  prefix: string,
): Promise<Map<string, string>> {
  const lines = await gitList(checkout, [
    'for-each-ref',
    '--format=%(refname) %(objectname)',
    prefix,
  ]);
  return new Map(lines.map((line) => line.slice(prefix.length).split(' ') as [string, string]));
}

/** Points each ref at its commit, all at once. */
export async function setRefs(
  { checkout }: Repository,
  refs: [ref: string, commit: string][],
): Promise<void> {
  const input = refs.map(([ref, commit]) => `update ${ref} ${commit}\n`).join('');
  await git(checkout, ['update-ref', '--stdin'], { input });
}

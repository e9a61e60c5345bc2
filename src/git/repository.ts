import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../common/problem';
import { isAtLeast } from '../common/version';
import { hasOwnBoard, mainFolderOf, worktreesOf } from './bare';
import { git, gitList, gitVersion, runGit } from './run-git';

/** Absolute real paths. */
export interface Repository {
  /** The user's checkout. From inside a pooled worktree, the checkout it was leased for. */
  checkout: string;
  /** Differs from `checkout` when that is a linked worktree. If `isBare`, it may hold no files. */
  mainCheckout: string;
  commonDir: string;
  isBare?: boolean;
  /** Set if `checkout` has a board of its own, besides the repository's. */
  boardCheckout?: string;
}

export function isRecentGit(version: string): boolean {
  return isAtLeast(version, '2.38');
}

export async function findRepository(folder: string): Promise<Repository> {
  if (!existsSync(folder)) throw noRepository(folder, 'The folder does not exist.');
  const located = locate(folder, ['--show-toplevel', '--git-dir', '--git-common-dir']);
  // Side by side, but an old git is the first thing to report.
  const [recent] = await Promise.allSettled([requireRecentGit(), located]);
  if (recent.status === 'rejected') throw recent.reason;
  const [top = '', gitDir = '', commonDir = ''] = await located.catch(async (error: unknown) => {
    throw (await outsideWorktrees(folder)) ?? error;
  });
  if (gitDir === commonDir) return { checkout: top, mainCheckout: top, commonDir };

  const [leasedCheckout, first] = await Promise.all([leasedFor(gitDir), firstListed(top)]);
  // Git names its own directory where it knows of no main checkout.
  const main = first.path === commonDir ? null : first.path;
  if (first.isBare) {
    const isGone = leasedCheckout !== null && !existsSync(leasedCheckout);
    const checkout = (isGone ? (await worktreesOf(commonDir))[0] : leasedCheckout) ?? top;
    const mainCheckout = main ?? (await mainFolderOf(commonDir));
    const isApart = main === null && checkout !== mainCheckout && (await hasOwnBoard(checkout));
    const board = isApart && { boardCheckout: checkout };
    return { checkout, mainCheckout, commonDir, isBare: true, ...board };
  }
  if (leasedCheckout === null) return { checkout: top, mainCheckout: main ?? top, commonDir };
  const checkout = existsSync(leasedCheckout) ? leasedCheckout : (main ?? top);
  return { checkout, mainCheckout: main ?? checkout, commonDir };
}

/** Whether the folder is in a worktree that has been given to a task. */
export async function isTaskWorktree(folder: string): Promise<boolean> {
  return (await locate(folder, ['--git-dir']).catch(() => [])).some(hasLease);
}

async function requireRecentGit(): Promise<void> {
  const version = await gitVersion();
  if (isRecentGit(version)) return;
  throw new Problem(
    'git-too-old',
    `Git ${version} is too old: Plait merges with \`git merge-tree --write-tree\`.`,
    'Install git 2.38 or later.',
    'invalid',
  );
}

/** One path for each option. */
async function locate(folder: string, options: string[]): Promise<string[]> {
  const args = ['rev-parse', '--path-format=absolute', ...options];
  const { code, stdout, stderr } = await runGit(folder, args, { answers: [128] });
  if (code !== 0) throw noRepository(folder, `Git says: ${stderr}`);
  const answer = stdout.toString().replace(/\n$/, '');
  const paths = options.length === 1 ? [answer] : answer.split('\n');
  if (paths.length === options.length) return Promise.all(paths.map((path) => realpath(path)));
  // A path holds a line break, so each takes a call of its own.
  return (await Promise.all(options.map((option) => locate(folder, [option])))).flat();
}

async function firstListed(linked: string): Promise<{ path: string; isBare: boolean }> {
  const [first = '', kind] = await gitList(linked, ['worktree', 'list', '--porcelain', '-z']);
  return { path: await realpath(first.slice('worktree '.length)), isBare: kind === 'bare' };
}

/** For a folder that belongs to a bare repository, but to none of its worktrees. */
async function outsideWorktrees(folder: string): Promise<Problem | null> {
  const isBare = await git(folder, ['rev-parse', '--is-bare-repository'], { answers: [128] });
  if (isBare !== 'true') return null;
  const [commonDir = ''] = await locate(folder, ['--git-common-dir']);
  const [worktree] = await worktreesOf(commonDir);
  return new Problem(
    'no-repository',
    `${folder} belongs to a bare repository, and is not one of its worktrees.`,
    worktree === undefined
      ? 'Make one with `git worktree add`, and use Plait there.'
      : `Use Plait in a worktree, such as ${worktree}. They share their runs and their board.`,
    'invalid',
  );
}

function noRepository(folder: string, why: string): Problem {
  return new Problem(
    'no-repository',
    `${folder} is not in a git checkout. ${why}`,
    'Open a checkout, or make one with `git init` and a first commit.',
    'invalid',
  );
}

// Not in executor/worktree/lease.ts, whose schema library takes longer to load than most commands
// take to run.

export const leaseFile = (gitDir: string): string => join(gitDir, 'plait-lease.json');

export function hasLease(gitDir: string): boolean {
  return existsSync(leaseFile(gitDir));
}

/** The user's checkout that a pooled worktree was leased for. Null for any other worktree. */
async function leasedFor(gitDir: string): Promise<string | null> {
  try {
    const text = await readFile(leaseFile(gitDir), 'utf8');
    const { checkout } = JSON.parse(text) as { checkout?: unknown };
    return typeof checkout === 'string' ? checkout : null;
  } catch {
    return null;
  }
}

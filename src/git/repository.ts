import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../common/problem';
import { git, gitList, runGit } from './run-git';

/** Absolute real paths. */
export interface Repository {
  /** The user's checkout. From inside a pooled worktree, the checkout it was leased for. */
  checkout: string;
  /** Differs from `checkout` when that is a linked worktree. */
  mainCheckout: string;
  commonDir: string;
}

export async function gitVersion(): Promise<string> {
  return /\d+(\.\d+)+/.exec(await git(process.cwd(), ['version']))?.[0] ?? '0.0';
}

export async function findRepository(folder: string): Promise<Repository> {
  if (!existsSync(folder)) throw noRepository(folder, 'The folder does not exist.');
  const located = locate(folder, ['--show-toplevel', '--git-dir', '--git-common-dir']);
  // Side by side, but an old git is the first thing to report.
  const [recent] = await Promise.allSettled([requireRecentGit(), located]);
  if (recent.status === 'rejected') throw recent.reason;
  const [top = '', gitDir = '', commonDir = ''] = await located;
  if (gitDir === commonDir) return { checkout: top, mainCheckout: top, commonDir };

  const [lessor, main] = await Promise.all([leasedFor(gitDir), mainCheckoutOf(top, commonDir)]);
  if (lessor === null) return { checkout: top, mainCheckout: main ?? top, commonDir };
  const checkout = existsSync(lessor) ? lessor : (main ?? top);
  return { checkout, mainCheckout: main ?? checkout, commonDir };
}

/** Whether the folder is in a worktree that has been given to a task. */
export async function isTaskWorktree(folder: string): Promise<boolean> {
  return (await locate(folder, ['--git-dir']).catch(() => [])).some(hasLease);
}

async function requireRecentGit(): Promise<void> {
  const version = await gitVersion();
  if (version.localeCompare('2.38', 'en', { numeric: true }) >= 0) return;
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

/** Null where git knows of none, as in a bare repository. */
async function mainCheckoutOf(linked: string, commonDir: string): Promise<string | null> {
  const [first = ''] = await gitList(linked, ['worktree', 'list', '--porcelain', '-z']);
  const path = await realpath(first.slice('worktree '.length));
  return path === commonDir ? null : path;
}

function noRepository(folder: string, why: string): Problem {
  return new Problem(
    'no-repository',
    `${folder} is not in a git checkout. ${why}`,
    'Open a checkout, or make one with `git init` and a first commit.',
    'invalid',
  );
}

// Apart from lease-record.ts, whose schema library takes longer to load than most commands to run.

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

import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import type { Environment } from '../common/environment';
import type { Repository } from './repository';
import { revOf } from './revisions';
import { git, gitFailed, gitList, runGit, withoutInheritedGit } from './run-git';

// What clients read from git themselves, without the runner.

interface ConflictSide {
  blob: string;
  /** Of the commit that this side comes from. */
  subject: string;
}

/** The versions of a file in a worktree's open merge. Null unless both sides have it as text. */
export async function conflictSides(
  worktree: string,
  path: string,
): Promise<{ base: string | null; ours: ConflictSide; theirs: ConflictSide } | null> {
  const entries = await gitList(worktree, ['ls-files', '--unmerged', '-z', '--', path]);
  const files = entries.map((entry) => /^100\d{3} (\w+) (\d)\t/.exec(entry));
  const stage = (number: string): string | undefined =>
    files.find((file) => file?.[2] === number)?.[1];
  const [base, ours, theirs] = ['1', '2', '3'].map(stage);
  if (!ours || !theirs) return null;
  // For a binary file git counts no lines.
  if ((await git(worktree, ['diff', '--numstat', ours, theirs])).startsWith('-')) return null;
  const subjectOf = (commit: string): Promise<string> =>
    git(worktree, ['rev-list', '--max-count=1', '--no-commit-header', '--format=%s', commit, '--']);
  return {
    base: base ?? null,
    ours: { blob: ours, subject: await subjectOf('HEAD') },
    theirs: { blob: theirs, subject: await subjectOf('MERGE_HEAD') },
  };
}

export async function readBlob({ checkout }: Repository, blob: string): Promise<Buffer> {
  return (await runGit(checkout, ['cat-file', 'blob', blob])).stdout;
}

/** The patch between two commits or trees. Git writes it only as fast as it is read. */
export async function* streamPatch(
  { checkout, commonDir }: Repository,
  { from, to }: { from: string; to: string },
  env: Environment,
): AsyncGenerator<Buffer> {
  // Unlike `git diff`, `diff-tree` ignores the settings for colours, prefixes and external tools.
  const args = ['diff-tree', '-r', '--find-renames', '--ignore-submodules=none', '--patch'];
  const child = spawn(
    'git',
    ['-C', checkout, '-c', 'core.quotePath=false', ...args, '--end-of-options', from, to, '--'],
    {
      // Windows looks for the program here first, and a task may have put a `git.exe` in the checkout.
      cwd: commonDir,
      env: { ...withoutInheritedGit(env), GIT_TERMINAL_PROMPT: '0' },
      stdio: ['ignore', 'pipe', 'pipe'],
      windowsHide: true,
    },
  );
  const stderr = text(child.stderr).catch(() => '');
  const failure = new Promise<string | null>((resolve) => {
    child.on('error', ({ message }) => resolve(message));
    child.on('close', (code, signal) =>
      resolve(code === 0 ? null : `it ended with ${code ?? String(signal)}.`),
    );
  });
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const reason = await failure;
    if (reason !== null) throw gitFailed(args, (await stderr).trim() || reason);
  } finally {
    child.kill();
  }
}

export function listRemotes({ checkout }: Repository): Promise<string[]> {
  return gitList(checkout, ['remote']);
}

/** Those of these snapshots that exist, newest first. */
export async function describeSnapshots(
  { checkout }: Repository,
  refs: readonly string[],
): Promise<{ ref: string; date: string }[]> {
  if (refs.length === 0) return [];
  const format = '--format=%(refname) %(committerdate:iso-strict)';
  const lines = await gitList(checkout, ['for-each-ref', '--sort=-committerdate', format, ...refs]);
  return lines.map((line) => {
    const [ref = '', date = ''] = line.split(' ');
    return { ref, date };
  });
}

/** Returns the branch's name. One that was made earlier stays as the person has left it. */
export async function branchFromSnapshot(repository: Repository, ref: string): Promise<string> {
  const branch = ref.replace(/^refs\/plait\/snapshots\//, 'restored/');
  if (!(await revOf(repository, `refs/heads/${branch}`))) {
    await git(repository.checkout, ['update-ref', `refs/heads/${branch}`, ref, '']);
  }
  return branch;
}

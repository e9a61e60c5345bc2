import { spawn } from 'node:child_process';
import { text } from 'node:stream/consumers';
import type { Environment } from '../common/environment';
import { DIFF } from './diff';
import type { Repository } from './repository';
import { resolveBase, revOf } from './revisions';
import { git, gitFailed, gitList, runGit, userEnvironment } from './run-git';
import { isRegularFile } from './trees';

// What clients read from git themselves, without the runner.

interface ConflictSide<Blob> {
  blob: Blob;
  /** Of the commit that this side comes from. */
  subject: string;
}

interface ConflictVersions<Blob> {
  base: string | null;
  ours: ConflictSide<Blob>;
  theirs: ConflictSide<Blob>;
  /** False if any of them is a link or a submodule. */
  areFiles: boolean;
}

/** The versions of a path in a worktree's open merge. A side that lacks it has no blob. */
export async function conflictVersions(
  worktree: string,
  path: string,
): Promise<ConflictVersions<string | null>> {
  const entries = await gitList(worktree, ['ls-files', '--unmerged', '-z', '--', path]);
  const blobOf = (stage: number): string | null =>
    entries.find((entry) => entry.endsWith(` ${stage}\t${path}`))?.split(' ')[1] ?? null;
  const subjectOf = (commit: string): Promise<string> =>
    git(worktree, [
      'rev-list',
      '--ignore-missing',
      '--max-count=1',
      '--no-commit-header',
      '--format=%s',
      commit,
      '--',
    ]);
  return {
    base: blobOf(1),
    ours: { blob: blobOf(2), subject: await subjectOf('HEAD') },
    theirs: { blob: blobOf(3), subject: await subjectOf('MERGE_HEAD') },
    areFiles: entries.every(isRegularFile),
  };
}

/** Null unless both sides have it as text. */
export async function conflictSides(
  worktree: string,
  path: string,
): Promise<ConflictVersions<string> | null> {
  const { ours, theirs, ...rest } = await conflictVersions(worktree, path);
  if (!ours.blob || !theirs.blob || !rest.areFiles) return null;
  // For a binary file git counts no lines.
  if ((await git(worktree, ['diff', '--numstat', ours.blob, theirs.blob])).startsWith('-'))
    return null;
  return { ...rest, ours: { ...ours, blob: ours.blob }, theirs: { ...theirs, blob: theirs.blob } };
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
  const args = [...DIFF, '--patch'];
  const child = spawn(
    'git',
    ['-C', checkout, '-c', 'core.quotePath=false', ...args, '--end-of-options', from, to, '--'],
    {
      // Windows looks for the program here first, and a task may have put a `git.exe` in the checkout.
      cwd: commonDir,
      env: userEnvironment(env),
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

/** The paths of a worktree's open merge that nobody has settled with `git add` or `git rm`. */
export function unmergedPaths(worktree: string): Promise<string[]> {
  return gitList(worktree, ['diff-files', '--name-only', '--diff-filter=U', '-z']);
}

/** Null if the checkout is detached. */
export async function currentBranch(repository: Repository): Promise<string | null> {
  return (await resolveBase(repository, 'HEAD')).branch;
}

export function listRemotes({ checkout }: Repository): Promise<string[]> {
  return gitList(checkout, ['remote']);
}

/** Returns the branch's name. One that was made earlier stays as the person has left it. */
export async function branchFromSnapshot(repository: Repository, ref: string): Promise<string> {
  const branch = ref.replace(/^refs\/plait\/snapshots\//, 'restored/');
  if (!(await revOf(repository, `refs/heads/${branch}`))) {
    await git(repository.checkout, ['update-ref', `refs/heads/${branch}`, ref, '']);
  }
  return branch;
}

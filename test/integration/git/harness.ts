import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { commitTree } from '../../../src/git/commits';
import type { MergeMemory } from '../../../src/git/join';
import { WorktreePool } from '../../../src/git/pool';
import type { LeaseRequest } from '../../../src/git/prepare';
import { moveBranch } from '../../../src/git/refs';
import { findRepository } from '../../../src/git/repository';
import type { Version } from '../../../src/git/revisions';
import type { Worktree } from '../../../src/git/worktree';
import { useGitRepository, type Files, type GitRepository } from '../../support/git-repository';

export const FILES = { 'a.txt': 'a\n', 'src/b.txt': 'b\n', '.gitignore': '*.log\n.env\ncache/\n' };

/** A repository with a pool, and the steps that the runner takes for a task. */
export function project(files: Files = FILES) {
  return openProject(useGitRepository(files));
}

/** As a runner that starts in `checkout` would find things. */
export async function openProject(repo: GitRepository, checkout = repo.path, held: string[] = []) {
  const repository = await findRepository(checkout);
  const user = repo.at(checkout);
  const pool = new WorktreePool(repository, join(repo.root, 'data'));
  await pool.open(held);

  async function lease(request: Partial<LeaseRequest> = {}) {
    const { commit = user.git('rev-parse', 'HEAD'), branch = null } = request;
    const snapshotPrefix = 'flow/1/task';
    if (branch)
      await moveBranch(repository, { branch, to: commit, expected: null, snapshotPrefix });
    const defaults = { commit, branch, checkout, copy: [], keep: [], snapshotPrefix };
    const worktree = await pool.lease({ ...defaults, ...request });
    return { worktree, task: repo.at(worktree.path), start: commit };
  }

  async function finish({ worktree, start }: { worktree: Worktree; start: string }) {
    const { tree, messages } = await worktree.capture();
    const result = await commitTree(repository, { tree, parents: [start], message: 'Result' });
    const snapshot = await worktree.settle(result);
    return { ...result, messages, snapshot, files: user.filesAt(result.commit) };
  }

  const snapshots = () =>
    user
      .git('for-each-ref', '--format=%(refname)', 'refs/plait/snapshots')
      .split('\n')
      .filter(Boolean);

  /** A commit on `parent`, made without moving any branch. */
  function commitOn(parent: string, files: Files, message?: string) {
    const branch = user.git('branch', '--show-current');
    user.git('checkout', '--quiet', '--detach', parent);
    const commit = user.commit(files, message);
    user.git('checkout', '--quiet', branch);
    return commit;
  }

  return { repo, repository, pool, lease, finish, snapshots, commitOn };
}

export function mergeMemory() {
  const merges = new Map<string, Version>();
  const resolutions = new Map<string, string>();
  const memory: MergeMemory = {
    merge: (key) => merges.get(key),
    rememberMerge: (key, merge) => Promise.resolve(void merges.set(key, merge)),
    resolvedTree: (key) => resolutions.get(key),
  };
  return { ...memory, merges, resolutions };
}

/** The text of every file under a folder, outside `.git`. */
export function filesOnDisk(folder: string) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => relative(folder, join(entry.parentPath, entry.name)).replaceAll('\\', '/'))
    .filter((path) => !path.split('/').includes('.git'));
  return Object.fromEntries(files.map((path) => [path, readFileSync(join(folder, path), 'utf8')]));
}

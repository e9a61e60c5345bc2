import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { simpleGit } from 'simple-git';
import type { Environment } from '../common/environment';
import { explain, Problem } from '../common/problem';
import { listed } from '../common/words';
import { cancellably, isCancellation } from './cancel';
import { headRef } from './checkouts';
import { namesIn, statOf } from './files';
import { conflictedPaths, mergeTree } from './merge-tree';
import type { Repository } from './repository';
import { isAncestor, resolveBase, uncommittedPaths } from './revisions';
import { commandOf, git, gitFailed, gitList, nulTerminated, withoutInheritedGit } from './run-git';
import { setEntries, withScratch } from './scratch';
import { foldersOf, isAbsent, treeChanges, type TreeChange } from './trees';

interface LandRequest {
  commit: string;
  message: string;
  squash: boolean;
  env: Environment;
}

const OPERATIONS: Record<string, string> = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
};

/**
 * Merges a commit into the checkout's current branch, with the user's hooks and signing.
 * Whatever makes it refuse, the checkout is left as it was.
 */
export async function landCommit(
  repository: Repository,
  request: LandRequest,
): Promise<{ branch: string; commit: string }> {
  const gitDir = await git(repository.checkout, ['rev-parse', '--absolute-git-dir']);
  const branch = await branchAtRest(gitDir);
  const head = await resolveBase(repository, 'HEAD');
  const unchanged = { branch, commit: head.commit };
  if (await isAncestor(repository, request.commit, head.commit)) return unchanged;

  const merge = await mergeTree(repository, head.commit, request.commit);
  if (!merge.clean) {
    throw new Problem(
      'land-conflict',
      `The run conflicts with ${branch} in ${listed(conflictedPaths(merge))}.`,
      'Run `plait sync` to resolve that on the integration branch, then land again.',
    );
  }
  const changes = await treeChanges(repository.checkout, head.tree, merge.tree);
  if (request.squash && changes.length === 0) return unchanged;
  await refuseIfInTheWay(repository, changes);

  try {
    await mergeAsUser(repository, request);
  } catch (error) {
    const now = await resolveBase(repository, 'HEAD');
    const isCommitted = request.squash
      ? now.tree === merge.tree
      : await isAncestor(repository, request.commit, now.commit);
    if (isCommitted) {
      // A hook that comes after the commit was cancelled, before git had tidied up.
      await git(repository.checkout, ['merge', '--quit']);
      return { branch, commit: now.commit };
    }
    if (isCancellation(error)) await stageHalfWritten(repository, merge.tree, changes);
    await takeBack(repository, request, changes);
    throw new Problem(
      'land-refused',
      `Nothing was landed: ${error instanceof Problem ? error.message : explain(error)}`,
      'Fix what git, the hook or the signer reports, then land again.',
    );
  }
  return { branch, commit: await git(repository.checkout, ['rev-parse', 'HEAD']) };
}

async function branchAtRest(gitDir: string): Promise<string> {
  const operation = (await namesIn(gitDir)).map((name) => OPERATIONS[name]).find(Boolean);
  if (operation) {
    throw new Problem(
      'checkout-busy',
      `Your checkout is in the middle of a ${operation}.`,
      'Finish or abort it, then land again.',
    );
  }
  const ref = await headRef(gitDir);
  if (ref) return ref.replace('refs/heads/', '');
  throw new Problem(
    'detached-head',
    'Your checkout is detached, so there is no branch to land on.',
    'Switch to a branch, then land again.',
  );
}

/** Anything staged would end up in the commit, and git overwrites ignored files unasked. */
async function refuseIfInTheWay(repository: Repository, changes: TreeChange[]): Promise<void> {
  const { checkout } = repository;
  const touched = new Set(changes.map(({ path }) => path));
  const edited = await gitList(checkout, ['diff', '--name-only', '--no-renames', '-z']);
  const blocking = [...(await stagedPaths(checkout)), ...edited.filter((it) => touched.has(it))];

  const added = changes.filter(({ before }) => isAbsent(before)).map(({ path }) => path);
  const touchedFolders = foldersOf(touched);
  // Where letter case is ignored, a file renamed only in case is found under its new name.
  const removed = changes.filter(({ after }) => isAbsent(after));
  const formerNames = new Map(removed.map(({ path }) => [path.toLowerCase(), path]));
  for (const path of added) {
    const former = formerNames.get(path.toLowerCase());
    if (former && (await isSameFile(join(checkout, path), join(checkout, former)))) continue;
    const stat = await statOf(join(checkout, path));
    if (stat && !(stat.isDirectory() && touchedFolders.has(path))) blocking.push(path);
  }
  for (const folder of foldersOf(added)) {
    const stat = await statOf(join(checkout, folder));
    if (stat && !stat.isDirectory() && !touched.has(folder)) blocking.push(folder);
  }
  if (blocking.length === 0) return;
  throw new Problem(
    'local-changes',
    `Uncommitted changes in your checkout are in the way: ${listed([...new Set(blocking)])}.`,
    'Commit, stash or move them, then land again.',
  );
}

async function isSameFile(a: string, b: string): Promise<boolean> {
  const [first, second] = await Promise.all([statOf(a), statOf(b)]);
  return first !== null && first.ino === second?.ino;
}

function mergeAsUser(repository: Repository, request: LandRequest): Promise<void> {
  const run = (...args: string[]): Promise<string> =>
    porcelain(repository.checkout, args, request.env);
  return withScratch(repository, async ({ folder }) => {
    const messageFile = join(folder, 'message');
    await writeFile(messageFile, request.message);
    // Every choice is spelled out, since `merge.ff` and a branch's `mergeOptions` may say otherwise.
    const merge = ['merge', '--no-autostash', '--no-edit'];
    if (request.squash) {
      await run(...merge, '--ff', '--squash', '--no-commit', request.commit);
      await run('commit', '--file', messageFile);
    } else {
      const options = ['--no-ff', '--no-squash', '--commit', '--file', messageFile];
      await run(...merge, ...options, request.commit);
    }
  });
}

/**
 * A git that was ended while it wrote files has not noted them in the index. Staging the ones that
 * are as the merge has them, or gone, lets `takeBack` find them. Any other may be the user's.
 */
async function stageHalfWritten(
  repository: Repository,
  mergedTree: string,
  changes: TreeChange[],
): Promise<void> {
  const paths = changes.map(({ path }) => path);
  const others = new Set(await uncommittedPaths(repository, mergedTree, paths));
  const written = changes.filter(({ path }) => !others.has(path));
  await setEntries(
    repository.checkout,
    written.map(({ path, after }) => [path, after]),
  );
}

/** Not `merge --abort`: that fails if a hook edited a merged file, and drops what a hook staged. */
async function takeBack(
  repository: Repository,
  request: LandRequest,
  changes: TreeChange[],
): Promise<void> {
  const { checkout } = repository;
  const staged = await stagedPaths(checkout);
  const touched = new Set(changes.map(({ path }) => path));
  const merged = staged.filter((path) => touched.has(path));
  if (merged.length > 0) {
    const restore = ['restore', '--source=HEAD', '--staged', '--worktree'];
    await git(checkout, [...restore, '--pathspec-from-file=-', '--pathspec-file-nul'], {
      input: nulTerminated(merged),
    });
  }
  const mergeHead = await git(checkout, ['rev-parse', '-q', '--verify', 'MERGE_HEAD'], {
    answers: [1],
  });
  if (merged.length > 0 || mergeHead === request.commit) await git(checkout, ['reset', '--quiet']);
}

function stagedPaths(checkout: string): Promise<string[]> {
  const options = ['--cached', '--name-only', '--ignore-submodules=none', '-z'];
  return gitList(checkout, ['diff-index', ...options, 'HEAD', '--']);
}

/** Runs git as the user would in `folder`: with their configuration, hooks and signer. */
function porcelain(folder: string, args: string[], env: Environment): Promise<string> {
  const userEnv = { ...withoutInheritedGit(env), GIT_TERMINAL_PROMPT: '0' };
  return cancellably(commandOf(args), userEnv, async (call) => {
    try {
      const client = simpleGit({
        baseDir: folder,
        // These guards are for untrusted input, and would change what the user's own hooks see.
        allowEnvironment: Object.keys(call.env),
        allowConfig: ['*'],
        unsafe: { allowAbbreviatedOptions: true },
        // By itself simple-git takes a failure without error output for a success.
        errors: (error, { exitCode, stdOut }) =>
          error ?? (exitCode === 0 ? undefined : Buffer.concat(stdOut)),
      });
      return await client.env(call.env).raw(args);
    } catch (error) {
      throw gitFailed(args, explain(error).trim() || 'it gave no reason.');
    }
  });
}

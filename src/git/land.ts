import { access, constants, writeFile } from 'node:fs/promises';
import { devNull } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { simpleGit } from 'simple-git';
import type { Environment } from '../common/environment';
import { explain, Problem } from '../common/problem';
import type { Rev } from '../common/revisions';
import { listed } from '../common/words';
import { cancellably, isCancellation, nullUnlessCancelled, type GitCall } from './cancel';
import { checkoutsOn, headRef } from './checkouts';
import { messageOf } from './commits';
import { namesIn, statOf } from './files';
import { refuseIfInTheWay } from './local-changes';
import { conflictedPaths, mergeTree, type TreeMerge } from './merge-tree';
import { rootRefsInReftable } from './reftable';
import type { Repository } from './repository';
import { isAncestor, resolveBase } from './revisions';
import { keepingEdits, rollBack } from './roll-back';
import { commandOf, git, gitAgrees, gitFailed, userEnvironment } from './run-git';
import { withScratch } from './scratch';

// All changes to a user's checkout or branch go through here.

/** The branch that a checkout is on. */
export interface Destination {
  gitDir: string;
  branch: string;
  head: Rev;
}

/** A merge that is clean, and that nothing in the checkout is in the way of. */
export interface PlannedMerge extends Destination {
  commit: string;
  tree: string;
  /** The user's edited files, none of which it touches. */
  edited: string[];
}

export interface MergeOptions {
  message: string;
  squash: boolean;
  env: Environment;
  snapshotPrefix: string;
}

const OPERATIONS: Record<string, string> = {
  MERGE_HEAD: 'merge',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  sequencer: 'cherry-pick or revert',
};

export async function destinationOf(repository: Repository): Promise<Destination> {
  const gitDir = await git(repository.checkout, ['rev-parse', '--absolute-git-dir']);
  return {
    gitDir,
    branch: await branchAtRest(gitDir),
    head: await resolveBase(repository, 'HEAD'),
  };
}

/** Changes nothing. */
export async function planMerge(
  repository: Repository,
  destination: Destination,
  commit: string,
  onConflict: string,
): Promise<PlannedMerge> {
  const { branch, head } = destination;
  const merge = await mergeTree(repository, head.commit, commit);
  if (!merge.clean) throw conflictWith(branch, merge, onConflict);
  await refuseIfHalfLanded(repository, head.tree, merge.tree);
  const { edited } = await refuseIfInTheWay(repository, { from: head.tree, to: merge.tree });
  return { ...destination, commit, tree: merge.tree, edited: [...edited] };
}

export function conflictWith(branch: string, merge: TreeMerge, remedy: string): Problem {
  const cause = `The work conflicts with ${branch} in ${listed(conflictedPaths(merge))}.`;
  return new Problem('land-conflict', cause, remedy);
}

/** A git that outlives its runner leaves the merge so if a hook then refuses it. */
export async function refuseIfHalfLanded(
  { checkout }: Repository,
  from: string,
  to: string,
): Promise<void> {
  if (from === to || !(await gitAgrees(checkout, ['diff-index', '--cached', '--quiet', to, '--'])))
    return;
  throw new Problem(
    'local-changes',
    "The run's changes are already staged in your checkout, as after a landing that was cut short.",
    'Take them out with `git reset --merge`, which keeps your other edits. Then land again.',
  );
}

/**
 * Makes the merge with the user's hooks and signing, and returns the branch's new tip. If that is
 * refused or cancelled, the merge is taken out of the checkout again.
 */
export async function commitMerge(
  repository: Repository,
  merge: PlannedMerge,
  options: MergeOptions,
): Promise<string> {
  const { head, tree, commit, edited, gitDir } = merge;
  if (options.squash && tree === head.tree) return head.commit;
  try {
    await keepingEdits(repository, { tree: head.tree, edited }, () =>
      mergeAsUser(repository, commit, options),
    );
  } catch (error) {
    const now = await resolveBase(repository, 'HEAD');
    const isCommitted = options.squash
      ? now.tree === tree ||
        (now.commit !== head.commit && (await hasSubjectOf(repository, now, options.message)))
      : await isAncestor(repository, commit, now.commit);
    if (!isCommitted) {
      const left = await rollBack(repository, { ...options, gitDir, from: head.tree, to: tree });
      throw notLanded(error, left);
    }
    // A hook that comes after the commit was cancelled, before git had tidied up.
    await git(repository.checkout, ['merge', '--quit']);
  }
  return git(repository.checkout, ['rev-parse', 'HEAD']);
}

/** Tells a landing from other commits, even if a hook has changed its files or added to its message. */
export async function hasSubjectOf(
  repository: Repository,
  { commit }: Rev,
  message: string,
): Promise<boolean> {
  const subjectOf = (text: string): string => text.replace(/\n.*/s, '');
  return subjectOf(await messageOf(repository, commit)).includes(subjectOf(message));
}

function notLanded(cause: unknown, left: { edited: string[]; snapshot: string | null }): Problem {
  const stopped = isCancellation(cause);
  const words = cause instanceof Problem ? cause.message : explain(cause);
  const remedies = [
    stopped
      ? 'Land again when you are ready.'
      : 'Fix what git, the hook or the signer reports, then land again.',
    left.edited.length > 0 &&
      `These files were edited meanwhile, by you or by a hook, so they stay as they are and may hold the run's changes: ${listed(left.edited)}.`,
    left.snapshot && `What was staged of them is saved as ${left.snapshot}.`,
  ];
  return new Problem(
    'land-refused',
    `Nothing was landed: ${stopped ? 'it was stopped.' : words}`,
    remedies.filter(Boolean).join(' '),
  );
}

/** Moves a branch back from its tip, together with the files of the checkout that is on it. */
export async function resetBranch(
  repository: Repository,
  { branch, from, to }: { branch: string; from: Rev; to: Rev },
  env: Environment,
): Promise<void> {
  const [checkout] = await checkoutsOn(repository, branch);
  if (!checkout) {
    await git(repository.checkout, ['update-ref', `refs/heads/${branch}`, to.commit, from.commit]);
    return;
  }
  await branchAtRest(checkout.gitDir);
  await refuseIfInTheWay(
    { ...repository, checkout: checkout.path },
    { from: from.tree, to: to.tree },
  );
  // Unlike a merge, a reset takes a file with a new time stamp for an edited one.
  await porcelain(checkout.path, ['update-index', '-q', '--refresh'], env);
  await porcelain(
    checkout.path,
    ['reset', '--quiet', '--keep', '--no-recurse-submodules', to.commit],
    env,
  );
}

/** Whether there is a `pre-commit` hook, and nothing takes its place in a merge. */
export async function mergeSkipsPreCommit(
  { checkout }: Repository,
  env: Environment,
): Promise<boolean> {
  const args = ['rev-parse', '--path-format=absolute', '--git-path', 'hooks'];
  const folder = (await porcelain(checkout, args, env)).replace(/\n$/, '');
  // Husky has a stub for every hook in `_`, which runs the script of that name in the folder above.
  const isHusky = basename(folder) === '_' && (await statOf(join(folder, 'h'))) !== null;
  const hasFile = (hook: string): Promise<boolean> =>
    (isHusky
      ? access(join(dirname(folder), hook))
      : access(join(folder, hook), constants.X_OK)
    ).then(
      () => true,
      () => false,
    );
  const has = async (hook: string): Promise<boolean> =>
    (await hasFile(hook)) || hasHookInConfig(checkout, hook, env);
  return (await has('pre-commit')) && !(await has('pre-merge-commit'));
}

async function hasHookInConfig(folder: string, event: string, env: Environment): Promise<boolean> {
  const args = ['-c', `core.hooksPath=${devNull}`, 'hook', 'list', '-z', event];
  // It fails if there is none, and in a git that has no such hooks.
  const hooks = await porcelain(folder, args, env).catch(nullUnlessCancelled);
  return (hooks ?? '')
    .split('\0')
    .some((hook) => hook !== '' && !/^(event-)?disabled\t/.test(hook));
}

async function branchAtRest(gitDir: string): Promise<string> {
  const names = [...(await namesIn(gitDir)), ...(await rootRefsInReftable(gitDir))];
  const operation = names.map((name) => OPERATIONS[name]).find(Boolean);
  if (operation) {
    throw new Problem(
      'checkout-busy',
      `Your checkout is in the middle of a ${operation}.`,
      'Finish or abort it, then try again.',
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

function mergeAsUser(repository: Repository, commit: string, options: MergeOptions): Promise<void> {
  // With time to finish, a landing that the user has ended would go through all the same.
  const run = (...args: string[]): Promise<string> =>
    porcelain(repository.checkout, args, options.env, 0);
  return withScratch(repository, async ({ folder }) => {
    const messageFile = join(folder, 'message');
    await writeFile(messageFile, options.message);
    // Every choice is spelled out, since `merge.ff` and a branch's `mergeOptions` may say otherwise.
    const merge = ['merge', '--no-autostash', '--no-overwrite-ignore', '--no-edit'];
    if (options.squash) {
      await run(...merge, '--ff', '--squash', '--no-commit', commit);
      await run('commit', '--file', messageFile);
    } else {
      await run(...merge, '--no-ff', '--no-squash', '--commit', '--file', messageFile, commit);
    }
  });
}

/** Runs git as the user would in `folder`: with their configuration, hooks and signer. */
function porcelain(
  folder: string,
  args: string[],
  env: Environment,
  graceMs?: number,
): Promise<string> {
  const run = async (call: GitCall): Promise<string> => {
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
  };
  return cancellably(commandOf(args), userEnvironment(env), run, graceMs);
}

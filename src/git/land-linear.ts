import { explain, Problem } from '../common/problem';
import type { Rev } from '../common/revisions';
import { helperCommit, messageOf } from './commits';
import { commitMerge, resetBranch, type Destination, type MergeOptions } from './land';
import { refuseIfInTheWay } from './local-changes';
import { applyChanges, settledAs } from './merge-tree';
import { branchTip } from './refs';
import type { Repository } from './repository';
import { resolveBase, revOf } from './revisions';
import { snapshotCommit } from './snapshots';
import { LANDING_TRAILER, trailerOf } from './trailers';

export interface LinearCommit {
  tree: string;
  message: string;
}

export type LinearOptions = Omit<MergeOptions, 'message' | 'squash'>;

/**
 * Makes these commits one after another, each with the user's hooks and signing, and returns the
 * branch's new tip. If one is refused or cancelled, those before it are taken back.
 */
export async function commitEach(
  repository: Repository,
  destination: Destination,
  commits: LinearCommit[],
  options: LinearOptions,
): Promise<string> {
  let { head } = destination;
  let from = head.tree;
  try {
    for (const { tree: to, message } of commits) {
      // What a hook has changed in an earlier commit stays.
      const tree =
        head.tree === from
          ? to
          : await settledAs(
              repository,
              await applyChanges(repository, { from, to }, head.tree),
              to,
            );
      const { edited } = await refuseIfInTheWay(repository, { from: head.tree, to: tree });
      const commit = await helperCommit(repository, { tree, parents: [head.commit], message });
      const merge = { ...destination, head, commit, tree, edited: [...edited] };
      const made = await commitMerge(repository, merge, { ...options, message, squash: true });
      [head, from] = [await resolveBase(repository, made), to];
    }
    return head.commit;
  } catch (error) {
    if (head === destination.head) throw error;
    const commitsMade = { branch: destination.branch, from: head, to: destination.head };
    await takeBackCommits(repository, commitsMade, options).catch((why: unknown) => {
      const cause = `Only the first commits were landed, and they could not be taken back. ${explain(error)} ${explain(why)}`;
      throw new Problem(
        'land-refused',
        cause,
        `Land again, or take them back with \`git reset --keep ${destination.head.commit.slice(0, 10)}\`.`,
      );
    });
    throw error;
  }
}

/** How many commits up to `tip` a landing of `source` has made, and the commit before them. */
export async function commitsLanding(
  repository: Repository,
  source: string,
  tip: Rev,
): Promise<{ count: number; before: Rev }> {
  let [count, before] = [0, tip];
  while (trailerOf(await messageOf(repository, before.commit), LANDING_TRAILER) === source) {
    const parent = await revOf(repository, `${before.commit}^`);
    if (!parent) break;
    [count, before] = [count + 1, parent];
  }
  return { count, before };
}

/** Takes the commits of an unfinished landing off the tip of the branch. */
export async function takeBackCommits(
  repository: Repository,
  move: { branch: string; from: Rev; to: Rev },
  { env, snapshotPrefix }: LinearOptions,
): Promise<void> {
  if ((await branchTip(repository, move.branch)) !== move.from.commit) {
    const cause = `${move.branch} has moved on meanwhile.`;
    throw new Problem('branch-moved', cause, 'Look at it with `git log`.');
  }
  // A hook may have added to them.
  await snapshotCommit(repository, snapshotPrefix, move.from);
  await resetBranch(repository, move, env);
}

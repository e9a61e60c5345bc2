import { existsSync } from 'node:fs';
import type { Outcome } from '../../../engine/outcomes';
import type { Result, Rev } from '../../../engine/records';
import type { Worktree } from '../../../executor/worktree/worktree';
import { commitTree, messageOf } from '../../../git/commits';
import { missingPaths } from '../../../git/revisions';
import { runPrefix } from '../../names';
import { attemptOf, baselineOf, resultOf } from '../facts';
import type { Job } from '../job';
import { integrationEdit, moveTaskBranch, recordBranch } from './branches';
import { resultMessage } from './commit-message';
import { heldWorktree } from './worktrees';

/** Commits what the task's worktree holds as its result. */
export async function collectResult(job: Job): Promise<Outcome> {
  if (job.task().plan.work.kind === 'merge') return collectIntegration(job);
  const worktree = await heldWorktree(job);
  const { progress } = attemptOf(job);
  const earlier = progress.result;
  if (!worktree) {
    const unfinishedWork = progress.at === 'finished' && !progress.approved && !progress.committed;
    if (earlier && !unfinishedWork) return { kind: 'collected', result: earlier, edit: null };
    const { lastWorktree } = job.task();
    const remains = lastWorktree !== null && existsSync(lastWorktree);
    const message = `Its worktree was deleted before its work was committed.${remains ? ` What is left of it is in ${lastWorktree}.` : ''} Run it again.`;
    return { kind: 'work-lost', message };
  }

  const { tree, messages } = await worktree.capture();
  const unchanged = earlier?.tree === tree && earlier.baseline === baselineOf(job).commit;
  const earlierMessage =
    earlier && !unchanged ? await messageOf(job.services.repository, earlier.commit) : null;
  const result = unchanged
    ? earlier
    : await commitResult(job, tree, resultMessage(job, earlierMessage, messages));
  await publish(job, worktree, result);
  return { kind: 'collected', result, edit: null };
}

/** Commits a result that still stands on its new baseline. */
export async function recommitResult(job: Job): Promise<Outcome> {
  if (job.task().plan.work.kind === 'merge') {
    const result = mergeAsResult(baselineOf(job));
    return (await publishIntegration(job, result)) ?? { kind: 'recommitted', result };
  }
  const { tree, commit } = resultOf(job);
  const result = await commitResult(job, tree, await messageOf(job.services.repository, commit));
  await publish(job, await heldWorktree(job), result);
  return { kind: 'recommitted', result };
}

export function missingFromResult(job: Job, result: Result, outputs: string[]): Promise<string[]> {
  return missingPaths(job.services.repository, result.commit, outputs);
}

/** The integration's result is its merge, with a commit on top if a person edited its worktree. */
async function collectIntegration(job: Job): Promise<Outcome> {
  const baseline = baselineOf(job);
  const captured = await (await heldWorktree(job))?.capture();
  const edited =
    captured && captured.tree !== baseline.tree
      ? await commitResult(job, captured.tree, resultMessage(job, null, captured.messages))
      : null;
  const result = mergeAsResult(edited ?? baseline);
  const edit = edited && ({ kind: 'edit', from: baseline.commit, to: edited.commit } as const);
  return (await publishIntegration(job, result)) ?? { kind: 'collected', result, edit };
}

function mergeAsResult({ commit, tree }: Rev): Result {
  return { commit, tree, baseline: commit };
}

/** Moves the integration branch, unless a person has committed to it: that must be merged first. */
async function publishIntegration(job: Job, result: Result): Promise<Outcome | null> {
  const edit = await integrationEdit(job.services.repository, job.run);
  if (edit) return { kind: 'branch-edited', edit };
  await moveTaskBranch(job, result.commit);
  return null;
}

async function commitResult(job: Job, tree: string, message: string): Promise<Result> {
  const { repository } = job.services;
  const baseline = baselineOf(job).commit;
  const commit = { tree, parents: [baseline], message };
  return { ...(await commitTree(repository, commit, runPrefix(job.run.origin))), baseline };
}

async function publish(job: Job, worktree: Worktree | null, result: Result): Promise<void> {
  const { plan, branchTip } = job.task();
  if (worktree && branchTip) {
    recordBranch(job, branchTip.branch, result.commit, await worktree.settle(result));
  }
  // `branchName` may have changed since the worktree was made.
  if (!worktree || branchTip?.branch !== plan.branch) await moveTaskBranch(job, result.commit);
}

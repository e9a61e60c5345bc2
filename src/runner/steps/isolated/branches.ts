import type { RunEvent } from '../../../engine/events';
import { takeEdit } from '../../../engine/outcomes';
import type { Extra } from '../../../engine/records';
import { taskOf, type Run } from '../../../engine/run';
import { keepCommit } from '../../../git/commits';
import { branchTip, moveBranch } from '../../../git/refs';
import type { Repository } from '../../../git/repository';
import { isAncestor } from '../../../git/revisions';
import { INTEGRATION } from '../../../workflow/model';
import { runPrefix, taskPrefix } from '../../names';
import type { Job } from '../job';

/** Points the task's branch at a commit. Anything that someone else put on it is snapshotted. */
export async function moveTaskBranch(job: Job, to: string): Promise<void> {
  const { plan, branchTip: known } = job.task();
  const { branch } = plan;
  if (branch === null) return;
  const snapshot = await moveBranch(job.services.repository, {
    branch,
    to,
    expected: known?.branch === branch ? known.commit : null,
    snapshotPrefix: taskPrefix(job.run.origin, job.id),
  });
  recordBranch(job, branch, to, snapshot);
}

export function recordBranch(
  job: Job,
  branch: string,
  commit: string,
  snapshot: string | null,
): void {
  const task = job.id;
  job.record(
    { type: 'branch-moved', task, branch, commit },
    ...(snapshot
      ? [{ type: 'snapshot-saved', task, ref: snapshot, ofWorktree: false } as const]
      : []),
  );
}

/** Puts the integration branch back if it was deleted, since a run that is done points to it. */
export async function restoreIntegrationBranch(repository: Repository, run: Run): Promise<void> {
  const known = taskOf(run, INTEGRATION).branchTip;
  if (!known || (await branchTip(repository, known.branch)) !== null) return;
  const snapshotPrefix = taskPrefix(run.origin, INTEGRATION);
  await moveBranch(repository, {
    branch: known.branch,
    to: known.commit,
    expected: null,
    snapshotPrefix,
  });
}

/** What a person has committed on the integration branch since Plait last moved it. */
export async function integrationEdit(repository: Repository, run: Run): Promise<Extra | null> {
  const known = taskOf(run, INTEGRATION).branchTip;
  const tip = known && (await branchTip(repository, known.branch));
  if (!known || !tip || tip === known.commit) return null;
  // Plait itself may have moved it, just before a crash.
  const ownMerge = [...run.merges.values()].some(({ commit }) => commit === tip);
  const ownResult = [...run.tasks.values()].some(
    ({ attempt }) => attempt?.progress.result?.commit === tip,
  );
  if (ownMerge || ownResult || (await isAncestor(repository, tip, known.commit))) return null;
  await keepCommit(repository, runPrefix(run.origin), tip);
  return { kind: 'edit', from: known.commit, to: tip };
}

/** Unless the integration's own step has taken the edit in meanwhile. */
export function editEvents(run: Run, edit: Extra | null): RunEvent[] {
  if (!edit || run.extras.some(({ to }) => to === edit.to)) return [];
  return takeEdit(taskOf(run, INTEGRATION), edit);
}

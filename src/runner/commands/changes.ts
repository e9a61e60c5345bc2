import { Problem } from '../../common/problem';
import { outlookOf } from '../../engine/outlook';
import { taskOf, usesCommits, type Run } from '../../engine/run';
import { isAncestor } from '../../git/revisions';
import type { Params } from '../../protocol/requests';
import { INTEGRATION } from '../../workflow/model';
import { statusOfTask } from '../find-task';
import type { Runs } from '../live/runs';
import { syncedBase } from './base-branch';

/**
 * The two ends of a diff. For a task that still has its worktree, the second is what the worktree
 * holds now, since that is what `accept` would take.
 */
export async function changedRange(
  runs: Runs,
  { workflow, runNumber, task: id = INTEGRATION }: Params<'changes'>,
): Promise<{ from: string; to: string }> {
  const { run, status } = runs.view(workflow, runNumber);
  const { state, reason } = statusOfTask(status, id);
  if (!usesCommits(run)) {
    const cause = `${workflow} works in your checkout, so Plait has no commits to compare.`;
    throw new Problem('shared-workspace', cause, 'Use `git diff`.');
  }
  const { attempt, worktree, branchTip } = taskOf(run, id);
  const result = attempt?.progress.result;
  const held =
    worktree === null || reason === 'check' ? null : await runs.services.pool.held(worktree);
  const to =
    (await held?.peek()) ?? result?.commit ?? (id === INTEGRATION ? branchTip?.commit : null);
  const from =
    id === INTEGRATION
      ? await lastBaseIn(runs, run, branchTip?.commit)
      : (result?.baseline ?? outlookOf(run, id).baseline?.commit);
  if (from && to) return { from, to };
  throw new Problem(
    'no-changes-yet',
    `${id} has made nothing yet: it is ${state}.`,
    id === INTEGRATION ? 'Name a task to see its own changes.' : 'Try again once it has started.',
  );
}

/** After a sync, the base branch's own commits are not the run's changes. */
async function lastBaseIn({ services }: Runs, run: Run, tip: string | undefined): Promise<string> {
  const synced = syncedBase(run);
  const merged = tip !== undefined && (await isAncestor(services.repository, synced, tip));
  return merged ? synced : run.origin.base.commit;
}

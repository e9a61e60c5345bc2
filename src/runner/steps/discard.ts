import type { Outcome } from '../../engine/outcomes';
import { usesCommits } from '../../engine/run';
import { snapshotCommit } from '../../git/snapshots';
import { taskPrefix } from '../names';
import { snapshotEvents } from './isolated/worktrees';
import type { Job } from './job';

/** Snapshots whatever the task has given up: its attempt, and conflicts opened in its name. */
export async function discard(job: Job): Promise<Outcome> {
  const { id, run, services } = job;
  const { attempt, worktree, plan } = job.task();
  const abandoned = attempt?.abandoned ?? false;
  const conflicts = [...run.conflicts.values()].filter(
    (conflict) => conflict.abandoned && conflict.owner === id,
  );

  const result = abandoned ? attempt?.progress.result : null;
  // The integration's result is only a merge of results that are kept anyway.
  if (result && usesCommits(run) && plan.work.kind !== 'merge') {
    const ref = await snapshotCommit(services.repository, taskPrefix(run.origin, id), result);
    job.record({ type: 'snapshot-saved', task: id, ref, ofWorktree: false });
  }
  for (const path of [abandoned ? worktree : null, ...conflicts.map((each) => each.worktree)]) {
    job.record(...(await snapshotEvents(services, id, path, false)));
  }
  return { kind: 'discarded', attempt: abandoned, conflicts: conflicts.map(({ key }) => key) };
}

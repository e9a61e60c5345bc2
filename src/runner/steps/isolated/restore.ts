import type { Outcome } from '../../../engine/outcomes';
import { replaySnapshot, snapshotTree } from '../../../git/snapshots';
import { taskPrefix } from '../../names';
import { baselineOf, snapshotToRestore } from '../facts';
import type { Job } from '../job';
import { openWorktree } from './worktrees';

/** In place of the task's work: fills its worktree with a snapshot's changes, on today's baseline. */
export async function restoreSnapshot(job: Job): Promise<Outcome> {
  const { repository } = job.services;
  const baseline = baselineOf(job);
  const tree = await replaySnapshot(repository, snapshotToRestore(job), baseline.tree);
  const prefix = taskPrefix(job.run.origin, job.id);
  const ref = await snapshotTree(repository, prefix, tree, [baseline.commit]);
  job.signal.throwIfAborted();
  // A task's worktree starts from the last snapshot of it.
  job.record({ type: 'snapshot-saved', task: job.id, ref, ofWorktree: true });
  await openWorktree(job);
  return { kind: 'finished' };
}

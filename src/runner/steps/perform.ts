import type { Outcome } from '../../engine/outcomes';
import { discard } from './discard';
import { restoreSnapshot } from './isolated/restore';
import type { Job } from './job';
import { resolveConflict } from './resolve';
import { verify } from './verify';
import { converse, work } from './work';
import { workspaceOf } from './workspace';

/** Carries out a step. Any of them can be repeated after a crash. */
export function perform(job: Job): Promise<Outcome> {
  switch (job.step) {
    case 'join':
      return workspaceOf(job).join(job);
    case 'resolve':
      return resolveConflict(job);
    case 'work':
      return job.task().restoring === null ? work(job) : restoreSnapshot(job);
    case 'converse':
      return converse(job);
    case 'collect':
      return workspaceOf(job).collect(job);
    case 'verify':
      return verify(job);
    case 'recommit':
      return workspaceOf(job).recommit(job);
    case 'discard':
      return discard(job);
  }
}

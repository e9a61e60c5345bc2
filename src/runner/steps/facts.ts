import { outlookOf } from '../../engine/outlook';
import type { Attempt, OpenConflict, Result, Rev } from '../../engine/records';
import { conflictOf } from '../../engine/run';
import type { Job } from './job';

// The engine starts a step only when these hold, and aborts it when they no longer do.

export function inputsOf(job: Job): readonly Rev[] {
  return known(outlookOf(job.run, job.id).inputs, 'inputs');
}

export function baselineOf(job: Job): Rev {
  return known(outlookOf(job.run, job.id).baseline, 'baseline');
}

export function attemptOf(job: Job): Attempt {
  return known(job.task().attempt, 'attempt');
}

export function resultOf(job: Job): Result {
  return known(attemptOf(job).progress.result, 'result');
}

export function conflictAwaitedBy(job: Job): OpenConflict {
  return known(conflictOf(job.run, job.task()), 'conflict');
}

export function snapshotToRestore(job: Job): { ref: string; inherited: string } {
  const { snapshots, restoring } = job.task();
  const snapshot = snapshots.find(({ ref }) => ref === restoring);
  return { ref: known(restoring, 'snapshot'), inherited: known(snapshot?.inherited, 'snapshot') };
}

function known<T>(fact: T | null | undefined, name: string): T {
  if (fact === null || fact === undefined) throw new Error(`The step has no ${name}.`);
  return fact;
}

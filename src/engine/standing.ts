import type { TaskStateView } from '../protocol/status';
import { outlookOf } from './outlook';
import type { Activity } from './records';
import { conflictOf, isSelected, type Run, type TaskRecord } from './run';
import { nextStep, obstacleTo, type World } from './schedule';

export type Standing = TaskStateView & { message?: string; resumeAt?: number };

/** A task's public state, with its reason. */
export function standingOf(run: Run, task: TaskRecord, world: World): Standing {
  const { activity } = task;
  if (task.skipped && activity.kind !== 'failed') return { state: 'skipped', reason: null };
  switch (activity.kind) {
    case 'busy':
      return { ...busyStanding(activity), message: activity.attention?.message ?? activity.note };
    case 'failed':
      return { state: 'failed', reason: activity.reason, message: activity.message };
    case 'stopped':
      return { state: 'stopped', reason: activity.reason };
    case 'resting': {
      const { message, resumeAt } = activity;
      return run.hold
        ? { state: 'waiting', reason: 'paused', message }
        : { state: 'waiting', reason: 'rate-limit', message, resumeAt };
    }
    case 'idle':
      return idleStanding(run, task, world);
  }
}

function idleStanding(run: Run, task: TaskRecord, world: World): Standing {
  const { id } = task.plan;
  const outlook = outlookOf(run, id);
  const progress = task.attempt?.progress;
  if (outlook.need === 'nothing') return { state: 'accepted', reason: null };
  if (outlook.need === 'decision' && progress?.at === 'review') {
    return { state: 'review', reason: progress.reason };
  }

  const step = nextStep(run, task, outlook);
  if (step) return { state: 'waiting', ...(obstacleTo(run, task, step, world) ?? SLOT) };

  const conflict = outlook.need === 'resolution' ? conflictOf(run, task) : undefined;
  if (conflict?.handedOver && !conflict.abandoned) {
    return { state: 'needs-input', reason: 'conflict', message: conflict.handedOver };
  }
  return {
    state: 'waiting',
    reason: isSelected(run, id) ? 'upstream' : 'not-selected',
    message: conflict && `A conflict in its baseline is being resolved in ${conflict.owner}.`,
  };
}

const SLOT = { reason: 'slot' } as const;

export function busyStanding({ stage, attention }: Activity & { kind: 'busy' }): TaskStateView {
  return attention
    ? { state: 'needs-input', reason: attention.reason }
    : { state: 'running', reason: stage };
}

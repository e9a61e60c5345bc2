import type { Attention, FailureReason, RunningReason, StopReason } from '../protocol/status';
import type { AgentName } from '../workflow/model';
import type { AgentSession, Attempt } from './attempt';
import { attemptOf, type Task } from './model';

// What a task is doing right now: the step that it takes, or why it takes none.

export const TASK_STEPS = ['merge', 'resolve', 'abort-merge', 'judge', 'take', 'list'] as const;

type AttemptStep =
  'work' | 'interactive' | 'capture' | 'verify' | 'recommit' | 'carry' | 'discard' | 'set-aside';

export type Step = (typeof TASK_STEPS)[number] | AttemptStep;

/** These only put work away, so they need nobody's leave and are simply repeated if cut short. */
export function isCleanUp(step: Step | null): boolean {
  return step === 'discard' || step === 'abort-merge' || step === 'set-aside';
}

/** What is happening right now. Anything but `idle` keeps the scheduler away from the task. */
export type Activity =
  | { kind: 'idle' }
  | ({ kind: 'running'; step: Step } & Stage)
  | { kind: 'rate-limited'; agent: AgentName; resumeAt: number; message: string }
  | Failure
  | { kind: 'stopped'; reason: StopReason };

export interface Failure {
  kind: 'failed';
  reason: FailureReason;
  message: string;
}

/** What people are shown of a running step. */
export interface Stage {
  stage: RunningReason;
  attention: Attention | null;
  /** What it waits for, where that is not a person. */
  note: string | null;
}

/** Whose activity it is: an attempt's, or with null that of the task's merge. */
export type Owner = { task: string; attempt: number } | { task: string; attempt: null };

export const IDLE: Activity = { kind: 'idle' };

/** A task takes one step at a time, so its merge or its attempt is idle. This is the other one. */
export function activityOf(task: Task): Activity {
  return busyAttemptOf(task)?.activity ?? task.merge.activity;
}

/** The owner of `activityOf(task)`. */
export function ownerOf(task: Task): Owner {
  return { task: task.spec.id, attempt: busyAttemptOf(task)?.id ?? null };
}

/** The sessions of `ownerOf(task)`. */
export function currentSessionsOf(task: Task): readonly AgentSession[] {
  return (busyAttemptOf(task) ?? task.merge).sessions;
}

function busyAttemptOf(task: Task): Attempt | null {
  const attempt = attemptOf(task);
  return attempt && attempt.activity.kind !== 'idle' ? attempt : null;
}

export function runningStepOf(task: Task): Step | null {
  const activity = activityOf(task);
  return activity.kind === 'running' ? activity.step : null;
}

/** Whether it has a process or a timer. */
export function isLive(task: Task): boolean {
  const { kind } = activityOf(task);
  return kind === 'running' || kind === 'rate-limited';
}

export function hasEnded(task: Task): boolean {
  return ['failed', 'stopped'].includes(activityOf(task).kind);
}

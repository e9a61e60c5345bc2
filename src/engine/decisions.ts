import type { StopReason, TaskAction, TaskStateView } from '../protocol/status';
import { downstreamOf } from '../workflow/graph';
import { INTEGRATION } from '../workflow/model';
import { activityChanged, attemptChanged, IDLE, type RunEvent } from './events';
import { setRestoring } from './outcomes';
import { outlookOf, stands } from './outlook';
import type { Attempt, Progress } from './records';
import { retry } from './replan';
import { conflictOf, isSelected, plansOf, taskOf, type Run, type TaskRecord } from './run';
import { busy } from './schedule';

export type Decision =
  | { kind: 'accept' | 'redo' | 'skip' | 'stop' | 'resume' }
  | { kind: 'revise'; message: string }
  | { kind: 'restore'; snapshot: string };

/** The commands that apply to a task. `decide` takes no other. */
export function actionsFor(run: Run, task: TaskRecord, standing: TaskStateView): TaskAction[] {
  if (run.landed) return [];
  const { activity, attempt, plan } = task;
  const restorable = plan.id !== INTEGRATION && task.snapshots.some(({ inherited }) => inherited);
  if (task.skipped) return restorable ? ['redo', 'restore'] : ['redo'];
  const { baseline } = outlookOf(run, plan.id);
  const current = attempt && baseline && stands(task, attempt, baseline) ? attempt : null;
  const inSession =
    activity.kind === 'busy' &&
    (activity.step === 'resolve' || (activity.stage === 'agent' && activity.step !== 'collect')) &&
    activity.step !== 'verify';
  const applies: Record<TaskAction, boolean> = {
    accept:
      standing.state === 'review' ||
      (standing.state === 'failed' && current?.progress.at === 'rejected') ||
      (activity.kind === 'busy' && activity.step === 'converse'),
    finish: inSession || standing.reason === 'conflict',
    revise: plan.work.kind === 'agent' && current !== null,
    stop: activity.kind === 'busy' || activity.kind === 'resting',
    redo: attempt !== null || activity.kind !== 'idle' || conflictOf(run, task) !== undefined,
    skip: plan.id !== INTEGRATION,
    restore: restorable,
  };
  return (Object.keys(applies) as TaskAction[]).filter((action) => applies[action]);
}

/** What follows from a person's decision. Live downstream tasks are halted by the scheduler. */
export function decide(run: Run, id: string, decision: Decision): RunEvent[] {
  const task = taskOf(run, id);
  const snapshot = decision.kind === 'restore' ? decision.snapshot : null;
  const restoring = decision.kind === 'stop' ? [] : setRestoring(task, snapshot);
  return [...restoring, ...effectsOf(run, task, decision)];
}

function effectsOf(run: Run, task: TaskRecord, decision: Decision): RunEvent[] {
  const { id } = task.plan;
  switch (decision.kind) {
    case 'stop':
      return [activityChanged(id, { kind: 'stopped', reason: 'user' })];
    case 'resume':
      return [busy(task, 'converse')];
    case 'accept':
      return goOn(task, ({ progress }) => ({
        progress: { at: 'finished', result: progress.result, approved: true },
      }));
    case 'revise':
      return [
        ...goOn(task, ({ progress }) => ({
          progress: revised(progress, decision.message),
          fixesLeft: task.plan.fixAttempts,
        })),
        ...select(run, id),
        ...retryDownstream(run, id),
      ];
    case 'redo':
    case 'restore':
      return [...giveUp(run, task, false), ...select(run, id), ...retryDownstream(run, id)];
    case 'skip':
      return [...giveUp(run, task, true), ...retryDownstream(run, id)];
  }
}

/** Interrupts everything, and starts nothing until `run`. */
export function stopRun(run: Run, reason: StopReason): RunEvent[] {
  const events: RunEvent[] = [{ type: 'held', hold: 'stopped' }];
  for (const [id, { activity }] of run.tasks) {
    if (activity.kind !== 'busy' && activity.kind !== 'resting') continue;
    const step = activity.kind === 'busy' ? activity.step : null;
    // Neither is work that was cut short: a discard is simply repeated, and a review still stands.
    const harmless = step === 'discard' || step === 'converse';
    events.push(activityChanged(id, harmless ? IDLE : { kind: 'stopped', reason }));
  }
  return events;
}

function goOn(task: TaskRecord, change: (attempt: Attempt) => Partial<Attempt>): RunEvent[] {
  const { attempt, plan } = task;
  const idle = activityChanged(plan.id, IDLE);
  return attempt ? [attemptChanged(plan.id, attempt, change(attempt)), idle] : [idle];
}

function revised(progress: Progress, message: string): Progress {
  const unsent = progress.at === 'unfinished' ? progress.followUp : null;
  const text = unsent?.kind === 'revision' ? `${unsent.text}\n\n${message}` : message;
  return { at: 'unfinished', result: progress.result, followUp: { kind: 'revision', text } };
}

function giveUp(run: Run, task: TaskRecord, skipped: boolean): RunEvent[] {
  const { id } = task.plan;
  const events = goOn(task, () => ({ abandoned: true }));
  events.push({ type: 'skip-changed', task: id, skipped });
  const conflict = conflictOf(run, task);
  if (!conflict) return events;

  // After a skip the conflict stays open for as long as another task waits for it.
  events.push({ type: 'joined', task: id, join: null });
  if (skipped) return events;
  const owner = taskOf(run, conflict.owner).activity.kind === 'busy' ? conflict.owner : id;
  events.push({ type: 'conflict-changed', conflict: { ...conflict, owner, abandoned: true } });
  return events;
}

function select(run: Run, id: string): RunEvent[] {
  if (isSelected(run, id)) return [];
  return [{ type: 'selected', targets: [...(run.targets ?? []), id] }];
}

/** A failure downstream was a verdict on what the task used to hand on. */
function retryDownstream(run: Run, id: string): RunEvent[] {
  return [...downstreamOf(plansOf(run), [id])]
    .map((downstream) => taskOf(run, downstream))
    .filter(({ activity }) => activity.kind === 'failed')
    .flatMap(retry);
}

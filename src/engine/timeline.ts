import type { Span, TaskStateView } from '../protocol/status';
import { conflictOf, type Run, type TaskRecord } from './run';
import { busyStanding } from './standing';

/** Every stretch of work, of waiting for a person and of waiting for a limit, by start. */
export function timelineOf(run: Run): Span[] {
  return [...run.tasks.values()]
    .flatMap((task) => task.spans)
    .sort((a, b) => a.from.localeCompare(b.from));
}

/** Ends the task's open span and begins the next, if what it is doing has changed. */
export function withSpans(run: Run, task: TaskRecord, at: number): TaskRecord {
  const last = task.spans.at(-1);
  const open = last?.to === null ? last : undefined;
  const standing = spanStanding(run, task);
  if (open?.state === standing?.state && open?.reason === standing?.reason) return task;

  const now = new Date(at).toISOString();
  const spans = open ? task.spans.with(-1, { ...open, to: now }) : [...task.spans];
  if (standing) spans.push({ ...standing, task: task.plan.id, from: now, to: null });
  const worked = open?.state === 'running' ? Math.max(0, at - Date.parse(open.from)) : 0;
  return { ...task, spans, workedMs: task.workedMs + worked };
}

function spanStanding(run: Run, task: TaskRecord): TaskStateView | null {
  const { activity, attempt } = task;
  if (activity.kind === 'busy') return activity.step === 'discard' ? null : busyStanding(activity);
  if (activity.kind === 'resting') return { state: 'waiting', reason: 'rate-limit' };
  if (activity.kind !== 'idle') return null;
  const conflict = conflictOf(run, task);
  if (conflict?.handedOver && conflict.owner === task.plan.id) {
    return { state: 'needs-input', reason: 'conflict' };
  }
  return attempt?.progress.at === 'review' && !attempt.abandoned
    ? { state: 'review', reason: attempt.progress.reason }
    : null;
}

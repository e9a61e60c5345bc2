import type { Span } from '../protocol/status';
import { isCleanUp, runningStepOf } from './activity';
import { ownStateOf } from './assess';
import type { Run, Task } from './model';

/** Every stretch of work, of waiting for a person and of waiting for a limit, by start. */
export function timelineOf(run: Run): Span[] {
  return [...run.tasks.values()]
    .flatMap(({ timeline }) => timeline.spans)
    .sort((a, b) => a.from.localeCompare(b.from));
}

/** Ends the task's open span and begins the next, if its state has changed. */
export function withTimeline(run: Run, task: Task, at: number): Task {
  const last = task.timeline.spans.at(-1);
  const open = last?.to === null ? last : undefined;
  const own = ownStateOf(run, task);
  const takesNoTime =
    own?.state === 'failed' ||
    own?.state === 'stopped' ||
    isCleanUp(runningStepOf(task)) ||
    task.aside !== null;
  const state = takesNoTime ? null : own;
  if (open?.state === state?.state && open?.reason === state?.reason) return task;

  const now = new Date(at).toISOString();
  const spans = [...task.timeline.spans];
  if (open) spans.splice(-1, 1, { ...open, to: now });
  if (state) spans.push({ ...state, task: task.spec.id, from: now, to: null });
  const worked = open?.state === 'running' ? Math.max(0, at - Date.parse(open.from)) : 0;
  return { ...task, timeline: { spans, workedMs: task.timeline.workedMs + worked } };
}

import { upstreamOf } from '../workflow/graph';
import { activityChanged, attemptChanged, IDLE, type RunEvent } from './events';
import { suppose } from './evolve';
import { checksOf, type Plan } from './plan';
import type { Attempt } from './records';
import { plansOf, type Run, type TaskRecord } from './run';

export interface RunOrder {
  plan: Plan;
  /** Null is the whole graph. */
  targets: string[] | null;
  /** Whether what was selected before is still under way, and so stays selected. */
  underWay: boolean;
}

/** What `run` does: brings the run up to date with the plan, and lets what had ended go on. */
export function replan(run: Run, { plan, targets, underWay }: RunOrder): RunEvent[] {
  const events = planChanges(run, plan);
  const planned = suppose(run, events);

  const kept = underWay && !run.hold ? run.targets : [];
  const selected = targets && kept && [...new Set([...kept, ...targets])];
  if (!same(selected, run.targets)) events.push({ type: 'selected', targets: selected });
  if (run.hold) events.push({ type: 'held', hold: null });

  const asked = targets
    ? new Set([...targets, ...upstreamOf(plansOf(planned), targets)])
    : planned.tasks.keys();
  for (const id of asked) {
    const task = planned.tasks.get(id);
    const ended = task?.activity.kind === 'failed' || task?.activity.kind === 'stopped';
    if (ended) events.push(...retry(task));
  }
  return events;
}

export function planChanges(run: Run, { settings, tasks }: Plan): RunEvent[] {
  const order = tasks.map(({ id }) => id);
  const changed = tasks.filter((plan) => !same(plan, run.tasks.get(plan.id)?.plan));
  const unchanged =
    changed.length === 0 && same(order, run.graph.fileOrder) && same(settings, run.settings);
  return unchanged ? [] : [{ type: 'planned', settings, order, changed }];
}

/** Lets a failed or stopped task go on from as far as it came. */
export function retry(task: TaskRecord): RunEvent[] {
  const { id } = task.plan;
  const idle = activityChanged(id, IDLE);
  return task.attempt
    ? [attemptChanged(id, task.attempt, onRetry(task, task.attempt)), idle]
    : [idle];
}

function onRetry({ plan }: TaskRecord, { progress, choice }: Attempt): Partial<Attempt> {
  const { work, fixAttempts } = plan;
  const unsuccessful = progress.at === 'unfinished' || progress.at === 'rejected';
  if (unsuccessful && work.kind === 'agent' && work.choice.agent !== choice?.agent) {
    return { abandoned: true };
  }
  if (progress.at === 'rejected') {
    if (work.kind === 'command' && progress.checks === checksOf(plan)) return { abandoned: true };
    // It is checked again first, as that is free; if it still fails, the session gets a turn.
    return { fixesLeft: Math.max(1, fixAttempts) };
  }
  if (progress.at === 'produced') {
    return {
      progress: { at: 'finished', result: progress.result, approved: false, committed: true },
    };
  }
  return progress.at === 'unfinished' ? { fixesLeft: fixAttempts } : {};
}

/** Key order is ignored: what comes back from the journal has its schema's order. */
function same(a: unknown, b: unknown): boolean {
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return a === b;
  const entries = Object.entries(a);
  return (
    entries.length === Object.keys(b).length &&
    entries.every(([key, value]) => same(value, (b as Record<string, unknown>)[key]))
  );
}

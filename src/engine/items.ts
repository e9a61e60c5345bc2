// How the tasks of a `forEach` join a run that is under way, and how they are shown.
import { explain, Problem } from '../common/problem';
import type { Plan } from '../plan/spec';
import { withItems } from '../plan/templates';
import { assess } from './assess';
import { planChanges } from './decide';
import { activityEnded, type RunEvent } from './events';
import { specsOf, taskOf, type Listing, type Run, type Task } from './model';

/** The plan with the items that the run has listed so far. */
export function withListedItems(plan: Plan, run: Run): Plan {
  return withItems(plan, run.header, (id) => run.tasks.get(id)?.listing?.items);
}

export function concludeListing(run: Run, task: Task, listing: Listing): RunEvent[] {
  const { id } = task.spec;
  const before = specsOf(run);
  const listed = (each: string): string[] | undefined =>
    (each === id ? listing : taskOf(run, each).listing)?.items;
  try {
    const plan = withItems({ settings: run.settings, tasks: before }, run.header, listed);
    // An item that stays is as `run` last planned it.
    const kept = new Map(before.flatMap((spec) => (spec.itemOf ? [[spec.id, spec] as const] : [])));
    const tasks = plan.tasks.map((spec) => kept.get(spec.id) ?? spec);
    return [
      { type: 'listed', task: id, listing },
      ...activityEnded(task),
      ...planChanges(run, { ...plan, tasks }),
    ];
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return activityEnded(task, { kind: 'failed', reason: 'list', message: explain(error) });
  }
}

/** Whether the task has a `forEach`, and nothing to show that its items do not. */
export function isShownByItsItems(run: Run, id: string): boolean {
  if (!run.order.items.get(id)?.length || run.active.has(id)) return false;
  return ['nothing', 'upstream'].includes(assess(run, id).need);
}

/** An item waits for what its `forEach` does. */
export function shownDependenciesOf(run: Run, { spec }: Task): string[] {
  return spec.itemOf ? taskOf(run, spec.itemOf.task).spec.dependencies : spec.dependencies;
}

export function emptyListMessage({ spec: { forEach } }: Task): string {
  const source = forEach?.source;
  if (source?.kind === 'files')
    return `Its list is empty: nothing in its baseline matches ${source.glob}.`;
  return source?.kind === 'lines'
    ? `Its list is empty: ${source.path} has no lines.`
    : 'Its list is empty.';
}

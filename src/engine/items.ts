// How the tasks of a `forEach` join a run that is under way, and how they are shown.
import { isDeepStrictEqual } from 'node:util';
import { explain, Problem } from '../common/problem';
import type { Plan } from '../plan/spec';
import { withItems } from '../plan/templates';
import { assess, policyOf } from './assess';
import { activityEnded, planChanges, type RunEvent } from './events';
import {
  attemptOf,
  specsOf,
  taskOf,
  withAllCandidates,
  type Listing,
  type Run,
  type Task,
} from './model';
import type { Listed } from './steps';

/** The plan with the items that the run has listed so far. */
export function withListedItems(plan: Plan, run: Run): Plan {
  return withItems(plan, run.header, (id) => run.tasks.get(id)?.listing?.items);
}

export function concludeListing(
  run: Run,
  task: Task,
  { tree, items: found, isOnlyChange }: Listed,
): RunEvent[] {
  const { spec, listing: earlier, base } = task;
  if (!spec.forEach) throw new Error(`${spec.id} has no list.`);
  const { source } = spec.forEach;
  const itemTasks = (run.order.items.get(spec.id) ?? []).map((id) =>
    withAllCandidates(run, taskOf(run, id)),
  );
  const begun = itemTasks.flat().filter((each) => attemptOf(each));
  // A newer base takes no work out of the run, here as anywhere.
  const hasAdvanced = earlier?.base !== base.commit && isDeepStrictEqual(earlier?.source, source);
  const staying = hasAdvanced ? begun.flatMap((each) => each.spec.itemOf?.item ?? []) : [];
  const listing = { source, tree, base: base.commit, items: [...found, ...staying] };
  // A session has nothing to learn from the names of other items.
  const kept = isOnlyChange
    ? begun.filter(
        (each) => policyOf(each) === 'update' && attemptOf(each)?.baselineTree === earlier?.tree,
      )
    : [];
  try {
    return [
      ...activityEnded(task),
      ...withListing(run, spec.id, listing),
      ...kept.map((each): RunEvent => ({
        type: 'policy-overridden',
        task: each.spec.id,
        policy: 'keep',
      })),
    ];
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return activityEnded(task, { kind: 'failed', reason: 'list', message: explain(error) });
  }
}

/** A list that is skipped has no items, whatever it had before. */
export function itemsDropped(run: Run, { spec, listing }: Task): RunEvent[] {
  return listing && spec.forEach
    ? withListing(run, spec.id, { ...listing, tree: '', items: [] })
    : [];
}

function withListing(run: Run, task: string, listing: Listing): RunEvent[] {
  const before = specsOf(run);
  const listed = (id: string): string[] | undefined =>
    (id === task ? listing : taskOf(run, id).listing)?.items;
  const plan = withItems({ settings: run.settings, tasks: before }, run.header, listed);
  // An item that stays is as `run` last planned it.
  const kept = new Map(before.flatMap((spec) => (spec.itemOf ? [[spec.id, spec] as const] : [])));
  const tasks = plan.tasks.map((spec) => kept.get(spec.id) ?? spec);
  return [{ type: 'listed', task, listing }, ...planChanges(run, { ...plan, tasks })];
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

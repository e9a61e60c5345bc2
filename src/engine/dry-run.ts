import { listed } from '../common/words';
import { startsPrograms, workerOf } from '../plan/spec';
import type { TaskForecast } from '../protocol/status';
import { hasEnded, runningStepOf } from './activity';
import { assess, policyOf } from './assess';
import { selectionOf } from './candidates';
import { canBeKept } from './carry';
import {
  attemptOf,
  candidatesOf,
  isSelected,
  taskOf,
  winnerOf,
  type Run,
  type Task,
} from './model';

type PlannedAction = Pick<TaskForecast, 'action' | 'why' | 'keptWork'>;

const NOT_SELECTED: PlannedAction = { action: 'wait', why: 'it is not selected' };
const REMOVED: PlannedAction = { action: 'remove', why: 'it is no longer in the file' };

/** What will happen to each task, in file order, as the run goes on from `before` as `after`. */
export function dryRun(before: Run, after: Run): TaskForecast[] {
  const actions = new Map<string, PlannedAction>();
  /** For each task whose result may change, the task that is the cause. */
  const causes = new Map<string, string>();
  for (const id of after.order.dependenciesFirst) {
    const task = taskOf(after, id);
    const upstreamCause = task.spec.dependencies
      .map((dependency) => causes.get(dependency))
      .find((cause) => cause !== undefined);
    const planned = plannerFor(task)(after, task, upstreamCause);
    const goesOn = isSelected(after, id) || assess(after, id).need === 'nothing';
    actions.set(id, goesOn ? planned : NOT_SELECTED);
    const cause = ['run', 'continue'].includes(planned.action) ? id : upstreamCause;
    const undecided = planned.action === 'maybe' || planned.action === 'wait';
    if (cause !== undefined || undecided) causes.set(id, cause ?? id);
  }

  const removed = before.order.file.filter((id) => !actions.has(id));
  const isShown = (id: string): boolean =>
    !after.order.items.get(id)?.length || actions.get(id)?.action !== 'skip';
  return [...after.order.file, ...removed].filter(isShown).map((id) => {
    const planned = actions.get(id) ?? REMOVED;
    const attempt = attemptOf(taskOf(after, id));
    const acceptedAgentWork = !!attempt?.agent && attempt.phase.kind === 'accepted';
    const givenUp = ['run', 'maybe', 'remove'].includes(planned.action) && !planned.keptWork;
    return {
      id,
      ...planned,
      discardsAgentWork: acceptedAgentWork && givenUp,
      ...placeOf(taskOf(after, id), planned),
    };
  });
}

function placeOf(
  { spec }: Task,
  { action }: PlannedAction,
): Pick<TaskForecast, 'runsOn' | 'image'> {
  const starts = BY_COST.includes(action) && startsPrograms(spec.forEach?.template.spec ?? spec);
  return starts && spec.runsOn ? { runsOn: spec.runsOn.kind, image: spec.runsOn.image } : {};
}

function plannerFor({ spec, skipped }: Task): typeof actionFor {
  if (skipped) return actionFor;
  return spec.forEach ? actionOfList : spec.candidates.length > 0 ? actionAmong : actionFor;
}

function actionOfList(
  run: Run,
  { spec, listing }: Task,
  upstreamCause: string | undefined,
): PlannedAction {
  const isKnown = spec.forEach?.source.kind === 'list' || assess(run, spec.id).need === 'nothing';
  if (isKnown) return { action: 'skip', why: 'its list is empty' };
  return listing && upstreamCause !== undefined
    ? { action: 'maybe', why: `only if the result of ${upstreamCause} changes its list` }
    : { action: 'run', why: 'its list is read from its baseline' };
}

const BY_COST: PlannedAction['action'][] = ['run', 'continue', 'maybe', 'verify'];

/** The dearest thing that happens to the winner, or else to any of the task's candidates. */
function actionAmong(run: Run, task: Task, upstreamCause: string | undefined): PlannedAction {
  const winner = winnerOf(run, task);
  const ofWinner = winner && actionFor(run, winner, upstreamCause);
  if (ofWinner) return ofWinner;
  const all = candidatesOf(run, task);
  const goingOn = all.filter((it) => !(it.aside?.failure ?? hasEnded(it)));
  const actions = goingOn.map((it) => ({ it, ...actionFor(run, it, upstreamCause) }));
  const dearest = BY_COST.map((cost) => actions.filter(({ action }) => action === cost));
  const [first, ...alike] = dearest.find(({ length }) => length > 0) ?? [];
  if (!first) {
    return typeof task.spec.choose === 'object' && selectionOf(run, task)?.kind !== 'ask'
      ? { action: 'continue', why: 'its candidates are compared' }
      : { action: 'wait', why: 'it waits for a choice' };
  }
  const { it, ...planned } = first;
  const numbers = [it, ...alike.map((each) => each.it)].map(
    ({ spec }) => spec.candidateOf?.number ?? 0,
  );
  return { ...planned, why: `${planned.why} (candidate ${listed(numbers)} of ${all.length})` };
}

function actionFor(run: Run, task: Task, upstreamCause: string | undefined): PlannedAction {
  const { progress, inputs, baseline } = assess(run, task.spec.id);
  const isAgent = workerOf(task.spec) !== null;
  if (task.skipped) {
    const why = task.spec.work.kind === 'none' ? 'the results are not joined' : 'it was skipped';
    return { action: 'skip', why };
  }
  if (task.restoring !== null) return { action: 'verify', why: 'a snapshot is being restored' };
  if (progress === 'not-started') return { action: 'run', why: 'it has not run yet' };
  if (progress === 'work-changed') {
    return { action: 'run', why: `its ${isAgent ? 'prompt' : 'command'} changed` };
  }
  if (progress === 'abandoned') return { action: 'run', why: 'it starts again from its baseline' };
  if (upstreamCause !== undefined) {
    return onNewBaseline(task, 'maybe', `only if the result of ${upstreamCause} changes`);
  }
  if (progress === 'baseline-changed')
    return onNewBaseline(task, 'run', 'what it inherits changed');
  if ((inputs && !baseline) || run.settings.after?.result === null)
    return onNewBaseline(task, 'maybe', 'only if what it inherits changed');
  if (runningStepOf(task) && progress !== 'accepted' && progress !== 'accepted-outdated') {
    return { action: 'continue', why: 'it is running' };
  }
  switch (progress) {
    case 'working':
      return attemptOf(task)?.update?.sent === false
        ? { action: 'continue', why: 'its work is kept, and updated', keptWork: 'update' }
        : { action: 'continue', why: 'its session resumes' };
    case 'finished':
    case 'captured':
      return { action: 'verify', why: 'its work is done but not verified' };
    case 'rejected':
      return { action: isAgent ? 'continue' : 'verify', why: 'it did not pass' };
    case 'review-outdated':
    case 'accepted-outdated':
      return { action: 'verify', why: 'its check or outputs changed' };
    case 'review':
      return { action: 'wait', why: 'it waits for a decision' };
    case 'accepted':
      return { action: 'keep', why: 'its result is up to date' };
  }
}

function onNewBaseline(task: Task, action: 'run' | 'maybe', why: string): PlannedAction {
  if (policyOf(task) === 'redo') return { action, why };
  return canBeKept(task)
    ? { action, why: `${why}; its work is kept, and checked again`, keptWork: 'keep' }
    : { action, why: `${why}; its work is kept, and updated`, keptWork: 'update' };
}

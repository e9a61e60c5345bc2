import type { Rev } from '../common/revisions';
import type { RunStatus, TaskLanding, TaskStatus } from '../protocol/status';
import { upstreamOf } from '../workflow/graph';
import { isLive } from './activity';
import { assess } from './assess';
import type { RunEvent } from './events';
import {
  activeTasksOf,
  attemptOf,
  finalTaskOf,
  resultOf,
  specsOf,
  taskOf,
  type LandedTasks,
  type Run,
} from './model';
import { withoutActions } from './status';

// Which of a run's tasks have landed, while the run itself is open.

/** What git says of a run's base branch. */
export interface InBaseBranch {
  /** The run's commits whose changes it has, each with a commit there that has them. */
  holders: ReadonlyMap<string, string>;
  /** The landings on it that a person has reset away. */
  reset: readonly LandedTasks[];
}

export const NOTHING_IN_BASE_BRANCH: InBaseBranch = { holders: new Map(), reset: [] };

/** The run's landings of tasks, but for those that a person has reset away. */
export function standingLandings(
  { taskLandings }: Run,
  reset: readonly LandedTasks[],
): readonly LandedTasks[] {
  // The same list where it can be, since its summary is cached.
  return reset.length > 0 ? taskLandings.filter((it) => !reset.includes(it)) : taskLandings;
}

/** The result that a task passes downstream as its own. */
export function acceptedResultOf(run: Run, id: string): Rev | null {
  const task = run.tasks.get(id);
  return task && !task.skipped && assess(run, id).provides ? resultOf(task) : null;
}

/** Those of these tasks and of their upstream, dependencies first. */
export function resultsWithUpstream(run: Run, ids: string[]): LandedTasks['results'] {
  const wanted = new Set([...ids, ...upstreamOf(specsOf(run), ids)]);
  return run.order.dependenciesFirst.flatMap((task) => {
    const result = wanted.has(task) && acceptedResultOf(run, task);
    return result ? { task, commit: result.commit, tree: result.tree } : [];
  });
}

/** Whether its result differs from its baseline. */
export function hasChanges(run: Run, id: string): boolean {
  const attempt = attemptOf(taskOf(run, id));
  return attempt?.phase.result?.tree !== attempt?.baselineTree;
}

/**
 * The status with what has landed: by `land`, or because the base branch has these commits.
 * A task that has not changed since the last call is the same object.
 */
export function withLandings(
  run: Run,
  status: RunStatus,
  { holders, reset }: InBaseBranch,
): RunStatus {
  if (run.taskLandings.length + holders.size === 0) return status;
  const { landings } = summaryOf(run.taskLandings);
  const { trees } = summaryOf(standingLandings(run, reset));
  const { state, integration } = status;
  const isAtRest = state !== 'running' && !run.closed && !activeTasksOf(run).some(isLive);
  const isMerged = isAtRest && integration.commit !== null && holders.has(integration.commit);
  // By tree, since a result is committed again whenever its baseline is.
  const hasLanded = ({ id, commit }: TaskStatus): boolean =>
    isMerged ||
    (commit !== null && holders.has(commit)) ||
    (trees.has(id) && trees.get(id) === resultOf(taskOf(run, id))?.tree);
  const show = (task: TaskStatus): TaskStatus =>
    task.state === 'accepted' && hasLanded(task) ? asLanded(task) : task;

  const tasks = status.tasks.map(show);
  const shown = { ...status, tasks, ...(landings.length > 0 && { taskLandings: landings }) };
  const isEachLanded = isAtRest && !run.settings.integration && nothingIsLeft(run, tasks);
  if (!isMerged && !isEachLanded) return shown;
  return withoutActions({ ...shown, integration: show(integration), state: 'landed' });
}

/**
 * Writes down the results that reached the base branch without `land`, before a command can replace
 * them. Only their difference must land later. What status shows does not depend on it.
 */
export function noticeLandings(run: Run, { holders, reset }: InBaseBranch): RunEvent[] {
  if (holders.size === 0) return [];
  const standing = standingLandings(run, reset);
  const known = new Set(standing.flatMap(({ results }) => results.map((it) => it.commit)));
  const events: RunEvent[] = [];
  const notice = (result: LandedTasks['results'][number], holding: string): void => {
    const heldBy = holders.get(holding);
    if (!heldBy || known.has(result.commit)) return;
    known.add(result.commit);
    const landed = { landing: null, source: result.commit, results: [result], heldBy };
    events.push({ type: 'tasks-landed', landed });
  };
  // What was published is no newer than the present results, so it comes first.
  for (const task of run.tasks.values()) {
    for (const { result, results } of task.publications) {
      if (holders.has(result)) for (const each of results) notice(each, result);
    }
  }
  const whole = resultOf(finalTaskOf(run))?.commit;
  if (whole && holders.has(whole)) return events;
  for (const task of run.order.dependenciesFirst) {
    const result = taskOf(run, task).spec.work.kind === 'none' ? null : acceptedResultOf(run, task);
    if (result) notice({ task, commit: result.commit, tree: result.tree }, result.commit);
  }
  return events;
}

function nothingIsLeft(run: Run, tasks: TaskStatus[]): boolean {
  const isOver = ({ id, state, landed }: TaskStatus): boolean =>
    landed || state === 'skipped' || (state === 'accepted' && !hasChanges(run, id));
  return tasks.every(isOver) && tasks.some(({ landed }) => landed);
}

const landedStatuses = new WeakMap<TaskStatus, TaskStatus>();

function asLanded(task: TaskStatus): TaskStatus {
  const landed = landedStatuses.get(task) ?? { ...task, landed: true };
  landedStatuses.set(task, landed);
  return landed;
}

interface Summary {
  landings: TaskLanding[];
  /** Of each task's result that landed last. */
  trees: Map<string, string>;
}

const summaries = new WeakMap<Run['taskLandings'], Summary>();

function summaryOf(taskLandings: Run['taskLandings']): Summary {
  const known = summaries.get(taskLandings);
  if (known) return known;
  const summary: Summary = { landings: [], trees: new Map() };
  for (const { landing, results } of taskLandings) {
    if (landing) summary.landings.push(landing);
    for (const { task, tree } of results) {
      if (landing) summary.trees.set(task, tree);
      else if (summary.trees.get(task) !== tree) summary.trees.delete(task);
    }
  }
  summaries.set(taskLandings, summary);
  return summary;
}

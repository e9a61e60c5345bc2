import { isDeepStrictEqual } from 'node:util';
import { totalUsage, usageOf } from '../common/usage';
import { startsPrograms, workerOf } from '../plan/spec';
import {
  isFinished,
  type CheckStatus,
  type RunState,
  type RunStatus,
  type TaskAction,
  type TaskStateView,
  type TaskStatus,
} from '../protocol/status';
import { activityOf, isLive, runningStepOf } from './activity';
import { assess, assessmentLogOf, isPlanned, ownStateOf, resolutionsOf } from './assess';
import { positionsIn } from './assessment-cache';
import type { Verdict } from './attempt';
import { isRunBudgetSpent } from './budget';
import {
  stateOfLoser,
  statusWithCandidates,
  withAllSnapshots,
  type ExplainedState,
} from './candidate-status';
import { emptyListMessage, isShownByItsItems, shownDependenciesOf } from './items';
import {
  activeTasksOf,
  attemptOf,
  conflictOf,
  finalTaskOf,
  isSelected,
  publicationOf,
  publicTaskOf,
  sessionsOf,
  taskOf,
  type Run,
  type Task,
} from './model';
import { runIdOf } from '../plan/names';
import { blockerOf, nextStep, type SchedulerInput } from './schedule';
import { concernWith, overrideOf } from './verdicts';

/** The run as clients see it. A task that has not changed since the last call is the same object. */
export function statusOf(run: Run, input: SchedulerInput): RunStatus {
  const { workflow, runNumber, executionMode, startedAt } = run.header;
  const { inputs, after, budget } = run.settings;
  const each = taskStatusesOf(run, input);
  const hidden = new Set([...run.order.items.keys()].filter((id) => isShownByItsItems(run, id)));
  const all = hidden.size > 0 ? each.filter(({ id }) => !hidden.has(id)) : each;
  const [tasks, integration] = [all.slice(0, -1), all.at(-1)];
  if (!integration) throw new Error('The run has no plan.');
  const state = runStateOf(run, all);
  return {
    workflow,
    file: run.settings.file,
    runNumber,
    runId: runIdOf(run.header),
    state,
    ...(run.hold && !run.closed && !isFinished({ state }) && { hold: run.hold }),
    executionMode,
    base: run.base.commit || null,
    baseBranch: run.baseBranch,
    ...(run.landing && { landing: run.landing }),
    startedAt: new Date(startedAt).toISOString(),
    ...(inputs && { inputs: inputs.values }),
    ...(after && { after: after.workflow }),
    ...(budget && { budget }),
    usage: totalUsage([usageOf(each), usageOf(removedTasksOf(run).flatMap(sessionsOf))]),
    integration,
    tasks,
  };
}

/** The status of a run that is over, to which no command applies. */
export function withoutActions(status: RunStatus): RunStatus {
  const inert = (task: TaskStatus): TaskStatus => ({ ...task, actions: [] });
  return { ...status, tasks: status.tasks.map(inert), integration: inert(status.integration) };
}

/** Whether the task is between the start of its first process and the end of its last. */
export function hasTerminal(task: Task): boolean {
  const { spec } = task;
  switch (runningStepOf(task)) {
    case 'resolve':
      return spec.resolver !== null;
    case 'judge':
    case 'work':
    case 'interactive':
    case 'capture':
    case 'verify':
      return startsPrograms(spec);
    default:
      return false;
  }
}

function runStateOf(run: Run, tasks: readonly TaskStatus[]): RunState {
  if (run.closed) return run.closed;
  const has = (state: TaskStatus['state']): boolean => tasks.some((task) => task.state === state);
  // Skipped and removed tasks show nothing while their work is being put away.
  const active = activeTasksOf(run).map((task) => ownStateOf(run, task)?.state);
  const awaitsLimit = ({ reason, candidates }: TaskStatus): boolean =>
    reason === 'rate-limit' || !!candidates?.some(awaitsLimit);
  if (active.includes('running') || tasks.some(awaitsLimit)) return 'running';
  if (active.includes('needs-input') || has('needs-input') || has('review')) return 'needs-input';
  if (has('failed')) return 'failed';
  if (has('stopped')) return 'stopped';
  if (assess(run, finalTaskOf(run).spec.id).need === 'nothing') return 'done';
  const isHeldUp = tasks.some(({ reason }) => reason === 'budget' || reason === 'after');
  return run.hold ?? (isHeldUp ? 'paused' : 'partial');
}

function stateOf(run: Run, task: Task, input: SchedulerInput): ExplainedState {
  const [activity, own] = [activityOf(task), ownStateOf(run, task)];
  const { skipped } = publicTaskOf(run, task);
  if (skipped && activity.kind !== 'failed') return { state: 'skipped', reason: null };
  if (task.aside && activity.kind !== 'failed') return stateOfLoser(task);
  if (activity.kind === 'idle' || !own) return idleStateOf(run, task, own, input);
  switch (activity.kind) {
    case 'running':
      return { ...own, message: activity.attention?.message ?? activity.note ?? undefined };
    case 'rate-limited': {
      const { message, resumeAt } = activity;
      if (run.hold) return { state: 'waiting', reason: 'paused', message };
      return { ...own, message, resumeAt };
    }
    case 'failed':
      return { ...own, message: activity.message };
    case 'stopped':
      return own;
  }
}

function idleStateOf(
  run: Run,
  task: Task,
  own: TaskStateView | null,
  input: SchedulerInput,
): ExplainedState {
  const { id } = task.spec;
  const { need, current } = assess(run, id);
  if (need === 'decision' && own) {
    const concern = current?.phase.result && concernWith(current, current.phase.result.tree);
    return { ...own, message: concern?.message };
  }
  if (need === 'nothing' && task.spec.forEach) {
    return { state: 'skipped', reason: null, message: emptyListMessage(task) };
  }
  if (need === 'nothing') {
    const override = current && overrideOf(current);
    const message = override ? `A check was overridden. ${override.detail}` : undefined;
    return { state: 'accepted', reason: null, message };
  }
  const step = nextStep(run, task);
  if (step) return { state: 'waiting', ...(blockerOf(run, task, step, input) ?? NO_SLOT) };

  const { after } = run.settings;
  if (after?.result === null && shownDependenciesOf(run, task).length === 0) {
    return {
      state: 'waiting',
      reason: 'after',
      message: `It starts when ${after.workflow} is done.`,
    };
  }
  const conflict = need === 'resolution' ? conflictOf(run, task) : undefined;
  if (conflict?.handedOver && !conflict.abandoned) {
    return { state: 'needs-input', reason: 'conflict', message: conflict.handedOver };
  }
  return {
    state: 'waiting',
    reason: isSelected(run, id) ? 'upstream' : 'not-selected',
    message: conflict && `A conflict in its baseline is being resolved in ${conflict.owner}.`,
  };
}

const NO_SLOT = { reason: 'slot' } as const;

/** The commands that apply to a task. `decide` takes no other. */
function actionsOf(run: Run, task: Task, { state, reason }: TaskStateView): TaskAction[] {
  if (run.closed || (task.spec.candidateOf && publicTaskOf(run, task).skipped)) return [];
  const { work, id } = task.spec;
  const hasWork = work.kind !== 'none';
  const restorable = hasWork && task.snapshots.some(({ baselineTree }) => baselineTree);
  if (task.skipped && !hasWork) return [];
  if (task.skipped) return restorable ? ['redo', 'restore'] : ['redo'];
  const { current } = assess(run, id);
  const [activity, step] = [activityOf(task), runningStepOf(task)];
  const atAgent = activity.kind === 'running' && activity.stage === 'agent';
  const isAsked = step === 'judge' || (step === 'verify' && current?.sessions.at(-1)?.end === null);
  const inSession =
    step === 'resolve' || isAsked || (atAgent && (step === 'work' || step === 'interactive'));
  const isRejected = state === 'failed' && current?.phase.kind === 'rejected';
  const hasMetConflict = !!conflictOf(run, task) || resolutionsOf(run, task).length > 0;
  const applies: Partial<Record<TaskAction, boolean>> = {
    accept: state === 'review' || isRejected || step === 'interactive',
    finish: inSession || reason === 'conflict',
    revise: workerOf(task.spec) !== null && current !== null,
    stop: isLive(task) && !task.aside,
    redo: attemptOf(task) !== null || activity.kind !== 'idle' || hasMetConflict,
    skip: hasWork && state !== 'skipped',
    restore: restorable,
  };
  return (Object.keys(applies) as TaskAction[]).filter((action) => applies[action]);
}

function taskStatusOf(run: Run, task: Task, explained: ExplainedState): TaskStatus {
  const { spec, timeline } = task;
  const { message, resumeAt, ...state } = explained;
  const [attempt, conflict] = [attemptOf(task), conflictOf(run, task)];
  const isShown = state.state !== 'waiting' && attempt?.phase.kind !== 'abandoned';
  const inGit = {
    baseline: assess(run, spec.id).baseline?.commit ?? null,
    commit: isShown ? (attempt?.phase.result?.commit ?? null) : null,
    worktree: conflict?.workspace ?? attempt?.workspace?.ref ?? null,
  };
  const sessions = [...task.merge.sessions, ...(attempt?.sessions ?? [])].filter(
    ({ question }) => question === null,
  );
  const span = timeline.spans.at(-1);
  return {
    id: spec.id,
    title: spec.title,
    ...state,
    message: message ?? null,
    ...(state.state === 'accepted' && attempt && overrideOf(attempt) && { overridden: true }),
    landed: run.closed === 'landed' && state.state === 'accepted',
    resumeAt: resumeAt === undefined ? null : new Date(resumeAt).toISOString(),
    dependencies: shownDependenciesOf(run, task),
    ...(spec.itemOf && { itemOf: spec.itemOf.task, item: spec.itemOf.item }),
    agent: spec.work.kind === 'agent' ? (attempt?.agent ?? spec.work.agent).agent : null,
    runsOn: spec.runsOn?.kind ?? 'local',
    ...(spec.work.kind === 'agent' && { onUpstreamChange: spec.onUpstreamChange }),
    actions: actionsOf(run, task, state),
    live: hasTerminal(task),
    branch: spec.branch,
    ...(spec.branch === null && !conflict
      ? { baseline: null, commit: null, worktree: null }
      : inGit),
    resultId: conflict?.key ?? inGit.commit,
    conflicts: conflict?.files ?? [],
    resolvedConflicts: [...new Set(resolutionsOf(run, task).flatMap(({ files }) => files))],
    snapshots: task.snapshots.map(({ ref }) => ref),
    ...publishedOf(task, inGit.commit),
    warnings: [...task.merge.warnings, ...(attempt?.warnings ?? [])],
    revisions: revisionsOf(task),
    lastMessage: sessions.findLast(({ lastMessage }) => lastMessage !== null)?.lastMessage ?? null,
    checkOutput: attempt?.checkOutput ?? null,
    checks: (isShown && attempt?.verdicts.flatMap(checkStatusOf)) || [],
    doing: null,
    changedFiles: null,
    forecast: [],
    usage: usageOf(sessionsOf(task)),
    ...(spec.budget && { budget: spec.budget }),
    workedMs: timeline.workedMs,
    workingSince: span?.state === 'running' && span.to === null ? span.from : null,
  };
}

export function checkStatusOf({ gate, outcome, findings }: Verdict): CheckStatus[] {
  if (outcome === 'imported') return [];
  const said = { outcome, findings: findings ?? null };
  switch (gate.kind) {
    case 'outputs':
      return [{ kind: gate.kind, name: gate.paths.join(', '), ...said }];
    case 'command':
      return [{ kind: gate.kind, name: gate.command, ...said }];
    case 'agent':
      return [{ kind: gate.kind, name: gate.agent.agent, ...said }];
    default:
      return [];
  }
}

function publishedOf(task: Task, shown: string | null): Pick<TaskStatus, 'published'> {
  const publication = publicationOf(task);
  if (!publication) return {};
  const { branch, commit, result, remote, pullRequest } = publication;
  return { published: { branch, commit, current: result === shown, remote, pullRequest } };
}

function revisionsOf(task: Task): string[] {
  const attempt = attemptOf(task);
  if (attempt && attempt.phase.kind !== 'abandoned') return [...attempt.revisions];
  return task.note === null ? [] : [task.note];
}

function removedTasksOf(run: Run): Task[] {
  if (run.tasks.size === run.order.candidatesFirst.length) return [];
  return [...run.tasks.values()].filter(({ spec }) => !isPlanned(run, spec.id));
}

/** The statuses of a run's tasks, for as long as its plan lasts. */
interface StatusList {
  statuses: TaskStatus[];
  positions: ReadonlyMap<string, number>;
  /** How much of the assessment log it has seen. */
  seen: number;
  context: unknown;
}

const lists = new WeakMap<readonly string[], StatusList>();

/** In file order. The next call changes the list. */
function taskStatusesOf(run: Run, input: SchedulerInput): readonly TaskStatus[] {
  const [log, { file }] = [assessmentLogOf(run), run.order];
  // While the run is calm, only a task's own record and assessment can change its status.
  const isCalm =
    !run.hold &&
    !run.closed &&
    run.conflicts.size === 0 &&
    input.limits.size === 0 &&
    !isRunBudgetSpent(run);
  const context = isCalm ? run.selection : Symbol('not calm');
  const last = lists.get(log);
  const { statuses, positions } = last ?? { statuses: [], positions: positionsIn(file) };
  for (const id of last?.context === context ? log.slice(last.seen) : file) {
    const position = positions.get(id);
    if (position !== undefined)
      statuses[position] = wholeStatus(run, id, input, statuses[position]);
  }
  lists.set(log, { statuses, positions, seen: log.length, context });
  return statuses;
}

/** With its candidates. It is `before` if nothing has changed. */
function wholeStatus(run: Run, id: string, input: SchedulerInput, before?: TaskStatus): TaskStatus {
  const task = taskOf(run, id);
  const hasCandidates = task.spec.candidates.length > 0;
  if (!hasCandidates && !run.order.formerCandidates.has(id)) return cachedStatus(run, task, input);
  const own = hasCandidates
    ? statusWithCandidates(run, task, (each) => cachedStatus(run, each, input))
    : cachedStatus(run, task, input);
  const status = withAllSnapshots(run, task, own);
  return before && isDeepStrictEqual(status, before) ? before : status;
}

/** `sources` is all that a status was made from, besides the task's record. */
const cache = new WeakMap<Task, { status: TaskStatus; sources: unknown[] }>();

function cachedStatus(run: Run, task: Task, input: SchedulerInput): TaskStatus {
  const explained = stateOf(run, task, input);
  const { state, reason, message, resumeAt } = explained;
  const baseline = assess(run, task.spec.id).baseline?.commit;
  const sources = [
    state,
    reason,
    message,
    resumeAt,
    baseline,
    conflictOf(run, task),
    run.closed,
    shownDependenciesOf(run, task),
  ];
  const last = cache.get(task);
  if (last?.sources.every((source, i) => source === sources[i])) return last.status;
  const status = taskStatusOf(run, task, explained);
  cache.set(task, { status, sources });
  return status;
}

import { addUsage, NO_USAGE } from '../common/usage';
import type { RunState, RunStatus, TaskStatus } from '../protocol/status';
import { INTEGRATION } from '../workflow/model';
import { actionsFor } from './decisions';
import { outlookOf, type Outlook } from './outlook';
import { conflictOf, taskOf, usesCommits, type Run, type TaskRecord } from './run';
import type { World } from './schedule';
import { standingOf, type Standing } from './standing';

/** The run as clients see it. A task that has not changed since the last call is the same object. */
export function statusOf(run: Run, world: World): RunStatus {
  const { workflow, runNumber, executionMode, base, startedAt } = run.origin;
  const circumstances = circumstancesOf(run, world);
  const report = (id: string): TaskStatus => cachedStatus(run, id, world, circumstances);
  const tasks = run.graph.fileOrder.filter((id) => id !== INTEGRATION).map(report);
  const integration = report(INTEGRATION);
  let usage = NO_USAGE;
  for (const task of run.tasks.values()) {
    if (task.usage !== NO_USAGE) usage = addUsage(usage, task.usage);
  }
  return {
    workflow,
    file: run.settings.file,
    runNumber,
    state: stateOf(run, [...tasks, integration]),
    executionMode,
    base: usesCommits(run) ? base.commit : null,
    baseBranch: base.branch,
    startedAt: new Date(startedAt).toISOString(),
    usage,
    integration,
    tasks,
  };
}

function stateOf(run: Run, tasks: TaskStatus[]): RunState {
  if (run.landed) return 'landed';
  const has = (state: TaskStatus['state']): boolean => tasks.some((task) => task.state === state);
  // Skipped and removed tasks show nothing while their work is being put away.
  const busy = [...run.tasks.values()].some(
    ({ activity }) => activity.kind === 'busy' && !activity.attention,
  );
  if (busy || tasks.some(({ reason }) => reason === 'rate-limit')) return 'running';
  if (has('needs-input') || has('review')) return 'needs-input';
  if (has('failed')) return 'failed';
  if (has('stopped')) return 'stopped';
  if (outlookOf(run, INTEGRATION).need === 'nothing') return 'done';
  return run.hold ?? 'partial';
}

interface Reported {
  status: TaskStatus;
  outlook: Outlook;
  circumstances: unknown;
  /** All that the status was made from, besides the task's record. */
  inputs: unknown[];
}

const reported = new WeakMap<TaskRecord, Reported>();

/** The same for as long as nothing but a task's own record and outlook can change its status. */
function circumstancesOf(run: Run, world: World): unknown {
  const isCalm = !run.hold && !run.landed && run.conflicts.size === 0 && world.limits.size === 0;
  return isCalm ? run.selection : Symbol('unsettled');
}

function cachedStatus(run: Run, id: string, world: World, circumstances: unknown): TaskStatus {
  const [task, outlook] = [taskOf(run, id), outlookOf(run, id)];
  const last = reported.get(task);
  if (last?.outlook === outlook && last.circumstances === circumstances) return last.status;

  const standing = standingOf(run, task, world);
  const inputs = [
    standing.state,
    standing.reason,
    standing.message,
    standing.resumeAt,
    outlook.baseline?.commit,
    conflictOf(run, task),
    run.landed,
  ];
  const unchanged = last?.inputs.every((input, i) => input === inputs[i]);
  const status = last && unchanged ? last.status : taskStatus(run, task, standing);
  reported.set(task, { status, outlook, circumstances, inputs });
  return status;
}

function taskStatus(run: Run, task: TaskRecord, standing: Standing): TaskStatus {
  const { plan, attempt, activity } = task;
  const { message, resumeAt, ...state } = standing;
  const conflict = conflictOf(run, task);
  const result = attempt && !attempt.abandoned ? attempt.progress.result : null;
  const showsResult = usesCommits(run) && state.state !== 'waiting';
  const baseline = outlookOf(run, plan.id).baseline;
  const span = task.spans.at(-1);
  return {
    id: plan.id,
    title: plan.title,
    ...state,
    message: message ?? null,
    resumeAt: resumeAt === undefined ? null : new Date(resumeAt).toISOString(),
    dependencies: plan.dependencies,
    agent: plan.work.kind === 'agent' ? (attempt?.choice ?? plan.work.choice).agent : null,
    actions: actionsFor(run, task, state),
    live: activity.kind === 'busy' && hasTerminal(task),
    branch: plan.branch,
    baseline: usesCommits(run) ? (baseline?.commit ?? null) : null,
    commit: showsResult ? (result?.commit ?? null) : null,
    worktree: conflict?.worktree ?? task.worktree,
    conflicts: conflict?.files ?? [],
    snapshots: task.snapshots.map(({ ref }) => ref),
    lastMessage: task.lastMessage,
    checkOutput: task.checkOutput,
    usage: task.usage,
    workedMs: task.workedMs,
    workingSince: span?.state === 'running' && span.to === null ? span.from : null,
  };
}

/** Whether the task is between the start of its first process and the end of its last. */
export function hasTerminal({ activity, plan }: TaskRecord): boolean {
  if (activity.kind !== 'busy') return false;
  switch (activity.step) {
    case 'join':
    case 'recommit':
    case 'discard':
      return false;
    case 'resolve':
      return plan.resolver !== null;
    default:
      return plan.work.kind !== 'merge' || plan.check.length > 0;
  }
}

/** Commands act on the current run, so none applies to an earlier one. */
export function superseded(status: RunStatus): RunStatus {
  const inert = (task: TaskStatus): TaskStatus => ({ ...task, actions: [] });
  const { tasks, integration } = status;
  return { ...status, superseded: true, tasks: tasks.map(inert), integration: inert(integration) };
}

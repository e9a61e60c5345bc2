import { addUsage, NO_USAGE } from '../common/usage';
import { chainLengths, topologicalOrder, upstreamOf } from '../workflow/graph';
import { IDLE, type RunEvent } from './events';
import type { TaskPlan } from './plan';
import { copyRun, plansOf, taskOf, type Run, type TaskRecord } from './run';
import { withSpans } from './timeline';

type TaskEvent = Extract<RunEvent, { task: string }>;

/** Applies one event that happened at the time `at`. */
export function evolve(run: Run, event: RunEvent, at: number): void {
  run.revision++;
  if ('task' in event) {
    update(run, evolveTask(taskOf(run, event.task), event), at);
    return;
  }
  switch (event.type) {
    case 'planned':
      run.settings = event.settings;
      for (const plan of event.changed) {
        run.tasks.set(plan.id, { ...(run.tasks.get(plan.id) ?? newTask(plan)), plan });
      }
      arrange(run, event.order);
      select(run, run.targets);
      break;
    case 'selected':
      select(run, event.targets);
      break;
    case 'held':
      run.hold = event.hold;
      break;
    case 'merged':
      run.merges.set(event.key, event.merge);
      break;
    case 'conflict-changed':
      run.conflicts.set(event.conflict.key, event.conflict);
      update(run, taskOf(run, event.conflict.owner), at);
      break;
    case 'conflict-closed': {
      const owner = run.conflicts.get(event.key)?.owner;
      run.conflicts.delete(event.key);
      if (event.resolvedTree !== null) run.resolvedTrees.set(event.key, event.resolvedTree);
      if (owner !== undefined) update(run, taskOf(run, owner), at);
      break;
    }
    case 'integration-extended':
      run.extras = [...run.extras, event.extra];
      break;
    case 'landed':
      run.landed = true;
      break;
  }
}

/** The run as it would be after these events. */
export function suppose(run: Run, events: readonly RunEvent[]): Run {
  const copy = copyRun(run);
  for (const event of events) evolve(copy, event, run.origin.startedAt);
  return copy;
}

function evolveTask(task: TaskRecord, event: TaskEvent): TaskRecord {
  switch (event.type) {
    case 'activity-changed':
      return { ...task, activity: event.activity };
    case 'attempt-changed': {
      const { progress } = event.attempt;
      const collected =
        progress.at === 'produced' || progress.result?.tree !== task.attempt?.progress.result?.tree;
      return {
        ...task,
        attempt: event.attempt,
        lastSnapshot: collected ? null : task.lastSnapshot,
      };
    }
    case 'attempt-discarded':
      return { ...task, ...NO_ATTEMPT };
    case 'skip-changed':
      return { ...task, skipped: event.skipped };
    case 'restoring-changed':
      return { ...task, restoring: event.snapshot };
    case 'joined':
      return { ...task, join: event.join };
    case 'worktree-changed':
      return {
        ...task,
        worktree: event.worktree,
        lastWorktree: event.worktree ?? task.lastWorktree,
      };
    case 'branch-moved':
      return { ...task, branchTip: { branch: event.branch, commit: event.commit } };
    case 'snapshot-saved':
      return {
        ...task,
        snapshots: [
          ...task.snapshots.filter(({ ref }) => ref !== event.ref),
          { ref: event.ref, inherited: task.attempt?.inherited ?? null },
        ],
        lastSnapshot: event.ofWorktree ? event.ref : task.lastSnapshot,
      };
    case 'session-opened':
      return { ...task, session: event.session, sessionCwd: event.cwd };
    case 'session-progressed':
      return {
        ...task,
        lastMessage: event.lastMessage ?? task.lastMessage,
        usage: addUsage(task.usage, event.usage),
      };
    case 'session-ended':
      return { ...task, limits: event.limited ? task.limits + 1 : 0 };
    case 'checked':
      return { ...task, checkOutput: event.output };
  }
}

const NO_ATTEMPT = {
  attempt: null,
  worktree: null,
  lastWorktree: null,
  lastSnapshot: null,
  session: null,
  sessionCwd: null,
  limits: 0,
  lastMessage: null,
  checkOutput: null,
  workedMs: 0,
} satisfies Partial<TaskRecord>;

function newTask(plan: TaskPlan): TaskRecord {
  return {
    ...NO_ATTEMPT,
    plan,
    activity: IDLE,
    skipped: false,
    join: null,
    branchTip: null,
    snapshots: [],
    restoring: null,
    usage: NO_USAGE,
    spans: [],
  };
}

function update(run: Run, task: TaskRecord, at: number): void {
  run.tasks.set(task.plan.id, withSpans(run, task, at));
}

function arrange(run: Run, fileOrder: string[]): void {
  const plans = fileOrder.map((id) => taskOf(run, id).plan);
  const chains = chainLengths(plans);
  run.graph = {
    fileOrder,
    dependencyOrder: topologicalOrder(plans).map(({ id }) => id),
    startOrder: fileOrder.toSorted((a, b) => (chains.get(b) ?? 0) - (chains.get(a) ?? 0)),
  };
}

function select(run: Run, targets: string[] | null): void {
  run.targets = targets;
  run.selection = targets && new Set([...targets, ...upstreamOf(plansOf(run), targets)]);
}

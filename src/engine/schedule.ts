import type { AgentName } from '../workflow/model';
import { activityChanged, attemptChanged, IDLE, type RunEvent } from './events';
import { outlookOf, outlooksOf, stands, type Outlook } from './outlook';
import type { Step, Rev } from './records';
import { conflictOf, isSelected, taskOf, type Run, type TaskRecord } from './run';

/** What the engine is told about everything outside the run. */
export interface World {
  now: number;
  /** When each rate-limited agent can work again, in any workflow. */
  limits: ReadonlyMap<AgentName, number>;
}

/** Why a task that has a next step does not take it. */
export type Obstacle =
  { reason: 'not-selected' | 'paused' } | { reason: 'rate-limit'; resumeAt: number };

/** The run's next events. Call it again after applying them, until there are none. */
export function advance(run: Run, world: World): RunEvent[] {
  if (run.landed) return [];
  const tidying = tidy(run, world);
  return tidying.length > 0 ? tidying : startReady(run, world);
}

/** The step that an idle task would take, if any. */
export function nextStep(run: Run, task: TaskRecord, { need }: Outlook): Step | null {
  switch (need) {
    case 'upstream':
    case 'decision':
    case 'nothing':
      return null;
    case 'resolution':
      return isUpForResolving(run, task) ? 'resolve' : null;
    case 'start':
      return task.plan.work.kind === 'merge' ? 'collect' : 'work';
    case 'restart':
      return 'discard';
    default:
      return need;
  }
}

export function obstacleTo(run: Run, task: TaskRecord, step: Step, world: World): Obstacle | null {
  if (isApproval(task, step)) return null;
  if (!isSelected(run, task.plan.id)) return { reason: 'not-selected' };
  if (run.hold) return { reason: 'paused' };
  const agent = agentFor(task, step);
  const resumeAt = agent && world.limits.get(agent);
  return resumeAt && resumeAt > world.now ? { reason: 'rate-limit', resumeAt } : null;
}

/** The events that set a task to work on a step. */
function begin(run: Run, task: TaskRecord, step: Step): RunEvent[] {
  const { id } = task.plan;
  const { need, baseline } = outlookOf(run, id);
  const started = busy(task, step);
  if (need === 'start' && baseline) return [firstAttempt(task, baseline), started];
  if (need === 'restart' && task.attempt) {
    return [attemptChanged(id, task.attempt, { abandoned: true }), started];
  }
  const conflict = step === 'resolve' && conflictOf(run, task);
  if (!conflict) return [started];
  return [{ type: 'conflict-changed', conflict: { ...conflict, owner: id } }, started];
}

export function busy(task: TaskRecord, step: Step): RunEvent {
  const own = ({ agent: 'agent', command: 'command', merge: 'merge' } as const)[
    task.plan.work.kind
  ];
  const stages = {
    join: 'merge',
    resolve: 'merge',
    recommit: 'merge',
    discard: 'setup',
    work: task.worktree === null ? 'setup' : own,
    converse: own,
    collect: own,
    verify: task.plan.check.length > 0 ? 'check' : own,
  } as const;
  return activityChanged(task.plan.id, {
    kind: 'busy',
    step,
    stage: stages[step],
    attention: null,
  });
}

/** Ends what no longer makes sense. This needs no slot, and goes on through a pause. */
function tidy(run: Run, world: World): RunEvent[] {
  const events: RunEvent[] = [];
  const owingDiscard = new Set<string>();
  for (const conflict of run.conflicts.values()) {
    if (conflict.abandoned) owingDiscard.add(conflict.owner);
    else if (!isAwaited(run, conflict.key)) {
      events.push({ type: 'conflict-changed', conflict: { ...conflict, abandoned: true } });
    }
  }
  for (const [id, task] of run.tasks) {
    const { activity } = task;
    if (activity.kind === 'idle') {
      if (task.attempt?.abandoned || owingDiscard.has(id)) events.push(busy(task, 'discard'));
    } else if (activity.kind === 'resting') {
      const over = activity.resumeAt <= world.now || !outlooksOf(run).has(id);
      if (over) events.push(activityChanged(id, IDLE));
    } else if (activity.kind === 'busy' && isObsolete(run, task, activity.step)) {
      events.push(activityChanged(id, IDLE));
    }
  }
  return events;
}

function isAwaited(run: Run, key: string): boolean {
  return run.graph.fileOrder.some((id) => conflictOf(run, taskOf(run, id))?.key === key);
}

/** Whether what the step was started on has changed since. */
function isObsolete(run: Run, task: TaskRecord, step: Step): boolean {
  if (step === 'discard') return false;
  const { need, inputs, baseline } = outlookOf(run, task.plan.id);
  if (step === 'join') return inputs === null;
  if (step === 'resolve') return need !== 'resolution' || !!conflictOf(run, task)?.abandoned;
  return !task.attempt || !baseline || !stands(task, task.attempt, baseline);
}

function startReady(run: Run, world: World): RunEvent[] {
  let slots = run.settings.maxConcurrency ?? Infinity;
  for (const { activity } of run.tasks.values()) if (activity.kind === 'busy') slots--;

  const events: RunEvent[] = [];
  for (const id of run.graph.startOrder) {
    const task = taskOf(run, id);
    if (task.activity.kind !== 'idle') continue;
    const step = nextStep(run, task, outlookOf(run, id));
    if (!step || obstacleTo(run, task, step, world)) continue;
    if (slots <= 0 && !isApproval(task, step)) continue;
    slots--;
    events.push(...begin(run, task, step));
    // Other tasks that wait for this conflict must first see that it is taken.
    if (step === 'resolve') break;
  }
  return events;
}

function isUpForResolving(run: Run, task: TaskRecord): boolean {
  const conflict = conflictOf(run, task);
  if (!conflict || conflict.abandoned || conflict.handedOver !== null) return false;
  const { activity } = taskOf(run, conflict.owner);
  return !(activity.kind === 'busy' && activity.step === 'resolve');
}

/** Taking a result that a person accepted starts nothing, so nothing holds it up. */
function isApproval({ attempt }: TaskRecord, step: Step): boolean {
  return step === 'collect' && attempt?.progress.at === 'finished' && attempt.progress.approved;
}

function agentFor({ plan, attempt, restoring }: TaskRecord, step: Step): AgentName | undefined {
  if (step === 'resolve') return plan.resolver?.agent;
  if (step !== 'work' || plan.work.kind !== 'agent' || restoring !== null) return undefined;
  return (attempt?.choice ?? plan.work.choice).agent;
}

function firstAttempt({ plan }: TaskRecord, baseline: Rev): RunEvent {
  return {
    type: 'attempt-changed',
    task: plan.id,
    attempt: {
      fingerprint: plan.fingerprint,
      inherited: baseline.tree,
      choice: plan.work.kind === 'agent' ? plan.work.choice : null,
      progress:
        plan.work.kind === 'merge'
          ? { at: 'finished', result: null, approved: false }
          : { at: 'unfinished', result: null, followUp: null },
      fixesLeft: plan.fixAttempts,
      abandoned: false,
    },
  };
}

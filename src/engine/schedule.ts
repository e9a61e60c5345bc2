import { programChecksOf, workerOf } from '../plan/spec';
import type { AgentName } from '../workflow/model';
import { activityOf, isCleanUp, runningStepOf, TASK_STEPS, type Step } from './activity';
import { assess, isPlanned, unsettledTasksOf } from './assess';
import { budgetObstacle, mustBeInterrupted } from './budget';
import { candidateBlockerOf, followChoice, selectionOf, setAside } from './candidates';
import { abandoned, activityEnded, onAttempt, phaseChanged, type RunEvent } from './events';
import {
  agentOf,
  activeTasksOf,
  attemptOf,
  candidatesOf,
  conflictOf,
  isSelected,
  taskOf,
  type Run,
  type Task,
} from './model';

/** What the engine is told about everything outside the run. */
export interface SchedulerInput {
  now: number;
  /** When each rate-limited agent can work again, in any workflow. */
  limits: ReadonlyMap<AgentName, number>;
}

/** Why a task that has a next step does not take it. */
type Blocker =
  | { reason: 'not-selected' | 'paused' | 'earlier-candidate' }
  | { reason: 'budget'; message: string }
  | { reason: 'rate-limit'; resumeAt: number };

/** The run's next events. Call it again after applying them, until there are none. */
export function schedule(run: Run, input: SchedulerInput): RunEvent[] {
  if (run.closed) return [];
  const cleanUp = endObsolete(run, input);
  if (cleanUp.length > 0) return cleanUp;
  const { choosing, formerCandidates } = run.order;
  const choices = [
    ...choosing.flatMap((id) => settleChoice(run, taskOf(run, id))),
    ...[...formerCandidates.values()].flat().flatMap((id) => retire(run, taskOf(run, id))),
  ];
  return choices.length > 0 ? choices : startReady(run, input);
}

/** The step that an idle task would take, if any. */
export function nextStep(run: Run, task: Task): Step | null {
  const { need } = assess(run, task.spec.id);
  switch (need) {
    case 'upstream':
    case 'decision':
    case 'nothing':
      return null;
    case 'resolution':
      return isUpForResolving(run, task) ? 'resolve' : null;
    case 'candidates':
      return selectionOf(run, task)?.kind === 'compare' ? 'judge' : null;
    case 'start':
      return task.spec.work.kind === 'none' ? 'capture' : 'work';
    case 'restart':
      return 'discard';
    default:
      return need;
  }
}

export function blockerOf(run: Run, task: Task, step: Step, input: SchedulerInput): Blocker | null {
  if (step === 'capture' && isBeingAccepted(task)) return null;
  if (!isSelected(run, task.spec.id)) return { reason: 'not-selected' };
  if (run.hold) return { reason: 'paused' };
  const reason = task.spec.candidateOf && candidateBlockerOf(run, task);
  if (reason) return { reason };
  const message = budgetObstacle(run, task, step);
  if (message !== null) return { reason: 'budget', message };
  const agent = agentFor(task, step);
  const resumeAt = agent && input.limits.get(agent);
  return resumeAt && resumeAt > input.now ? { reason: 'rate-limit', resumeAt } : null;
}

/** Taking a result that a person accepted starts nothing, so nothing holds it up. */
export function isBeingAccepted(task: Task): boolean {
  const phase = attemptOf(task)?.phase;
  return phase?.kind === 'capturing' && phase.why === 'accept';
}

/** Sets the task's merge, or else its latest attempt, to work on a step. */
export function stepStarted(task: Task, step: Step, attempt = task.attempts.length): RunEvent {
  const { spec } = task;
  const own = spec.work.kind === 'none' ? 'merge' : spec.work.kind;
  const working = workerOf(spec) ? 'agent' : own;
  const { workspace, update } = attemptOf(task) ?? {};
  // No agent runs for work that is kept.
  const closing = update && !workspace ? 'merge' : own;
  const stages = {
    merge: 'merge',
    resolve: 'merge',
    'abort-merge': 'setup',
    judge: 'judge',
    take: 'merge',
    list: 'setup',
    work: workspace ? working : 'setup',
    interactive: working,
    capture: closing,
    verify: programChecksOf(spec).length > 0 ? 'check' : closing,
    recommit: 'merge',
    carry: 'merge',
    discard: 'setup',
    'set-aside': 'setup',
  } as const;
  return {
    type: 'activity-changed',
    task: spec.id,
    attempt: TASK_STEPS.some((each) => each === step) ? null : attempt,
    activity: { kind: 'running', step, stage: stages[step], attention: null, note: null },
  };
}

/** Ends what no longer makes sense. This needs no slot, and goes on through a pause. */
function endObsolete(run: Run, { now }: SchedulerInput): RunEvent[] {
  const events: RunEvent[] = [];
  const withAbandonedMerge = new Set<string>();
  for (const { key, owner, abandoned } of run.conflicts.values()) {
    if (abandoned) withAbandonedMerge.add(owner);
    else if (!isAwaited(run, key)) events.push({ type: 'conflict-changed', key, abandoned: true });
  }
  for (const id of new Set([...run.active, ...withAbandonedMerge])) {
    const task = taskOf(run, id);
    const activity = activityOf(task);
    if (activity.kind === 'idle') {
      events.push(stepStarted(task, withAbandonedMerge.has(id) ? 'abort-merge' : 'discard'));
    } else if (activity.kind === 'rate-limited') {
      if (activity.resumeAt <= now || !isPlanned(run, id)) events.push(...activityEnded(task));
    } else if (
      activity.kind === 'running' &&
      (isObsolete(run, task, activity.step) || mustBeInterrupted(run, task))
    ) {
      events.push(...activityEnded(task));
    }
  }
  return events;
}

/** Choosing, and putting the losers away, starts no program. It needs no slot either. */
function settleChoice(run: Run, task: Task): RunEvent[] {
  const events = followChoice(run, task);
  if (events.length > 0) return events;
  const isDue = !run.active.has(task.spec.id) && assess(run, task.spec.id).need === 'take';
  return [
    ...candidatesOf(run, task).flatMap((candidate) => saveIfAside(run, candidate)),
    ...(isDue ? [stepStarted(task, 'take')] : []),
  ];
}

/** A candidate that is taken off its task's list is put away like a loser. */
function retire(run: Run, candidate: Task): RunEvent[] {
  return candidate.aside ? saveIfAside(run, candidate) : setAside(candidate);
}

function saveIfAside(run: Run, candidate: Task): RunEvent[] {
  const isDue = candidate.aside?.saved === false && !run.active.has(candidate.spec.id);
  return isDue && attemptOf(candidate) ? [stepStarted(candidate, 'set-aside')] : [];
}

function isAwaited(run: Run, key: string): boolean {
  return run.order.file.some((id) => conflictOf(run, taskOf(run, id))?.key === key);
}

/** Whether what the step was started on has changed since. */
function isObsolete(run: Run, task: Task, step: Step): boolean {
  if (isCleanUp(step)) return false;
  const { need, inputs, current } = assess(run, task.spec.id);
  if (step === 'merge') return inputs === null;
  if (step === 'carry' || step === 'take' || step === 'list') return need !== step;
  if (step === 'judge') return selectionOf(run, task)?.kind !== 'compare';
  if (step === 'resolve') return need !== 'resolution' || !!conflictOf(run, task)?.abandoned;
  return current === null;
}

function startReady(run: Run, input: SchedulerInput): RunEvent[] {
  const running = activeTasksOf(run).filter((task) => runningStepOf(task) !== null);
  let slots = (run.settings.maxConcurrency ?? Infinity) - running.length;

  const events: RunEvent[] = [];
  for (const id of unsettledTasksOf(run)) {
    if (slots <= 0) break;
    if (run.active.has(id)) continue;
    const task = taskOf(run, id);
    const step = nextStep(run, task);
    if (!step || blockerOf(run, task, step, input)) continue;
    slots--;
    events.push(...begin(run, task, step));
    // Other tasks that wait for this conflict must first see that it is taken.
    if (step === 'resolve') break;
  }
  return events;
}

function begin(run: Run, task: Task, step: Step): RunEvent[] {
  const { need, progress, baseline } = assess(run, task.spec.id);
  if (need === 'start' && baseline) return startAttempt(task, baseline.tree, step);
  const [attempt, started] = [attemptOf(task), stepStarted(task, step)];
  if (need === 'restart' && attempt) {
    const why = progress === 'baseline-changed' ? progress : undefined;
    return [...onAttempt(task, attempt, abandoned(attempt, why)), started];
  }
  const conflict = step === 'resolve' && conflictOf(run, task);
  if (!conflict) return [started];
  return [{ type: 'conflict-changed', key: conflict.key, owner: task.spec.id }, started];
}

function startAttempt(task: Task, baselineTree: string, step: Step): RunEvent[] {
  const { id, work, workKey, fixAttempts } = task.spec;
  const owner = { task: id, attempt: task.attempts.length + 1 };
  const agent = work.kind === 'agent' ? work.agent : null;
  const events: RunEvent[] = [
    { type: 'attempt-started', ...owner, workKey, baselineTree, agent },
    { type: 'fixes-changed', ...owner, fixesLeft: fixAttempts },
  ];
  if (work.kind === 'none') {
    events.push({ ...phaseChanged({ kind: 'capturing', result: null, why: 'work' }), ...owner });
  }
  if (task.note !== null) {
    const followUp = { kind: 'revision', text: task.note } as const;
    events.push(
      { ...phaseChanged({ kind: 'working', result: null, followUp }), ...owner },
      { type: 'note-changed', task: id, note: null },
    );
  }
  return [...events, stepStarted(task, step, owner.attempt)];
}

function isUpForResolving(run: Run, task: Task): boolean {
  // The task that a candidate works for has the same conflict.
  const conflict = task.spec.candidateOf ? undefined : conflictOf(run, task);
  if (!conflict || conflict.abandoned || conflict.handedOver !== null) return false;
  return runningStepOf(taskOf(run, conflict.owner)) !== 'resolve';
}

function agentFor(task: Task, step: Step): AgentName | undefined {
  const { resolver, choose } = task.spec;
  if (step === 'resolve') return resolver?.agent;
  if (step === 'judge' && typeof choose === 'object') return choose.agent.agent;
  const startsWorker = step === 'work' && task.restoring === null && workerOf(task.spec);
  return startsWorker ? agentOf(task)?.agent : undefined;
}

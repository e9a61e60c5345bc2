import { isDeepStrictEqual } from 'node:util';
import type { Rev } from '../common/revisions';
import { publicIdOf, type Plan } from '../plan/spec';
import { neededFor, withItemIds } from '../plan/templates';
import type { StopReason } from '../protocol/status';
import { downstreamOf } from '../workflow/graph';
import type { UpstreamPolicy } from '../workflow/model';
import { activityOf, hasEnded, IDLE, isCleanUp, isLive, runningStepOf } from './activity';
import { assess } from './assess';
import { unsentRevisionOf, type Attempt, type Phase } from './attempt';
import { choiceMade, hasHadItsTurn, noLongerAside } from './candidates';
import { overridePolicy } from './carry';
import {
  abandoned,
  activityEnded,
  onAttempt,
  phaseChanged,
  planChanges,
  restoringChanged,
  type AttemptChange,
  type RunEvent,
} from './events';
import { itemsDropped } from './items';
import {
  activeTasksOf,
  attemptOf,
  candidatesOf,
  conflictOf,
  finalTaskOf,
  isFix,
  isSelected,
  publicTaskOf,
  specsOf,
  taskOf,
  type Run,
  type Task,
} from './model';
import { reduce, simulate } from './reduce';
import { stepStarted } from './schedule';
import { hasCurrentVerdicts } from './verdicts';

// What follows from a person's commands. The scheduler then ends whatever they made obsolete.

export type Decision =
  | { kind: 'accept' | 'skip' | 'stop' | 'resume' | 'choose' }
  /** `reopen` has the keys of resolved conflicts that are to be resolved again. */
  | { kind: 'redo'; reopen?: string[]; note?: string }
  | { kind: 'revise'; message: string }
  | { kind: 'restore'; snapshot: string }
  | { kind: 'sync'; base: Rev };

/** `policy` is for the work whose baseline the decision changes. */
export function decide(
  run: Run,
  id: string,
  decision: Decision,
  policy?: UpstreamPolicy,
): RunEvent[] {
  const events = follow(run, id, decision, policy);
  if (decision.kind === 'resume') return events;
  return [
    { type: 'decided', task: id, decision: decision.kind, detail: detailOf(decision) },
    ...events,
  ];
}

/** The same decision about several tasks, each on the run as the one before leaves it. */
export function decideAll(
  run: Run,
  ids: readonly string[],
  decision: Decision,
  policy?: UpstreamPolicy,
): RunEvent[] {
  const after = simulate(run, []);
  return ids.flatMap((id) => {
    const events = decide(after, id, decision, policy);
    for (const event of events) reduce(after, event, run.header.startedAt);
    return events;
  });
}

function detailOf(decision: Decision): string | null {
  if (decision.kind === 'revise') return decision.message;
  if (decision.kind === 'restore') return decision.snapshot;
  return (decision.kind === 'redo' ? decision.note : undefined) ?? null;
}

function follow(
  run: Run,
  id: string,
  decision: Decision,
  policy: UpstreamPolicy | undefined,
): RunEvent[] {
  const task = taskOf(run, id);
  const candidates = candidatesOf(run, task);
  if (decision.kind === 'stop') {
    return candidates.length > 0
      ? interrupt(run, [task, ...candidates], 'user')
      : activityEnded(task, { kind: 'stopped', reason: 'user' });
  }
  const events = [...candidates, task].flatMap((each) => decideOne(run, each, decision));
  if (decision.kind === 'skip') events.push(...itemsDropped(run, task));
  const owner = publicTaskOf(run, task);
  if (owner !== task && hasEnded(owner)) events.push(...activityEnded(owner));
  if (decision.kind === 'accept' || decision.kind === 'resume') return events;

  const { id: ownerId } = owner.spec;
  if (decision.kind === 'redo') {
    events.push(...reopenConflicts(run, decision.reopen ?? []), ...fixesDropped(task));
  }
  if (decision.kind !== 'skip' && !isSelected(run, ownerId)) {
    events.push({ type: 'selected', targets: [...(run.targets ?? []), ownerId] });
  }
  const downstream = downstreamOf(specsOf(run), [ownerId]);
  const affected = new Set([ownerId, ...downstream]);
  return [...overridePolicy(run, affected, policy), ...events, ...retryFailed(run, downstream)];
}

const BY_A_PERSON = { by: 'review', reason: null } as const;

function decideOne(run: Run, task: Task, decision: Decision): RunEvent[] {
  const { id, candidateOf, candidates, fixAttempts } = task.spec;
  if (decision.kind === 'sync') {
    const moved: RunEvent = { type: 'base-changed', task: id, base: decision.base };
    return [moved, ...(hasEnded(task) ? retry(task) : [])];
  }
  const restoring = decision.kind === 'restore' ? decision.snapshot : null;
  const events = [...restoringChanged(task, restoring), ...noLongerAside(task)];
  switch (decision.kind) {
    case 'resume':
      return [...events, stepStarted(task, 'interactive')];
    case 'accept':
      return [...events, ...accept(task)];
    case 'choose': {
      const awaitsPerson = ['review', 'rejected'].includes(assess(run, id).progress);
      const chosen = choiceMade(run, task, BY_A_PERSON);
      return [...events, ...chosen, ...(awaitsPerson ? accept(task) : retry(task))];
    }
    case 'revise':
      return [
        ...events,
        ...goOn(task, ({ phase }) => [
          phaseChanged(revised(phase, decision.message)),
          { type: 'fixes-changed', fixesLeft: fixAttempts },
        ]),
      ];
    default: {
      events.push(...giveUp(run, task, decision.kind === 'skip'));
      const hasNote = decision.kind === 'redo' && candidates.length === 0;
      const note = (hasNote ? decision.note : undefined) ?? null;
      if (note !== task.note) events.push({ type: 'note-changed', task: id, note });
      if (restoring === null || !candidateOf) return events;
      events.push({ type: 'skip-changed', task: candidateOf.task, skipped: false });
      return [...events, ...choiceMade(run, task, BY_A_PERSON, task.attempts.length + 1)];
    }
  }
}

/** Taking a result starts nothing, so it waits for no slot. */
function accept(task: Task): RunEvent[] {
  const accepting = goOn(task, ({ phase: { result } }) => [
    phaseChanged({ kind: 'capturing', result, why: 'accept' }),
  ]);
  return [...accepting, stepStarted(task, 'capture')];
}

/** Interrupts everything, and starts nothing until `run`. */
export function stopRun(run: Run, reason: StopReason): RunEvent[] {
  return [{ type: 'held', hold: 'stopped' }, ...interrupt(run, activeTasksOf(run), reason)];
}

/** Takes back the order for these tasks: stops them, and the upstream that nothing else needs. */
export function deselectTasks(run: Run, ids: string[]): RunEvent[] {
  const targets = run.targets?.filter((id) => !ids.includes(id)) ?? null;
  const events: RunEvent[] = targets ? [{ type: 'selected', targets }] : [];
  const after = simulate(run, events);
  const [named, needed] = [withItemIds(specsOf(run), ids), neededFor(specsOf(run), ids)];
  const isDropped = (id: string): boolean =>
    named.includes(id) || (needed.has(id) && !isSelected(after, id));
  const dropped = activeTasksOf(run).filter(({ spec }) => isDropped(publicIdOf(spec)));
  return [...events, ...interrupt(run, dropped, 'user')];
}

/** A task stops with its candidates, or it would choose among those that happen to be done. */
function interrupt(run: Run, tasks: Task[], reason: StopReason): RunEvent[] {
  const stopped = { kind: 'stopped', reason } as const;
  const live = tasks.filter(isLive);
  const cutShort = new Set(live.filter(losesWorkIfInterrupted));
  const owners = new Set([...cutShort].map((task) => publicTaskOf(run, task)));
  const idleOwners = [...owners].filter((task) => activityOf(task).kind === 'idle');
  return [
    ...live.flatMap((task) => activityEnded(task, cutShort.has(task) ? stopped : IDLE)),
    ...idleOwners.map(({ spec }): RunEvent => ({
      type: 'activity-changed',
      task: spec.id,
      attempt: null,
      activity: stopped,
    })),
  ];
}

/** A clean-up is simply repeated, and a review goes on. */
function losesWorkIfInterrupted(task: Task): boolean {
  const step = runningStepOf(task);
  return !isCleanUp(step) && !['carry', 'take', 'list', 'interactive'].includes(step ?? '');
}

interface RunOrder {
  plan: Plan;
  /** Null is the whole graph. */
  targets: string[] | null;
  /** Whether the targets are added to what was selected before. */
  keepSelection: boolean;
  onUpstreamChange?: UpstreamPolicy;
}

/** What `run` does: brings the run up to date with the plan, and lets what had ended go on. */
export function replan(run: Run, order: RunOrder): RunEvent[] {
  const { plan, targets, keepSelection, onUpstreamChange } = order;
  const events = planChanges(run, plan);
  const planned = events.length > 0 ? simulate(run, events) : run;
  events.push(...overrideEverywhere(run, onUpstreamChange));

  const kept = keepSelection ? run.targets : [];
  const selected = targets && kept && [...new Set([...kept, ...targets])];
  if (!isDeepStrictEqual(selected, run.targets)) {
    events.push({ type: 'selected', targets: selected });
  }
  if (run.hold) events.push({ type: 'held', hold: null });

  const asked = targets && neededFor(specsOf(planned), targets);
  const ended = activeTasksOf(planned).filter(
    (task) =>
      hasEnded(task) &&
      (asked?.has(publicIdOf(task.spec)) ?? true) &&
      !hasHadItsTurn(planned, task),
  );
  return [...events, ...ended.flatMap(retry), ...joinOrNot(planned)];
}

/** Without a policy, the overrides of earlier commands hold until their changes have arrived. */
export function overrideEverywhere(run: Run, policy: UpstreamPolicy | undefined): RunEvent[] {
  return overridePolicy(run, new Set(policy ? run.order.file : []), policy);
}

/** A run whose results are not joined skips its last task. */
function joinOrNot(run: Run): RunEvent[] {
  const [final, skipped] = [finalTaskOf(run), !run.settings.integration];
  return final.skipped === skipped ? [] : giveUp(run, final, skipped);
}

/** Lets a failed or stopped task go on from as far as it came. */
export function retry(task: Task): RunEvent[] {
  const { work, fixAttempts } = task.spec;
  return goOn(task, (attempt) => {
    const { phase } = attempt;
    if (phase.kind === 'checking') {
      return [phaseChanged({ kind: 'capturing', result: phase.result, why: 'recheck' })];
    }
    if (phase.kind !== 'working' && phase.kind !== 'rejected') return [];
    const isOtherAgent = work.kind === 'agent' && work.agent.agent !== attempt.agent?.agent;
    if (isOtherAgent) return [abandoned(attempt)];
    if (phase.kind === 'working') return [{ type: 'fixes-changed', fixesLeft: fixAttempts }];
    const wouldFailAgain = work.kind === 'command' && hasCurrentVerdicts(task.spec, attempt);
    if (wouldFailAgain) return [abandoned(attempt)];
    // It is checked again first, as that is free; if it still fails, the session gets a turn.
    return [{ type: 'fixes-changed', fixesLeft: Math.max(1, fixAttempts) }];
  });
}

/** Changes the task's attempt, if it has one, and leaves the next step to the scheduler. */
function goOn(task: Task, change: (attempt: Attempt) => AttemptChange[]): RunEvent[] {
  const attempt = attemptOf(task);
  const changes = attempt ? onAttempt(task, attempt, ...change(attempt)) : [];
  return [...changes, ...activityEnded(task)];
}

function revised(phase: Phase, message: string): Phase {
  const unsent = unsentRevisionOf(phase);
  const text = unsent ? `${unsent.text}\n\n${message}` : message;
  const followUp = { ...unsent, kind: 'revision', text } as const;
  return { kind: 'working', result: phase.result, followUp };
}

function giveUp(run: Run, task: Task, skipped: boolean): RunEvent[] {
  const { id } = task.spec;
  const events = goOn(task, (attempt) => [abandoned(attempt)]);
  // The rest is its task's, for all of its candidates.
  if (task.spec.candidateOf) return events;
  events.push({ type: 'skip-changed', task: id, skipped });
  const conflict = conflictOf(run, task);
  if (!conflict) return events;

  // After a skip the conflict stays open for as long as another task waits for it.
  events.push({ type: 'baseline-merged', task: id, outcome: null });
  if (skipped) return events;
  const owner = runningStepOf(taskOf(run, conflict.owner)) ? conflict.owner : id;
  return [...events, { type: 'conflict-changed', key: conflict.key, owner, abandoned: true }];
}

/** Every task that shares a resolution merges again: two resolutions would conflict in turn. */
function reopenConflicts(run: Run, keys: string[]): RunEvent[] {
  const sharing = [...run.tasks.values()].filter(
    ({ merge: { last } }) =>
      last && 'baseline' in last && last.resolutions.some((key) => keys.includes(key)),
  );
  return [
    ...keys.map((key): RunEvent => ({ type: 'resolution-dropped', key })),
    ...sharing.map(({ spec }): RunEvent => ({
      type: 'baseline-merged',
      task: spec.id,
      outcome: null,
    })),
  ];
}

/** An agent's fix of the final check is the work that a `redo` of the integration gives up. */
function fixesDropped({ spec: { id: task }, merge: { extraInputs } }: Task): RunEvent[] {
  const keep = extraInputs.findIndex(isFix);
  if (keep < 0) return [];
  const later = extraInputs.slice(keep).filter((input) => !isFix(input));
  return [
    { type: 'inputs-dropped', task, keep },
    ...later.map((input): RunEvent => ({ type: 'input-added', task, input })),
  ];
}

/** A failure downstream was about what the task used to provide. */
function retryFailed(run: Run, downstream: ReadonlySet<string>): RunEvent[] {
  return [...downstream]
    .map((id) => taskOf(run, id))
    .flatMap((task) => [task, ...candidatesOf(run, task)])
    .filter((task) => activityOf(task).kind === 'failed' && !hasHadItsTurn(run, task))
    .flatMap(retry);
}

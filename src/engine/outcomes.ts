import type { FailureReason } from '../protocol/status';
import type { AgentName } from '../workflow/model';
import { activityChanged, attemptChanged, IDLE, type RunEvent } from './events';
import { checksOf } from './plan';
import type { Attempt, Extra, OpenConflict, Progress, Rejection, Result, Rev } from './records';
import { conflictOf, taskOf, type Run, type TaskRecord } from './run';
import { busy } from './schedule';

/** How a step ended. */
export type Outcome =
  | { kind: 'joined'; inputs: string[]; baseline: Rev }
  | {
      kind: 'conflicted';
      inputs: string[];
      conflict: Pick<OpenConflict, 'key' | 'left' | 'right' | 'files'>;
    }
  | { kind: 'resolved'; tree: string }
  | { kind: 'handed-over'; why: string }
  | { kind: 'discarded'; attempt: boolean; conflicts: string[] }
  | { kind: 'branch-edited'; edit: Extra }
  | { kind: 'limited'; agent: AgentName; resumeAt: number | null; message: string }
  | { kind: 'failed'; reason: FailureReason; message: string }
  | AttemptOutcome;

type AttemptOutcome =
  | { kind: 'finished' }
  | { kind: 'work-lost'; message: string }
  /** `edit` is what a person changed in the integration's worktree. */
  | { kind: 'collected'; result: Result; edit: Extra | null }
  | { kind: 'recommitted'; result: Result }
  /** `checks` is what was verified: the plan may have changed meanwhile. */
  | { kind: 'verified'; checks: string; rejection: Rejection | null };

const FIRST_REST_MS = 30_000;
const LONGEST_REST_MS = 30 * 60_000;

/**
 * The events that follow from a step's outcome. A task goes from its work to its verdict without
 * turning idle, so that it keeps its slot and a pause does not strand it halfway.
 */
export function conclude(run: Run, id: string, outcome: Outcome, now: number): RunEvent[] {
  const task = taskOf(run, id);
  const idle = activityChanged(id, IDLE);
  switch (outcome.kind) {
    case 'joined': {
      const { inputs, baseline } = outcome;
      return [{ type: 'joined', task: id, join: { inputs, baseline } }, idle];
    }
    case 'conflicted': {
      const { inputs, conflict } = outcome;
      const join = { inputs, conflict: conflict.key };
      return [{ type: 'joined', task: id, join }, ...opened(run, id, conflict), idle];
    }
    case 'resolved':
      return [closed(awaitedConflict(run, task).key, outcome.tree), idle];
    case 'handed-over': {
      const conflict = { ...awaitedConflict(run, task), handedOver: outcome.why };
      return [{ type: 'conflict-changed', conflict }, idle];
    }
    case 'discarded':
      return [
        ...(outcome.attempt ? [{ type: 'attempt-discarded', task: id } as const] : []),
        ...outcome.conflicts.map((key) => closed(key, null)),
        idle,
      ];
    case 'branch-edited':
      return [...takeEdit(task, outcome.edit), idle];
    case 'limited': {
      const { agent, message } = outcome;
      const delay = Math.min(FIRST_REST_MS * 2 ** Math.max(0, task.limits - 1), LONGEST_REST_MS);
      // A reset time that has passed while the limit holds is no guide.
      const resumeAt = outcome.resumeAt && outcome.resumeAt > now ? outcome.resumeAt : now + delay;
      return [activityChanged(id, { kind: 'resting', agent, resumeAt, message })];
    }
    case 'failed':
      return [activityChanged(id, outcome)];
    default:
      if (!task.attempt) throw new Error(`${id} has no attempt to be ${outcome.kind}.`);
      return concludeAttempt(task, task.attempt, outcome);
  }
}

/** A person's commits on the integration branch become one more input to its merge. */
export function takeEdit({ plan, branchTip }: TaskRecord, edit: Extra): RunEvent[] {
  const extended: RunEvent = { type: 'integration-extended', extra: edit };
  if (!branchTip) return [extended];
  return [extended, { type: 'branch-moved', task: plan.id, ...branchTip, commit: edit.to }];
}

export function setRestoring({ plan, restoring }: TaskRecord, snapshot: string | null): RunEvent[] {
  return restoring === snapshot ? [] : [{ type: 'restoring-changed', task: plan.id, snapshot }];
}

export function closed(key: string, resolvedTree: string | null): RunEvent {
  return { type: 'conflict-closed', key, resolvedTree };
}

function opened(
  run: Run,
  owner: string,
  found: (Outcome & { kind: 'conflicted' })['conflict'],
): RunEvent[] {
  if (run.conflicts.has(found.key) || run.resolvedTrees.has(found.key)) return [];
  const untouched = { worktree: null, session: null, handedOver: null, abandoned: false };
  return [{ type: 'conflict-changed', conflict: { ...found, ...untouched, owner } }];
}

function awaitedConflict(run: Run, task: TaskRecord): OpenConflict {
  const conflict = conflictOf(run, task);
  if (!conflict) throw new Error(`${task.plan.id} waits for no conflict.`);
  return conflict;
}

function concludeAttempt(task: TaskRecord, attempt: Attempt, outcome: AttemptOutcome): RunEvent[] {
  const { id } = task.plan;
  const { progress } = attempt;
  const reach = (next: Progress): RunEvent => attemptChanged(id, attempt, { progress: next });
  switch (outcome.kind) {
    case 'finished':
      return [
        reach({ at: 'finished', result: progress.result, approved: false }),
        busy(task, 'collect'),
      ];
    case 'work-lost':
      return [
        reach({ at: 'unfinished', result: progress.result, followUp: null }),
        activityChanged(id, { kind: 'failed', reason: 'workspace', message: outcome.message }),
      ];
    case 'collected': {
      const { result, edit } = outcome;
      const taken = edit ? takeEdit(task, edit) : [];
      const updated = { ...attempt, inherited: edit ? result.tree : attempt.inherited };
      if (progress.at === 'finished' && progress.approved) {
        return [...taken, ...accept(task, updated, result, checksOf(task.plan))];
      }
      const produced = attemptChanged(id, updated, { progress: { at: 'produced', result } });
      return [...taken, produced, busy(task, 'verify')];
    }
    case 'recommitted':
      return [reach({ ...progress, result: outcome.result }), activityChanged(id, IDLE)];
    case 'verified':
      if (!progress.result) throw new Error(`${id} has no result to verify.`);
      return [
        ...setRestoring(task, null),
        ...(outcome.rejection
          ? reject(task, attempt, progress.result, outcome.checks, outcome.rejection)
          : pass(task, attempt, progress.result, outcome.checks)),
      ];
  }
}

function pass(task: TaskRecord, attempt: Attempt, result: Result, checks: string): RunEvent[] {
  const { id, allowEmpty } = task.plan;
  const review = task.plan.review || task.restoring !== null;
  const empty = !allowEmpty && result.tree === attempt.inherited;
  if (attempt.progress.at === 'accepted' || !(empty || review)) {
    return accept(task, attempt, result, checks);
  }
  const reason = empty ? 'no-changes' : 'requested';
  return [
    attemptChanged(id, attempt, { progress: { at: 'review', result, checks, reason } }),
    activityChanged(id, IDLE),
  ];
}

function accept(task: TaskRecord, attempt: Attempt, result: Result, checks: string): RunEvent[] {
  const { id, fixAttempts } = task.plan;
  const progress = { at: 'accepted', result, checks } as const;
  return [
    attemptChanged(id, attempt, { progress, fixesLeft: fixAttempts }),
    { type: 'worktree-changed', task: id, worktree: null },
    activityChanged(id, IDLE),
  ];
}

function reject(
  task: TaskRecord,
  attempt: Attempt,
  result: Result,
  checks: string,
  rejection: Rejection,
): RunEvent[] {
  const { id, work } = task.plan;
  if (work.kind === 'agent' && attempt.fixesLeft > 0 && task.restoring === null) {
    const followUp = { kind: 'repair', ...rejection } as const;
    const progress = { at: 'unfinished', result, followUp } as const;
    return [
      attemptChanged(id, attempt, { progress, fixesLeft: attempt.fixesLeft - 1 }),
      busy(task, 'work'),
    ];
  }
  const { reason, message } = rejection;
  return [
    attemptChanged(id, attempt, { progress: { at: 'rejected', result, checks } }),
    activityChanged(id, { kind: 'failed', reason, message }),
  ];
}

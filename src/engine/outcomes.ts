import { isDeepStrictEqual } from 'node:util';
import type { Result } from '../common/revisions';
import type { Warning } from '../common/warning';
import { publicIdOf, workerOf } from '../plan/spec';
import { currentSessionsOf, type Owner } from './activity';
import { limitsInARow, unsentRevisionOf, type Attempt, type Verdict } from './attempt';
import { concludeSetAside } from './candidates';
import { concludeCarry } from './carry';
import {
  activityEnded,
  editAdded,
  onAttempt,
  phaseChanged,
  restoringChanged,
  type AttemptChange,
  type RunEvent,
  type WarningChange,
} from './events';
import { concludeListing } from './items';
import { attemptOf, taskOf, winnerOf, type Run, type Task } from './model';
import { isBeingAccepted, stepStarted } from './schedule';
import type { AttemptOutcome, Outcome, StepFact } from './steps';
import { acceptanceOf, concernWith, markersRemain, reviewReasonFor } from './verdicts';

const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 30 * 60_000;

/** The events that follow from a step's fact. `isLive` is false once the step has been aborted. */
export function recordFact(run: Run, owner: Owner, fact: StepFact, isLive: boolean): RunEvent[] {
  const task = taskOf(run, owner.task);
  const attempt = owner.attempt === null ? null : attemptOf(task);
  switch (fact.type) {
    case 'conflict-changed':
    case 'answered':
      return [fact];
    case 'branch-moved':
    case 'snapshot-saved':
      return [{ ...fact, task: owner.task }];
    case 'check-ran':
    case 'workspace-changed':
      return attempt ? onAttempt(task, attempt, fact) : [];
    case 'warned':
    case 'warnings-withdrawn':
      return changesAny((attempt ?? task.merge).warnings, fact) ? [{ ...fact, ...owner }] : [];
    default: {
      const events: RunEvent[] = [{ ...fact, ...owner }];
      const hasHeard = fact.type === 'session-opened' && isLive;
      if (!hasHeard || attempt?.phase.kind !== 'working') return events;
      // A session that is resumed later must not be told again. A new one must.
      const heard =
        attempt.phase.followUp && fact.id !== null
          ? [phaseChanged({ ...attempt.phase, followUp: null })]
          : [];
      return [...events, ...onAttempt(task, attempt, ...heard, ...updateSent(attempt))];
    }
  }
}

function updateSent({ update }: Attempt): AttemptChange[] {
  return update?.sent === false
    ? [{ type: 'update-changed', update: { ...update, sent: true } }]
    : [];
}

/** A session that a person opened during a review was not told of the update. */
function updateDone({ update, phase }: Attempt): AttemptChange[] {
  return update && phase.kind === 'working' ? [{ type: 'update-changed', update: null }] : [];
}

function changesAny(warnings: readonly Warning[], change: WarningChange): boolean {
  return change.type === 'warned'
    ? !warnings.some((warning) => isDeepStrictEqual(warning, change.warning))
    : warnings.some(({ code }) => code === change.code);
}

/**
 * The events that follow from a step's outcome. A task goes from its work to its verdicts without
 * turning idle, so that it keeps its slot and a pause does not strand it halfway.
 */
export function conclude(run: Run, id: string, outcome: Outcome, now: number): RunEvent[] {
  const task = taskOf(run, id);
  const idle = activityEnded(task);
  switch (outcome.kind) {
    case 'merged': {
      const { kind, ...merged } = outcome;
      return [{ type: 'baseline-merged', task: id, outcome: merged }, ...idle];
    }
    case 'conflicted': {
      const { inputs, conflict } = outcome;
      const owner = publicIdOf(task.spec);
      const isKnown = run.conflicts.has(conflict.key) || run.resolutions.has(conflict.key);
      return [
        { type: 'baseline-merged', task: id, outcome: { inputs, conflict: conflict.key } },
        ...(isKnown ? [] : [{ type: 'conflict-opened', conflict, owner } as const]),
        ...idle,
      ];
    }
    case 'resolved':
      return [conflictClosed(outcome.key, outcome.tree), ...idle];
    case 'handed-over':
      return [{ type: 'conflict-changed', key: outcome.key, handedOver: outcome.why }, ...idle];
    case 'merges-aborted':
      return [...outcome.keys.map((key) => conflictClosed(key, null)), ...idle];
    case 'branch-edited':
      return [...editAdded(task, outcome.edit), ...idle];
    case 'compared':
      return idle;
    case 'taken':
      return [...idle, ...take(task, winnerOf(run, task))];
    case 'listed':
      return concludeListing(run, task, outcome);
    case 'set-aside':
      return concludeSetAside(task);
    case 'limited': {
      const { agent, message } = outcome;
      // A reset time that has passed while the limit holds is no guide.
      const resumeAt =
        outcome.resumeAt && outcome.resumeAt > now ? outcome.resumeAt : now + limitWaitOf(task);
      return activityEnded(task, { kind: 'rate-limited', agent, resumeAt, message });
    }
    case 'failed':
      return activityEnded(task, outcome);
    default: {
      const attempt = attemptOf(task);
      if (!attempt) throw new Error(`${id} has no attempt to be ${outcome.kind}.`);
      return concludeAttempt(task, attempt, outcome);
    }
  }
}

export function conflictClosed(key: string, resolvedTree: string | null): RunEvent {
  return { type: 'conflict-closed', key, resolvedTree };
}

/** The winner's result, with its verdicts, becomes an attempt of the task that it worked for. */
function take(task: Task, winner: Task | null): RunEvent[] {
  const [earlier, won] = [attemptOf(task), winner && attemptOf(winner)];
  if (!winner || !won) throw new Error(`${task.spec.id} has no winner.`);
  const { workKey, baselineTree, agent, phase, verdicts, conflicts } = won;
  const changes: AttemptChange[] = [
    { type: 'attempt-started', workKey, baselineTree, agent, takenFrom: winner.spec.id },
    phaseChanged(phase),
    { type: 'verdicts-given', verdicts: [...verdicts] },
    { type: 'conflicts-changed', files: [...conflicts] },
  ];
  const owner = { task: task.spec.id, attempt: task.attempts.length + 1 };
  return [
    ...(earlier ? onAttempt(task, earlier, phaseChanged({ kind: 'discarded', result: null })) : []),
    ...changes.map((change) => ({ ...change, ...owner })),
  ];
}

function limitWaitOf(task: Task): number {
  const limits = limitsInARow(currentSessionsOf(task));
  return Math.min(FIRST_WAIT_MS * 2 ** Math.max(0, limits - 1), LONGEST_WAIT_MS);
}

function concludeAttempt(task: Task, attempt: Attempt, outcome: AttemptOutcome): RunEvent[] {
  const change = (...changes: AttemptChange[]): RunEvent[] => onAttempt(task, attempt, ...changes);
  const { phase } = attempt;
  const { result } = phase;
  switch (outcome.kind) {
    case 'finished':
      return [
        ...(outcome.blocked === attempt.blocked
          ? []
          : change({ type: 'blocked-changed', blocked: outcome.blocked })),
        ...change(...updateDone(attempt), phaseChanged({ kind: 'capturing', result, why: 'work' })),
        stepStarted(task, 'capture'),
      ];
    case 'edits-taken': {
      if (phase.kind !== 'working') throw new Error(`${task.spec.id} is not at work.`);
      const revision = unsentRevisionOf(phase);
      const followUp = revision ? { ...revision, edited: true } : phase.followUp;
      return [
        outcome.taken,
        ...change(phaseChanged({ kind: 'working', result: outcome.result, followUp })),
        stepStarted(task, 'work'),
      ];
    }
    case 'discarded':
      return [...activityEnded(task), ...change(phaseChanged({ kind: 'discarded', result: null }))];
    case 'work-lost':
      return [
        ...change(phaseChanged({ kind: 'working', result, followUp: null })),
        ...activityEnded(task, { kind: 'failed', reason: 'workspace', message: outcome.message }),
      ];
    case 'captured':
      return concludeCapture(task, attempt, outcome);
    case 'carried':
      return concludeCarry(task, attempt, outcome);
    case 'recommitted':
      if (phase.kind === 'discarded') throw new Error(`${task.spec.id} has nothing to commit.`);
      return [
        ...change(phaseChanged({ ...phase, result: outcome.result })),
        ...activityEnded(task),
      ];
    case 'verified': {
      if (!result) throw new Error(`${task.spec.id} has no result to verify.`);
      const { verdicts, output } = outcome;
      const failure = verdicts.find((verdict) => verdict.outcome === 'fail');
      const awaitsPerson = phase.kind !== 'accepted' && isBeyondFixing(attempt, result);
      return [
        ...restoringChanged(task, null),
        ...change({ type: 'verdicts-given', verdicts }),
        ...(failure && !awaitsPerson
          ? reject(task, attempt, result, rejectionBy(failure, output))
          : reviewOrAccept(task, { ...attempt, verdicts }, result)),
      ];
    }
  }
}

function concludeCapture(
  task: Task,
  attempt: Attempt,
  { result, edit, verdicts: fresh, conflicts }: AttemptOutcome & { kind: 'captured' },
): RunEvent[] {
  const events = edit ? editAdded(task, edit) : [];
  if (edit) {
    events.push(
      ...onAttempt(task, attempt, { type: 'baseline-changed', baselineTree: result.tree }),
    );
  }
  if (!isDeepStrictEqual(conflicts, attempt.conflicts)) {
    events.push(...onAttempt(task, attempt, { type: 'conflicts-changed', files: conflicts }));
  }
  if (!isBeingAccepted(task)) {
    if (conflicts.length > 0 && !isBeyondFixing(attempt, result)) {
      const message = markersRemain(conflicts);
      const rejection = { reason: 'check-failed', message, output: '' } as const;
      return [...events, ...reject(task, attempt, result, rejection)];
    }
    const checking = onAttempt(task, attempt, phaseChanged({ kind: 'checking', result }));
    return [...events, ...checking, stepStarted(task, 'verify')];
  }
  const verdicts = acceptanceOf(task.spec, [...attempt.verdicts, ...fresh], result.tree);
  const given = onAttempt(task, attempt, { type: 'verdicts-given', verdicts });
  return [...events, ...given, ...accept(task, attempt, result)];
}

/** A fix is no answer to an agent that is blocked, nor to files that are not its own. */
function isBeyondFixing(attempt: Attempt, { tree }: Result): boolean {
  const concern = concernWith(attempt, tree);
  return (
    concern !== null && concern.reason !== 'conflict-untouched' && concern.reason !== 'no-verdict'
  );
}

function reviewOrAccept(task: Task, attempt: Attempt, result: Result): RunEvent[] {
  const restored = task.restoring === null ? null : 'requested';
  const reason = reviewReasonFor(task.spec, attempt, result.tree) ?? restored;
  // A changed check does not take back a person's decision, unless it has not passed.
  const isUndecided = attempt.verdicts.some(({ outcome }) => outcome === 'no-verdict');
  const isDecided = attempt.phase.kind === 'accepted' && !isUndecided;
  if (reason === null || isDecided) return accept(task, attempt, result);
  const review = phaseChanged({ kind: 'review', result, reason });
  return [...onAttempt(task, attempt, review), ...activityEnded(task)];
}

function accept(task: Task, attempt: Attempt, result: Result): RunEvent[] {
  const accepted = onAttempt(
    task,
    attempt,
    phaseChanged({ kind: 'accepted', result }),
    { type: 'fixes-changed', fixesLeft: task.spec.fixAttempts },
    { type: 'workspace-changed', workspace: null },
  );
  return [...accepted, ...activityEnded(task)];
}

interface Rejection {
  reason: 'check-failed' | 'outputs-missing';
  message: string;
  output: string;
}

function rejectionBy({ gate, detail: message }: Verdict, output: string): Rejection {
  return { reason: gate.kind === 'outputs' ? 'outputs-missing' : 'check-failed', message, output };
}

function reject(
  task: Task,
  attempt: Attempt,
  result: Result,
  { reason, message, output }: Rejection,
): RunEvent[] {
  // Kept work that fails is due its update, which is no fix.
  const isUpdate = attempt.update !== null && attempt.phase.kind === 'checking';
  const fixesLeft = attempt.fixesLeft - (isUpdate ? 0 : 1);
  if (workerOf(task.spec) && fixesLeft >= 0 && task.restoring === null) {
    const fixing = onAttempt(
      task,
      attempt,
      phaseChanged({ kind: 'working', result, followUp: { kind: 'fix', message, output } }),
      { type: 'fixes-changed', fixesLeft },
    );
    return [...fixing, stepStarted(task, 'work')];
  }
  return [
    ...onAttempt(task, attempt, phaseChanged({ kind: 'rejected', result })),
    ...activityEnded(task, { kind: 'failed', reason, message }),
  ];
}

// How one of a task's candidates comes to win, and what becomes of the others.
import { questionKeyOf, type Reviewer } from '../plan/spec';
import { activityOf, hasEnded, IDLE, isLive, ownerOf, runningStepOf } from './activity';
import { assess } from './assess';
import { activityEnded, onAttempt, phaseChanged, type RunEvent } from './events';
import {
  attemptOf,
  candidatesOf,
  publicTaskOf,
  resultOf,
  taskOf,
  winnerOf,
  type MadeChoice,
  type Run,
  type Task,
} from './model';
import { hasCurrentVerdicts, overrideOf } from './verdicts';

type Grounds = Pick<MadeChoice, 'by' | 'reason'>;

/** How far the choice has come, while there is no winner. */
type Selection =
  | { kind: 'at-work' }
  /** The pair is in the order in which the judge gets it, as A and B. */
  | { kind: 'compare'; judge: Reviewer; pair: Task[]; question: string }
  | { kind: 'ask'; message: string | null }
  | ({ kind: 'decided'; winner: Task } & Grounds)
  | { kind: 'none-passed' };

export const PAIR_LABELS = ['A', 'B'];

/** Null unless the task waits for its candidates, and none is chosen. */
export function selectionOf(run: Run, task: Task): Selection | null {
  if (assess(run, task.spec.id).need !== 'candidates' || winnerOf(run, task)) return null;
  const { choose } = task.spec;
  const candidates = candidatesOf(run, task);
  const passed = candidates.filter((it) => hasPassed(it) && !isPending(run, it));
  const [first] = passed;
  if (first && (choose === 'first' || choose === 'in-order')) {
    return { kind: 'decided', winner: first, by: choose, reason: null };
  }
  if (candidates.some((it) => isPending(run, it))) return { kind: 'at-work' };
  if (!first) return { kind: 'none-passed' };
  return typeof choose === 'string'
    ? { kind: 'ask', message: null }
    : compareInPairs(run, choose, first, passed.slice(1));
}

/** The best so far meets each of the rest, so a candidate that is added costs one comparison. */
function compareInPairs(run: Run, judge: Reviewer, first: Task, rest: Task[]): Selection {
  const treeOf = (task: Task): string => resultOf(task)?.tree ?? '';
  let winner = first;
  let reason = rest.length > 0 ? 'All that passed have the same files.' : 'No other has passed.';
  for (const next of rest) {
    if (treeOf(next) === treeOf(winner)) continue;
    // Models favour a place in the pair. This order favours no place in the file.
    const pair = [winner, next].sort((a, b) => (treeOf(a) < treeOf(b) ? -1 : 1));
    const question = questionKeyOf(judge, first.spec.workKey, ...pair.map(treeOf));
    const answer = run.answers.get(question);
    if (!answer) return { kind: 'compare', judge, pair, question };
    const [a, b] = pair.map(({ spec }) => spec.candidateOf?.number);
    reason = `${answer.message}\n\n(A is candidate ${a}, and B is candidate ${b}.)`.trim();
    const better = pair[PAIR_LABELS.indexOf(answer.verdict ?? '')];
    if (!better) return { kind: 'ask', message: `The judge gave no verdict. ${reason}` };
    winner = better;
  }
  return { kind: 'decided', winner, by: 'agent', reason };
}

/** Whether its result has passed all gates but a person's review, on the baseline that it was made on. */
export function hasPassed(candidate: Task): boolean {
  const attempt = attemptOf(candidate);
  if (attempt?.workKey !== candidate.spec.workKey || overrideOf(attempt)) return false;
  const { phase } = attempt;
  return phase.kind === 'accepted' || (phase.kind === 'review' && phase.reason === 'requested');
}

/** Whether it goes on without a person. */
function isPending(run: Run, candidate: Task): boolean {
  if (isLive(candidate)) return runningStepOf(candidate) !== 'set-aside';
  const { need } = assess(run, candidate.spec.id);
  if (candidate.aside || hasEnded(candidate) || need === 'nothing' || need === 'decision') {
    return false;
  }
  return !aheadOf(run, candidate).some(hasUncheckedResult);
}

/** Those that must have had their turn before this one starts. */
function aheadOf(run: Run, candidate: Task): Task[] {
  const task = publicTaskOf(run, candidate);
  if (task.spec.choose !== 'in-order' || winnerOf(run, task)) return [];
  return candidatesOf(run, task).slice(0, (candidate.spec.candidateOf?.number ?? 1) - 1);
}

/** Whether an error has kept its checks from a verdict. That says nothing against its work. */
function hasUncheckedResult(candidate: Task): boolean {
  const activity = activityOf(candidate);
  const isError = activity.kind === 'failed' && activity.reason !== 'timeout';
  return isError && attemptOf(candidate)?.phase.kind === 'checking';
}

/** One that has not passed can be chosen only when no other has, or still may. */
export function canBeChosen(run: Run, candidate: Task): boolean {
  const [task, attempt] = [publicTaskOf(run, candidate), attemptOf(candidate)];
  if (run.closed || task.skipped || winnerOf(run, task) === candidate) return false;
  if (attempt?.workKey !== candidate.spec.workKey || !attempt.phase.result) return false;
  if (attempt.phase.kind === 'abandoned' || isPending(run, candidate)) return false;
  if (hasPassed(candidate) || attempt.phase.kind === 'accepted') return true;
  return !candidatesOf(run, task).some((other) => hasPassed(other) || isPending(run, other));
}

/** Why a candidate that has a next step does not take it. */
export function candidateBlockerOf(
  run: Run,
  candidate: Task,
): 'paused' | 'earlier-candidate' | null {
  const task = publicTaskOf(run, candidate);
  if (candidate.aside || task.skipped || hasEnded(task)) return 'paused';
  const waits = aheadOf(run, candidate).some((it) => isPending(run, it) || hasUncheckedResult(it));
  return waits ? 'earlier-candidate' : null;
}

/** Whether `run` leaves a failed candidate as it is: it has had its turn, and another may win. */
export function hasHadItsTurn(run: Run, candidate: Task): boolean {
  const task = publicTaskOf(run, candidate);
  if (task === candidate || !isRejected(candidate) || winnerOf(run, task)) return false;
  return candidatesOf(run, task).some(
    (other) => hasPassed(other) || isPending(run, other) || (hasEnded(other) && !isRejected(other)),
  );
}

/** Whether it has failed by the gates that apply now. */
function isRejected(candidate: Task): boolean {
  const [attempt, activity] = [attemptOf(candidate), activityOf(candidate)];
  const byGate =
    activity.kind === 'failed' && ['check-failed', 'outputs-missing'].includes(activity.reason);
  return (
    byGate && attempt?.phase.kind === 'rejected' && hasCurrentVerdicts(candidate.spec, attempt)
  );
}

/** Makes this candidate the winner, with its attempt of that number, and sets the others aside. */
export function choiceMade(
  run: Run,
  winner: Task,
  grounds: Grounds,
  attempt = winner.attempts.length,
): RunEvent[] {
  const task = publicTaskOf(run, winner);
  const among = task.spec.candidates.map(({ id }) => id);
  const choice = { ...grounds, candidate: winner.spec.id, attempt, among };
  const others = candidatesOf(run, task).filter((other) => other !== winner && !other.aside);
  return [{ type: 'choice-changed', task: task.spec.id, choice }, ...others.flatMap(setAside)];
}

export function setAside(candidate: Task): RunEvent[] {
  const [activity, attempt] = [activityOf(candidate), attemptOf(candidate)];
  const aside = { saved: attempt === null, failure: activity.kind === 'failed' ? activity : null };
  return [...activityEnded(candidate), { type: 'aside-changed', task: candidate.spec.id, aside }];
}

/** Its work is in a snapshot now, from which it would go on. */
export function concludeSetAside(candidate: Task): RunEvent[] {
  const [{ spec, aside }, attempt] = [candidate, attemptOf(candidate)];
  if (!attempt || !aside) throw new Error(`${spec.id} has nothing to set aside.`);
  const { phase } = attempt;
  const isUncaptured = phase.kind === 'capturing' && phase.why === 'work';
  const unfinished = phaseChanged({ kind: 'working', result: phase.result, followUp: null });
  return [
    ...onAttempt(candidate, attempt, ...(isUncaptured ? [unfinished] : [])),
    ...onAttempt(candidate, attempt, { type: 'workspace-changed', workspace: null }),
    { type: 'aside-changed', task: spec.id, aside: { ...aside, saved: true } },
    ...activityEnded(candidate),
  ];
}

export function noLongerAside({ spec, aside }: Task): RunEvent[] {
  return aside ? [{ type: 'aside-changed', task: spec.id, aside: null }] : [];
}

/** What follows by itself from the state of the task's candidates. */
export function followChoice(run: Run, task: Task): RunEvent[] {
  const [winner, candidates] = [winnerOf(run, task), candidatesOf(run, task)];
  const { spec, choice } = task;
  if (winner && choice) {
    // It was off the list for a while.
    if (winner.aside) return comeBack(run, winner);
    const isAdded = candidates.some((it) => !choice.among.includes(it.spec.id));
    if (isAdded) return choiceMade(run, winner, choice, choice.attempt);
    // A person may have had a loser go on.
    const atRest = candidates.filter((it) => it !== winner && !it.aside && !isPending(run, it));
    return atRest.flatMap(setAside);
  }
  if (choice) return [{ type: 'choice-changed', task: spec.id, choice: null }];

  const returning = candidates.flatMap((candidate) => comeBack(run, candidate));
  if (returning.length > 0) return returning;
  const selection = activityOf(task).kind === 'idle' ? selectionOf(run, task) : null;
  if (selection?.kind !== 'decided') return [];
  return choiceMade(run, selection.winner, { by: selection.by, reason: selection.reason });
}

/** Without a winner all take part again, and a verdict on outdated work keeps none out. */
function comeBack(run: Run, candidate: Task): RunEvent[] {
  const { aside, spec } = candidate;
  if (aside) {
    const activity = aside.failure ?? IDLE;
    return [
      ...noLongerAside(candidate),
      { type: 'activity-changed', ...ownerOf(candidate), activity },
    ];
  }
  const isOutdated = ['carry', 'restart'].includes(assess(run, spec.id).need);
  return isOutdated && isRejected(candidate) ? activityEnded(candidate) : [];
}

/** Who is given what is restored to the task: the candidate that made it, the winner, or the first. */
export function restoredTo(run: Run, id: string, maker?: string): Task {
  const task = taskOf(run, id);
  const candidates = candidatesOf(run, task);
  const made = candidates.find(({ spec }) => spec.id === maker);
  return made ?? winnerOf(run, task) ?? candidates[0] ?? task;
}

// What clients see of a task with candidates. Its state is made of theirs.
import { usageOf } from '../common/usage';
import { workerOf } from '../plan/spec';
import type { CandidateStatus, TaskAction, TaskStateView, TaskStatus } from '../protocol/status';
import { activityOf } from './activity';
import { assess } from './assess';
import { canBeChosen, hasPassed, selectionOf } from './candidates';
import { attemptOf, candidatesOf, snapshotsOf, winnerOf, type Run, type Task } from './model';
import { hasCurrentVerdicts } from './verdicts';

export type ExplainedState = TaskStateView & { message?: string; resumeAt?: number };

/** A loser stays as it was when it lost, whatever has changed upstream since. */
export function stateOfLoser(candidate: Task): ExplainedState {
  const [failure, phase] = [candidate.aside?.failure, attemptOf(candidate)?.phase];
  if (failure) return { state: 'failed', reason: failure.reason, message: failure.message };
  if (!phase) return { state: 'skipped', reason: null };
  if (phase.kind === 'review') return { state: 'review', reason: phase.reason };
  return phase.kind === 'accepted'
    ? { state: 'accepted', reason: null }
    : { state: 'stopped', reason: 'not-chosen' };
}

/** `statusOf` gives a status as if of a task by itself. */
export function statusWithCandidates(
  run: Run,
  task: Task,
  statusOf: (task: Task) => TaskStatus,
): TaskStatus {
  const own = statusOf(task);
  const chosen = winnerOf(run, task);
  const candidates = candidatesOf(run, task).map((candidate, index): CandidateStatus => {
    const status = statusOf(candidate);
    const actions = status.actions.filter((action) => action !== 'skip' && action !== 'restore');
    const isOutdated = hasOutdatedVerdicts(candidate);
    return {
      ...status,
      ...(candidate.aside && isOutdated && { checks: [], message: CHECKS_CHANGED }),
      title: `${status.title} (candidate ${index + 1})`,
      actions: canBeChosen(run, candidate) ? ['choose', ...actions] : actions,
      task: own.id,
      number: index + 1,
      model: workerOf(candidate.spec)?.model ?? null,
      passed: hasPassed(candidate) && !isOutdated,
      chosen: candidate === chosen,
    };
  });
  const winner = candidates.find((it) => it.chosen);
  const waits = activityOf(task).kind === 'idle' && assess(run, own.id).need === 'candidates';
  const { by, reason } = task.choice ?? {};
  const shown = waits && (winner ? stateIn(winner, own) : stateAmong(run, task, candidates, own));
  return {
    ...(shown ? { ...own, ...shown } : own),
    ...(winner && workOf(winner, own)),
    ...(!winner && {
      commit: null,
      resultId: own.conflicts.length > 0 ? own.resultId : null,
      checks: [],
    }),
    ...timeOf(task, own, candidates),
    actions: actionsOf(run, own, candidates),
    usage: usageOf([own, ...candidates]),
    candidates,
    ...(winner && by && { choice: { candidate: winner.number, by, reason: reason ?? null } }),
  };
}

const CHECKS_CHANGED = 'The checks have changed since it lost. They run if you choose it.';

function hasOutdatedVerdicts(candidate: Task): boolean {
  const attempt = attemptOf(candidate);
  return !!attempt && hasPassed(candidate) && !hasCurrentVerdicts(candidate.spec, attempt);
}

/** What any of its candidates has made can be restored to the task. */
export function withAllSnapshots(run: Run, task: Task, status: TaskStatus): TaskStatus {
  const all = snapshotsOf(run, task);
  const isRestorable = !run.closed && all.some(({ baselineTree }) => baselineTree !== null);
  const actions = new Set<TaskAction>(status.actions);
  if (isRestorable) actions.add('restore');
  return { ...status, snapshots: all.map(({ ref }) => ref), actions: [...actions] };
}

function workOf(
  winner: CandidateStatus,
  own: TaskStatus,
): Partial<Omit<TaskStatus, keyof TaskStateView>> {
  const { agent, commit, resultId, worktree, revisions, lastMessage, checkOutput, checks } = winner;
  const warnings = [...own.warnings, ...winner.warnings];
  const ofResult = own.conflicts.length > 0 ? {} : { commit, resultId, worktree };
  return { ...ofResult, agent, warnings, revisions, lastMessage, checkOutput, checks };
}

type ShownState = TaskStateView & Pick<TaskStatus, 'message' | 'resumeAt'>;

/** An accepted candidate's result has yet to be taken. */
function stateIn(candidate: CandidateStatus, own: TaskStatus): ShownState {
  const { state, reason, message, resumeAt } = candidate.state === 'accepted' ? own : candidate;
  return { state, reason, message, resumeAt } as ShownState;
}

const BY_URGENCY = ['needs-input', 'running', 'waiting'];

function stateAmong(
  run: Run,
  task: Task,
  all: CandidateStatus[],
  own: TaskStatus,
): ShownState | null {
  const selection = selectionOf(run, task);
  const about = ({ number, state, reason, message }: CandidateStatus): string =>
    `Candidate ${number}: ${message ?? `${state} (${reason})`}`;
  switch (selection?.kind) {
    case 'ask':
      return { state: 'review', reason: 'choose', message: selection.message, resumeAt: null };
    case 'none-passed': {
      const message = ['No candidate has passed.', ...all.map(about)].join('\n');
      if (all.every(({ state }) => state === 'stopped')) {
        return { state: 'stopped', reason: 'user', message: null, resumeAt: null };
      }
      const reason = all.find((it) => it.state === 'failed')?.reason ?? 'none-passed';
      return { state: 'failed', reason, message, resumeAt: null };
    }
    case 'at-work': {
      const [first] = BY_URGENCY.flatMap((state) => all.filter((it) => it.state === state));
      return first ? { ...stateIn(first, own), message: first.message && about(first) } : null;
    }
    default:
      return null;
  }
}

/** Candidates work side by side, unless they go in order. */
function timeOf(
  { spec }: Task,
  own: TaskStatus,
  all: CandidateStatus[],
): Pick<TaskStatus, 'workedMs' | 'workingSince'> {
  const times = all.map(({ workedMs }) => workedMs);
  const atWork = all.find(({ workingSince }) => workingSince !== null);
  const inOrder = times.reduce((sum, ms) => sum + ms, 0);
  const ms = spec.choose === 'in-order' ? inOrder : (atWork?.workedMs ?? Math.max(...times));
  return {
    workedMs: own.workedMs + ms,
    workingSince: own.workingSince ?? atWork?.workingSince ?? null,
  };
}

function actionsOf(run: Run, own: TaskStatus, all: CandidateStatus[]): TaskAction[] {
  if (run.closed) return [];
  const ofWinner = all.find(({ chosen }) => chosen)?.actions ?? [];
  const actions: TaskAction[] = [
    ...all.flatMap((it) =>
      it.actions.filter((action) => ['choose', 'stop', 'redo'].includes(action)),
    ),
    ...ofWinner,
    ...own.actions.filter((action) => action !== 'revise'),
  ];
  return [...new Set(actions)];
}

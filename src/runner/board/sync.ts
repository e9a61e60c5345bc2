import type { Board } from '../../board/board';
import { recordResult, releaseTask, takeTask, withdrawResult } from '../../board/claims';
import {
  DEFAULT_LEASE_MS,
  MARKED,
  recordedResultOf,
  type BoardTask,
  type StoredTask,
} from '../../board/task';
import { activityOf } from '../../engine/activity';
import { assess } from '../../engine/assess';
import { latestSessionOf } from '../../engine/attempt';
import {
  attemptOf,
  candidatesOf,
  conflictOf,
  taskOf,
  type Run,
  type Task,
} from '../../engine/model';
import { runIdOf } from '../../plan/names';
import { allTasksOf, type RunStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import { holderOf, isOwn } from './ownership';
import { boardWorkKey } from './specs';

/** What a task's place in a run means for the board. A task that the run has no hold on has none. */
export type BoardSyncState = { kind: 'started' } | { kind: 'accepted'; commit: string | null };

/** Dependencies first. */
export function syncStatesOf(run: Run): Map<string, BoardSyncState> {
  const states = new Map<string, BoardSyncState>();
  for (const id of run.order.dependenciesFirst) {
    const state = id === INTEGRATION ? null : syncStateOf(run, taskOf(run, id));
    if (state) states.set(id, state);
  }
  return states;
}

/** Whether starting again would throw away something that was paid for. */
export function hasWork(run: Run, task: Task): boolean {
  if (candidatesOf(run, task).some((candidate) => hasWork(run, candidate))) return true;
  const attempt = attemptOf(task);
  if (!attempt || attempt.phase.kind === 'abandoned') return false;
  return !!(attempt.workspace ?? latestSessionOf(attempt) ?? attempt.phase.result);
}

function syncStateOf(run: Run, task: Task): BoardSyncState | null {
  if (task.skipped) return null;
  const { need, provides } = assess(run, task.spec.id);
  const result = provides?.[0];
  if (result) return { kind: 'accepted', commit: task.spec.branch === null ? null : result.commit };
  const begun = [task, ...candidatesOf(run, task)].some(
    (it) => attemptOf(it) ?? (activityOf(it).kind !== 'idle' || conflictOf(run, it)),
  );
  // On the board, a skipped task is still open, and blocks those after it.
  const isBlocked =
    need === 'upstream' || task.spec.dependencies.some((id) => taskOf(run, id).skipped);
  return begun && !isBlocked ? { kind: 'started' } : null;
}

/** A lease is renewed once it is this old. */
const RENEW_AFTER_MS = 5 * 60 * 1000;

/**
 * Makes the board say what the run's journal says, and returns the tasks that the run then holds.
 * It looks only at the present state, so it repairs whatever a crash left undone.
 */
export function syncBoard(
  board: Board,
  run: Run,
  states: Map<string, BoardSyncState>,
): Set<string> {
  for (const task of board.all()) {
    if (!isOwn(run, task)) continue;
    const state = states.get(String(task.id));
    if (task.status !== 'completed') {
      if (!state) releaseTask(board, task.id);
    } else if (state?.kind !== 'accepted' && !isSkippedAfterLanding(run, task))
      withdrawResult(board, task.id);
  }

  const [held, holder] = [new Set<string>(), holderOf(run)];
  for (const [id, state] of states) {
    const task = board.find(id);
    if (!task || isAnothers(board, run, task) || isReplaced(run, task)) continue;
    if (state.kind === 'accepted') {
      const recorded = task.status === 'completed' && task.commit === state.commit;
      if (!recorded) recordResult(board, id, holder, state.commit);
    } else if (hasWork(run, taskOf(run, id)) || board.openBlockersOf(task).length === 0) {
      if (!hasFreshLease(board, run, task)) takeTask(board, id, holder, DEFAULT_LEASE_MS);
      held.add(id);
    }
  }
  return held;
}

/** It is out of the run, but must not be done again. */
export function isSkippedAfterLanding(run: Run, task: StoredTask | BoardTask): boolean {
  return task.landed !== false && run.tasks.get(String(task.id))?.skipped === true;
}

/**
 * Marks the results that have landed with the run's tasks: their own, and those that they inherit.
 * After a squash or a rebase, this is all that tells a clone which lacks the result.
 */
export function syncLandings(board: Board, run: Run, status: RunStatus): void {
  const runId = runIdOf(run.header);
  const marked = new Set(
    status.taskLandings?.flatMap((it) => (it.kind === 'mark' ? it.tasks : [])),
  );
  const values = new Map<string | null, string>();
  for (const { id, commit, landed } of allTasksOf(status)) {
    if (!landed && run.closed !== 'landed') continue;
    const value = run.landing?.kind === 'mark' || marked.has(id) ? `${MARKED}${runId}` : runId;
    const inherited = taskOf(run, id).spec.inherits.map((rev) => rev.commit);
    for (const result of commit === null ? inherited : [commit, ...inherited])
      values.set(result, value);
  }
  for (const task of board.all()) {
    const isOwnMark = task.landed === runId || task.landed === `${MARKED}${runId}`;
    if ((task.landed !== false && !isOwnMark) || isSkippedAfterLanding(run, task)) continue;
    const landed = values.get(recordedResultOf(task)) ?? false;
    if (landed !== task.landed) board.edit(task.id, { landed });
  }
}

function isAnothers(board: Board, run: Run, task: StoredTask): boolean {
  return (task.status === 'completed' || board.isHeld(task)) && !isOwn(run, task);
}

function hasFreshLease({ now }: Board, run: Run, task: StoredTask): boolean {
  if (task.status !== 'in_progress' || !isOwn(run, task) || !task.leaseExpiresAt) return false;
  return Date.parse(task.leaseExpiresAt) - now > DEFAULT_LEASE_MS - RENEW_AFTER_MS;
}

/**
 * Whether the run's work under this id is not for this task: it has been reopened, or a switch of
 * branches brought another board. An edited task is told from that by the run's claim, which it
 * still bears.
 */
export function isReplaced(run: Run, task: StoredTask | BoardTask): boolean {
  const record = run.tasks.get(String(task.id));
  if (!record || !hasWork(run, record) || isOwn(run, task)) return false;
  return record.spec.workKey !== boardWorkKey(record.spec.work, task);
}

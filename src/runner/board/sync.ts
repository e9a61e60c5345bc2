import type { Board } from '../../board/board';
import { recordResult, releaseTask, reopenTask, takeTask } from '../../board/claims';
import { isRunOwner, runOwner } from '../../board/session';
import { DEFAULT_LEASE_MS, type StoredTask, type TaskFields } from '../../board/task';
import { assess } from '../../engine/assess';
import {
  activityOf,
  attemptOf,
  conflictOf,
  resumableSessionOf,
  taskOf,
  type Run,
  type Task,
} from '../../engine/model';
import { INTEGRATION } from '../../workflow/model';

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
export function hasWork(task: Task): boolean {
  const attempt = attemptOf(task);
  if (!attempt || attempt.phase.kind === 'abandoned') return false;
  return !!(attempt.workspace ?? resumableSessionOf(attempt) ?? attempt.phase.result);
}

function syncStateOf(run: Run, task: Task): BoardSyncState | null {
  if (task.skipped) return null;
  const { need, progress, provides } = assess(run, task.spec.id);
  const result = provides?.[0];
  if (result) return { kind: 'accepted', commit: task.spec.branch === null ? null : result.commit };
  const begun =
    progress !== 'not-started' || activityOf(task).kind !== 'idle' || !!conflictOf(run, task);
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
  const owner = runOwner(run.header.runNumber);
  for (const task of board.all()) {
    const state = states.get(String(task.id));
    if (task.status === 'completed') {
      if (task.owner === owner && run.tasks.has(String(task.id)) && state?.kind !== 'accepted') {
        reopenTask(board, task.id);
      }
    } else if (!state && isRunOwner(task.owner)) {
      releaseTask(board, task.id);
    }
  }

  const held = new Set<string>();
  for (const [id, state] of states) {
    const task = board.find(id);
    if (!task || isAnothers(board, task, owner) || isReplaced(run, task)) continue;
    if (state.kind === 'accepted') {
      const recorded = task.status === 'completed' && task.commit === state.commit;
      if (!recorded) recordResult(board, id, owner, state.commit);
    } else if (hasWork(taskOf(run, id)) || board.openBlockersOf(task).length === 0) {
      if (!hasFreshLease(board, task, owner)) takeTask(board, id, owner, DEFAULT_LEASE_MS);
      held.add(id);
    }
  }
  return held;
}

/** A claim that an earlier run left behind is nobody's. */
function isAnothers(board: Board, task: StoredTask, owner: string): boolean {
  if (task.status === 'completed') return task.owner !== owner;
  return board.isHeld(task) && !isRunOwner(task.owner);
}

function hasFreshLease({ now }: Board, task: StoredTask, owner: string): boolean {
  if (task.status !== 'in_progress' || task.owner !== owner || !task.leaseExpiresAt) return false;
  return Date.parse(task.leaseExpiresAt) - now > DEFAULT_LEASE_MS - RENEW_AFTER_MS;
}

type Described = Pick<TaskFields, 'id' | 'subject' | 'description' | 'owner'>;

export function promptOf({ subject, description }: Described): string {
  return description.trim() === '' ? subject : `${subject}\n\n${description}`;
}

/**
 * Whether the run's work under this id was for something else, as after a switch of branches that
 * brought another board. An edited task is told from that by the run's claim, which it still bears.
 */
export function isReplaced(run: Run, task: Described): boolean {
  const record = run.tasks.get(String(task.id));
  if (!record || !hasWork(record) || task.owner === runOwner(run.header.runNumber)) return false;
  const { work } = record.spec;
  return work.kind === 'agent' && work.prompt !== promptOf(task);
}

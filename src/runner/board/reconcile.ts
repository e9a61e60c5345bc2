import type { Board } from '../../board/board';
import { recordResult, releaseTask, reopenTask, takeTask } from '../../board/claims';
import { isRunOwner, runOwner } from '../../board/session';
import { DEFAULT_LEASE_MS, type StoredTask } from '../../board/task';
import { taskOf, type Run } from '../../engine/run';
import { isNamesake } from './identity';
import { hasWork, type Stance } from './stance';

/** A lease is renewed once it is this old. */
const RENEW_AFTER_MS = 5 * 60 * 1000;

/**
 * Makes the board say what the run's journal says, and returns the tasks that the run then holds.
 * It looks only at how things stand, so it mends whatever a crash left undone.
 */
export function reconcile(board: Board, run: Run, stances: Map<string, Stance>): Set<string> {
  const owner = runOwner(run.origin.runNumber);
  for (const task of board.all()) {
    const stance = stances.get(String(task.id));
    if (task.status === 'completed') {
      if (task.owner === owner && run.tasks.has(String(task.id)) && stance?.kind !== 'accepted') {
        reopenTask(board, task.id);
      }
    } else if (!stance && isRunOwner(task.owner)) {
      releaseTask(board, task.id);
    }
  }

  const held = new Set<string>();
  for (const [id, stance] of stances) {
    const task = board.find(id);
    if (!task || isAnothers(board, task, owner) || isNamesake(run, task)) continue;
    if (stance.kind === 'accepted') {
      const recorded = task.status === 'completed' && task.commit === stance.commit;
      if (!recorded) recordResult(board, id, owner, stance.commit);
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

import { Problem } from '../common/problem';
import { plaitCommand } from '../common/shell-quoting';
import type { Board } from './board';
import { isRunOwner } from './session';
import {
  compareIds,
  DEFAULT_LEASE_MS,
  isManual,
  listIds,
  MAX_NAME_LENGTH,
  type BoardTask,
  type StoredTask,
  type TaskFields,
  type TaskId,
} from './task';

export interface ClaimRequest {
  /** Without it, the ready task with the lowest id that is not manual. */
  id?: TaskId;
  owner: string;
  leaseMs?: number;
}

export interface CompleteOptions {
  /** The owner that the caller expects. Without it, the task is completed whoever holds it. */
  owner?: string;
}

export interface Completed {
  task: BoardTask;
  /** Exactly the tasks that this made ready. */
  unblocked: TaskId[];
}

/** Claiming again renews the lease. */
export function claimTask(board: Board, claim: ClaimRequest): BoardTask {
  const owner = checkedOwner(claim.owner);
  const task = claim.id === undefined ? nextReady(board) : board.get(claim.id);
  refuseCompleted(task);
  refuseOtherOwner(board, task, owner);
  if (!board.isHeld(task)) refuseBlocked(board, task);
  const runId = task.owner === owner ? task.runId : null;
  takeTask(board, task.id, { owner, runId }, claim.leaseMs ?? DEFAULT_LEASE_MS);
  return board.view(task.id);
}

/** Unlike a claim, this never takes back a task that was released. False if it is not the owner's. */
export function renewLease(board: Board, id: TaskId, owner: string, leaseMs: number): boolean {
  const task = board.find(id);
  if (task?.status !== 'in_progress' || task.owner !== owner) return false;
  board.edit(id, { leaseExpiresAt: leaseEnd(board, leaseMs) });
  return true;
}

export function completeTask(board: Board, id: TaskId, options: CompleteOptions = {}): Completed {
  const task = board.get(id);
  const owner = options.owner === undefined ? undefined : checkedOwner(options.owner);
  refuseCompleted(task);
  if (owner !== undefined) refuseOtherOwner(board, task, owner);
  refuseBlocked(board, task);
  // In a run's name, the completion would be the run's to take back.
  const finisher = owner ?? (isRunOwner(task.owner) ? null : task.owner);
  board.edit(id, {
    status: 'completed',
    leaseExpiresAt: null,
    runId: null,
    ...(finisher !== task.owner && { owner: finisher }),
  });
  const unblocked = board.dependentsOf(id).filter((other) => board.isReady(other));
  return { task: board.view(id), unblocked: unblocked.map(({ id }) => id) };
}

export function releaseTask(board: Board, id: TaskId): BoardTask {
  const task = board.get(id);
  refuseCompleted(task);
  if (task.status === 'in_progress') board.edit(id, UNCLAIMED);
  return board.view(id);
}

/** Takes back a completion. The tasks that are completed after it stay so. */
export function reopenTask(board: Board, id: TaskId): BoardTask {
  const { status, owner, commit, reopened } = board.get(id);
  if (status !== 'completed') {
    const remedy = `${plaitCommand('board', 'get', String(id))} shows its state.`;
    throw new Problem('not-completed', `Task ${id} is not completed.`, remedy);
  }
  withdrawResult(board, id);
  // To the run that still has the result, it is now another task.
  if (commit !== null || isRunOwner(owner)) board.edit(id, { reopened: reopened + 1 });
  return board.view(id);
}

// The next three check nothing. They are for a board run, whose journal has decided already.

export type Holder = Pick<TaskFields, 'owner' | 'runId'>;

export function takeTask(board: Board, id: TaskId, holder: Holder, leaseMs: number): void {
  board.edit(id, { status: 'in_progress', ...holder, leaseExpiresAt: leaseEnd(board, leaseMs) });
}

export function recordResult(
  board: Board,
  id: TaskId,
  holder: Holder,
  commit: string | null,
): void {
  board.edit(id, { status: 'completed', ...holder, leaseExpiresAt: null, commit, landed: false });
}

export function withdrawResult(board: Board, id: TaskId): void {
  board.edit(id, { ...UNCLAIMED, commit: null, landed: false });
}

const UNCLAIMED = { status: 'pending', owner: null, runId: null, leaseExpiresAt: null } as const;

function leaseEnd({ now }: Board, leaseMs: number): string {
  return new Date(now + leaseMs).toISOString();
}

function nextReady(board: Board): StoredTask {
  let next: StoredTask | undefined;
  for (const task of board.all()) {
    const isEarlier = !next || compareIds(task.id, next.id) < 0;
    if (isEarlier && board.isReady(task) && !isManual(task.plait)) next = task;
  }
  if (next) return next;
  const open = board.all().filter(({ status }) => status !== 'completed');
  const held = open.filter((task) => board.isHeld(task)).length;
  const forPeople = open.filter(
    (task) => board.isReady(task) || (task.proposed && !board.isHeld(task)),
  ).length;
  const others = forPeople > 0 ? `, ${forPeople} manual or proposed` : '';
  throw new Problem(
    'nothing-ready',
    `No task is ready: ${held} in progress, ${open.length - held - forPeople} blocked${others}.`,
    open.length > 0 ? 'Try again when one has been completed.' : 'Create a task first.',
  );
}

function checkedOwner(owner: string): string {
  const name = owner.trim();
  if (name !== '' && name.length <= MAX_NAME_LENGTH) return name;
  const message = `An owner's name needs 1 to ${MAX_NAME_LENGTH} characters.`;
  throw new Problem('usage', message, 'Give a short name.', 'invalid');
}

function refuseCompleted({ id, status }: StoredTask): void {
  if (status !== 'completed') return;
  const remedy = `Create a new task for what is left to do, or take it back with ${plaitCommand('board', 'reopen', String(id))}.`;
  throw new Problem('already-completed', `Task ${id} is already completed.`, remedy);
}

function refuseOtherOwner(board: Board, task: StoredTask, owner: string): void {
  if (!board.isHeld(task) || task.owner === owner) return;
  const until = task.leaseExpiresAt === null ? '' : ` until ${task.leaseExpiresAt}`;
  throw new Problem(
    'claimed',
    `Task ${task.id} is claimed by ${task.owner ?? 'someone else'}${until}.`,
    'Take another task, or release this one if its owner is gone.',
  );
}

function refuseBlocked(board: Board, task: StoredTask): void {
  if (task.proposed) {
    const remedy = `A person approves it with ${plaitCommand('board', 'approve', String(task.id))}.`;
    throw new Problem('proposed', `Task ${task.id} is only proposed.`, remedy);
  }
  const open = board.openBlockersOf(task);
  if (open.length === 0) return;
  const named = open.map((id) => (board.find(id) ? id : `${id} (missing or unreadable)`));
  throw new Problem(
    'blocked',
    `Task ${task.id} is blocked by ${listIds(named)}.`,
    'Complete its blockers first, or change them.',
  );
}

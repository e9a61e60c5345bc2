import { Problem } from '../common/problem';
import type { Board } from './board';
import { isRunOwner } from './session';
import {
  compareIds,
  DEFAULT_LEASE_MS,
  listIds,
  MAX_NAME_LENGTH,
  type BoardTask,
  type StoredTask,
  type TaskId,
} from './task';

export interface ClaimRequest {
  /** Without it, the ready task with the lowest id. */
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
  takeTask(board, task.id, owner, claim.leaseMs ?? DEFAULT_LEASE_MS);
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
  // A board run reopens any task that is completed in its name but has no result.
  const finisher = owner ?? (isRunOwner(task.owner) ? null : task.owner);
  board.edit(id, {
    status: 'completed',
    leaseExpiresAt: null,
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

// The next three check nothing. They are for a board run, whose journal has decided already.

export function takeTask(board: Board, id: TaskId, owner: string, leaseMs: number): void {
  board.edit(id, { status: 'in_progress', owner, leaseExpiresAt: leaseEnd(board, leaseMs) });
}

export function recordResult(board: Board, id: TaskId, owner: string, commit: string | null): void {
  board.edit(id, { status: 'completed', owner, leaseExpiresAt: null, commit });
}

export function reopenTask(board: Board, id: TaskId): void {
  board.edit(id, { ...UNCLAIMED, commit: null });
}

const UNCLAIMED = { status: 'pending', owner: null, leaseExpiresAt: null } as const;

function leaseEnd({ now }: Board, leaseMs: number): string {
  return new Date(now + leaseMs).toISOString();
}

function nextReady(board: Board): StoredTask {
  let next: StoredTask | undefined;
  for (const task of board.all()) {
    if ((!next || compareIds(task.id, next.id) < 0) && board.isReady(task)) next = task;
  }
  if (next) return next;
  const open = board.all().filter(({ status }) => status !== 'completed');
  const held = open.filter((task) => board.isHeld(task)).length;
  throw new Problem(
    'nothing-ready',
    `No task is ready: ${held} in progress, ${open.length - held} blocked.`,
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
  const remedy = 'Create a new task for what is left to do.';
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
  const open = board.openBlockersOf(task);
  if (open.length === 0) return;
  const named = open.map((id) => (board.find(id) ? id : `${id} (missing or unreadable)`));
  throw new Problem(
    'blocked',
    `Task ${task.id} is blocked by ${listIds(named)}.`,
    'Complete its blockers first, or change them.',
  );
}

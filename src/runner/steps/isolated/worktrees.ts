import { Problem } from '../../../common/problem';
import type { RunEvent } from '../../../engine/events';
import type { Worktree } from '../../../executor/worktree/worktree';
import { revOf, type Rev } from '../../../git/revisions';
import { taskPrefix } from '../../names';
import type { Services } from '../../services';
import { describeFailure, runCommand } from '../command';
import { baselineOf } from '../facts';
import type { Job } from '../job';
import { moveTaskBranch } from './branches';

/** The task's worktree: the one it holds, or a new one with as much of its work as was saved. */
export async function openWorktree(job: Job): Promise<Worktree> {
  const held = await heldWorktree(job);
  if (held) return held;

  const { id, run, services } = job;
  const { plan, lastWorktree } = job.task();
  const start = await startingPoint(job);
  // The integration branch stays free, for the person to check out.
  const branch = plan.work.kind === 'merge' ? null : plan.branch;
  if (branch !== null) await moveTaskBranch(job, start.commit);
  const worktree = await services.pool.lease({
    start,
    branch,
    checkout: job.caller().checkout,
    copy: run.settings.copy,
    keep: run.settings.keep,
    snapshotPrefix: taskPrefix(run.origin, id),
    prefer: lastWorktree ?? undefined,
  });
  try {
    await setUp(job, worktree);
    // Only now, so that a task never goes on in a worktree whose setup was cut short.
    job.record({ type: 'worktree-changed', task: id, worktree: worktree.path });
  } catch (error) {
    await services.pool.release(worktree.path);
    throw error;
  }
  return worktree;
}

/** Null if the task holds none, or if it was deleted. */
export async function heldWorktree(job: Job): Promise<Worktree | null> {
  const { worktree } = job.task();
  if (worktree === null) return null;
  const held = await job.services.pool.held(worktree);
  if (!held) {
    job.record({ type: 'worktree-changed', task: job.id, worktree: null });
    await job.services.pool.release(worktree);
  }
  return held;
}

export async function snapshotWorktree(job: Job): Promise<void> {
  job.record(...(await snapshotEvents(job.services, job.id, job.task().worktree, true)));
}

/** Snapshots a worktree in a task's name. `ofWorktree`: the task may go on from this snapshot. */
export async function snapshotEvents(
  { pool }: Services,
  task: string,
  path: string | null,
  ofWorktree: boolean,
): Promise<RunEvent[]> {
  const worktree = path === null ? null : await pool.held(path);
  const ref = await worktree?.snapshot();
  return ref ? [{ type: 'snapshot-saved', task, ref, ofWorktree }] : [];
}

async function startingPoint(job: Job): Promise<Rev> {
  const { lastSnapshot, attempt } = job.task();
  const saved = lastSnapshot === null ? null : await revOf(job.services.repository, lastSnapshot);
  const { commit, tree } = saved ?? attempt?.progress.result ?? baselineOf(job);
  return { commit, tree };
}

async function setUp(job: Job, worktree: Worktree): Promise<void> {
  const { setup } = job.run.settings;
  const { work, check } = job.task().plan;
  if (setup === null || (work.kind === 'merge' && check.length === 0)) return;
  job.show({ stage: 'setup' });
  const { failure, output } = await worktree.setUp(() => runCommand(job, setup, worktree.path));
  if (failure === null) return;
  throw new Problem(
    'setup-failed',
    `The setup command ${describeFailure(setup, failure, output)}`,
    '(`plait logs` has its output. Mend `workspace.setup`, and run again.)',
  );
}

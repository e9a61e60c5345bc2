import type { RunEvent } from '../../engine/events';
import type { LiveRun } from '../live/live-run';
import { snapshotEvents } from '../steps/isolated/worktrees';
import { isContainedInBase } from './base-branch';

/** Ends a run for good: stops it, snapshots what its worktrees hold, and gives them back. */
export async function retire(live: LiveRun): Promise<void> {
  await live.apply(live.interruption('user'));
  await live.source?.close();
  const giveBack = async (task: string, path: string | null, letGo: RunEvent): Promise<void> => {
    if (path === null) return;
    await live.apply([...(await snapshotEvents(live.services, task, path, false)), letGo]);
    await live.services.pool.release(path);
  };
  for (const [task, { worktree }] of [...live.run.tasks]) {
    await giveBack(task, worktree, { type: 'worktree-changed', task, worktree: null });
  }
  for (const conflict of [...live.run.conflicts.values()]) {
    await giveBack(conflict.owner, conflict.worktree, {
      type: 'conflict-changed',
      conflict: { ...conflict, worktree: null },
    });
  }
}

export async function markLanded(live: LiveRun): Promise<void> {
  await live.apply([{ type: 'landed' }]);
  await retire(live);
}

/** A run also counts as landed once its base branch contains its integration. */
export async function noticeLanding(live: LiveRun): Promise<void> {
  if (!live.run.landed && (await isContainedInBase(live))) await markLanded(live);
}

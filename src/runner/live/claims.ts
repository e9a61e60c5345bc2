import type { RunEvent } from '../../engine/events';
import type { Run } from '../../engine/run';
import type { WorktreePool } from '../../executor/worktree/pool';
import { runPrefix, taskPrefix } from '../names';

/**
 * Lets go of the worktrees that have served another task since the run last named them, as happens
 * while its journal cannot be read. The other task's files must not become this one's result.
 */
export async function disownReused(run: Run, pool: WorktreePool): Promise<RunEvent[]> {
  const isAnothers = async (path: string | null, prefix: string): Promise<boolean> => {
    const held = path === null ? null : await pool.held(path);
    return held !== null && !`${held.snapshotPrefix}/`.startsWith(`${prefix}/`);
  };
  const events: RunEvent[] = [];
  for (const [task, { worktree }] of run.tasks) {
    if (await isAnothers(worktree, taskPrefix(run.origin, task))) {
      events.push({ type: 'worktree-changed', task, worktree: null });
    }
  }
  for (const conflict of run.conflicts.values()) {
    if (await isAnothers(conflict.worktree, runPrefix(run.origin))) {
      events.push({ type: 'conflict-changed', conflict: { ...conflict, worktree: null } });
    }
  }
  return events;
}

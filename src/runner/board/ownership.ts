import type { Holder } from '../../board/claims';
import { runOwner } from '../../board/session';
import type { TaskFields } from '../../board/task';
import type { Run } from '../../engine/model';
import { runIdOf } from '../../plan/names';

export function holderOf({ header }: Run): Holder {
  return { owner: runOwner(header.runNumber), runId: runIdOf(header) };
}

/** Whether this very run claimed or completed the task, and not another clone's of the same number. */
export function isOwn(run: Run, task: Holder & Pick<TaskFields, 'id'>): boolean {
  const { owner, runId } = holderOf(run);
  if (task.owner !== owner) return false;
  if (task.runId !== null || run.header.id !== undefined) return task.runId === runId;
  // Release 0.1.0 wrote no run id.
  return (run.tasks.get(String(task.id))?.attempts.length ?? 0) > 0;
}

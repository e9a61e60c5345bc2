import { Problem } from '../common/problem';
import { allTasksOf, taskIn, type RunStatus, type TaskStatus } from '../protocol/status';
import { nearest } from '../workflow/nearest';

export function statusOfTask(status: RunStatus, id: string): TaskStatus {
  const task = taskIn(status, id);
  if (task) return task;
  const ids = allTasksOf(status).map((each) => each.id);
  throw unknownTask(status.workflow, ids, id);
}

export function unknownTask(workflow: string, ids: readonly string[], id: string): Problem {
  const near = nearest(id, ids);
  return new Problem(
    'unknown-task',
    `${workflow} has no task ${JSON.stringify(id)}.`,
    near === null
      ? '`plait status <workflow>` lists its tasks.'
      : `Did you mean ${JSON.stringify(near)}?`,
    'invalid',
  );
}

import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { BOARD_WORKFLOW } from '../workflow/model';
import type { TaskId } from './task';

/** The owner of the tasks that a board run has claimed. */
export const RUN_OWNER = 'plait board run';

/** The task that a board run started this process for, if any. */
export function ownTaskIn(env: Environment): string | null {
  return env.PLAIT_WORKFLOW === BOARD_WORKFLOW ? (env.PLAIT_TASK ?? null) : null;
}

/** A session of a board run leaves the fate of its own task to the run. */
export function refuseOwnTask(env: Environment, id: TaskId): void {
  if (ownTaskIn(env) !== String(id)) return;
  throw new Problem(
    'own-task',
    `Task ${id} is this session's own. The board run holds it, and completes it once its result is accepted.`,
    'Finish the work and end your turn. File whatever is left as a new task.',
  );
}

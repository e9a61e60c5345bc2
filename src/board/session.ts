import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import type { TaskId } from './task';

/** The workflow that a board run goes by. */
export const BOARD_WORKFLOW = 'board';
/** The owner of the tasks that a board run has claimed. */
export const RUN_OWNER = 'plait board run';

/** A session of a board run leaves the fate of its own task to the run. */
export function refuseOwnTask(env: Environment, id: TaskId): void {
  if (env.PLAIT_WORKFLOW !== BOARD_WORKFLOW || env.PLAIT_TASK !== String(id)) return;
  throw new Problem(
    'own-task',
    `Task ${id} is this session's own, and the board run completes it once its result is accepted.`,
    'Finish the work and end your turn. File whatever is left as a new task.',
  );
}

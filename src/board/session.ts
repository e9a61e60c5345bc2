import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { BOARD_WORKFLOW, type BoardRules } from '../workflow/model';
import type { Board } from './board';
import { createTask, type NewTask } from './edits';
import { MAX_NAME_LENGTH, type BoardTask, type TaskFields } from './task';

/** The owner of the tasks that a board run has claimed or completed. */
export function runOwner(runNumber: number): string {
  return `plait board run ${runNumber}`;
}

export function isRunOwner(owner: string | null): boolean {
  return owner !== null && /^plait board run \d+$/.test(owner);
}

/** The task that a board run started this process for, if any. */
export function ownTaskIn(env: Environment): string | null {
  return env.PLAIT_WORKFLOW === BOARD_WORKFLOW ? (env.PLAIT_TASK ?? null) : null;
}

/** Whether this is that task, and not one with the same id on another board. */
function isOwnTask(env: Environment, task: Pick<TaskFields, 'id' | 'owner'>): boolean {
  return ownTaskIn(env) === String(task.id) && isRunOwner(task.owner);
}

/** Only the board run may change the task that it started this session for. */
export function refuseOwnTask(env: Environment, task: Pick<TaskFields, 'id' | 'owner'>): void {
  if (!isOwnTask(env, task)) return;
  throw new Problem(
    'own-task',
    `Task ${task.id} is this session's own task. The board run completes it when its result is accepted.`,
    'Finish the work and end your turn. Create a new task for any work that is left.',
  );
}

/** What a task of any run is called in `createdBy`. Null outside a task. */
export function taskNameIn({
  PLAIT_TASK: task,
  PLAIT_WORKFLOW: workflow,
}: Environment): string | null {
  if (!task) return null;
  return !workflow || workflow === BOARD_WORKFLOW ? `task ${task}` : `task ${task} of ${workflow}`;
}

interface Filer {
  name: string;
  env: Environment;
  rules: BoardRules;
}

/** Adds an agent's task. Unless it names blockers, it starts from the work that led to it. */
export function fileTask(board: Board, input: NewTask, { name, env, rules }: Filer): BoardTask {
  for (const id of input.blocks ?? []) refuseOwnTask(env, board.get(id));
  const own = board.find(ownTaskIn(env) ?? '');
  return createTask(board, {
    ...input,
    blockedBy: input.blockedBy ?? (own && isOwnTask(env, own) ? [own.id] : []),
    ids: rules.ids,
    createdBy: name.slice(0, MAX_NAME_LENGTH),
    proposed: rules.followUps === 'propose',
  });
}

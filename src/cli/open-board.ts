import { resolve } from 'node:path';
import { taskNameIn } from '../board/session';
import { boardOf, BoardStore } from '../board/store';
import { Problem } from '../common/problem';
import { findRepository, type Repository } from '../git/repository';
import { boardSettingsFile } from '../project/workflow-files';
import type { Invocation, OutputOptions } from './invocation';

export interface BoardOptions extends OutputOptions {
  dir?: string;
}

export interface OpenBoard {
  store: BoardStore;
  /** Null if `--dir` is used outside a repository. */
  repository: Repository | null;
  /** It need not exist. */
  settingsFile: string;
  /** What the task is called in which the command runs, if that is one of this repository's. */
  task: string | null;
}

export async function openBoard(
  { cwd, env }: Invocation,
  { dir }: BoardOptions,
): Promise<OpenBoard> {
  const found = findRepository(cwd);
  const repository = await (dir === undefined ? found : found.catch(() => null));
  // A task's tests may use Plait in a repository of their own.
  const home =
    env.PLAIT_TASK && env.PLAIT_REPO && (await findRepository(env.PLAIT_REPO).catch(() => null));
  const isInTask = !!home && home.commonDir === (repository ?? home).commonDir;
  const folder = dir ?? (isInTask ? env.PLAIT_BOARD : undefined);
  return {
    store: folder === undefined ? boardOf(await found) : new BoardStore(resolve(cwd, folder)),
    repository,
    settingsFile: boardSettingsFile(repository?.checkout ?? cwd),
    task: isInTask ? taskNameIn(env) : null,
  };
}

/** A guard against accidents, not a sandbox. `what` is only for a person to do. */
export function refuseInTask({ task }: OpenBoard, what: string): void {
  if (task === null) return;
  throw new Problem(
    'inside-task',
    `This command was run inside ${task}, and a task may not ${what}.`,
    'Leave that to a person, in a terminal of their own.',
  );
}

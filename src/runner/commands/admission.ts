import { resolve } from 'node:path';
import { Problem } from '../../common/problem';
import { plansOf, usesCommits, type Run } from '../../engine/run';
import { findRepository, type Repository } from '../../git/repository';
import { loadBoardSettings } from '../../project/board-settings';
import { loadWorkflow } from '../../project/load';
import type { Caller } from '../../protocol/requests';
import type { LiveRun } from '../live/live-run';
import type { Runs } from '../live/runs';
import { taskEnvOf, type Surroundings } from '../live/surroundings';

// What must hold before a client may move a run on.

export function repositoryOf({ services }: Runs, { checkout }: Caller): Repository {
  return { ...services.repository, checkout };
}

export async function isInsideTask({ services }: Runs, { env }: Caller): Promise<boolean> {
  if (!env.PLAIT_TASK || !env.PLAIT_REPO) return false;
  const own = await findRepository(env.PLAIT_REPO).catch(() => null);
  return own?.commonDir === services.repository.commonDir;
}

/** A guard against accidents, not a sandbox. */
export async function refuseInsideTask(runs: Runs, caller: Caller): Promise<void> {
  if (!(await isInsideTask(runs, caller))) return;
  throw new Problem(
    'inside-task',
    `This command was run inside the task ${caller.env.PLAIT_TASK ?? ''}, and a task may not steer its own repository's runs.`,
    'Run it from a terminal of your own.',
  );
}

export function refuseSecondSharedRun(runs: Runs, workflow: string): void {
  const other = runs
    .all()
    .find(({ run, active }) => !usesCommits(run) && active && run.origin.workflow !== workflow);
  if (!other) return;
  throw new Problem(
    'workspace-busy',
    `${other.run.origin.workflow} is at work in the shared workspace, where one run is live at a time.`,
    'Wait for it, or stop it.',
  );
}

export function refuseLanded({ landed, origin }: Run): void {
  if (!landed) return;
  throw new Problem(
    'landed',
    `Run ${origin.runNumber} of ${origin.workflow} has landed.`,
    'Start a new one with `plait run`.',
  );
}

/** Checks that the caller may move the run on, and returns what its tasks would then start from. */
export async function admit(runs: Runs, live: LiveRun, caller: Caller): Promise<Surroundings> {
  await refuseInsideTask(runs, caller);
  refuseLanded(live.run);
  if (!usesCommits(live.run)) refuseSecondSharedRun(runs, live.run.origin.workflow);
  const taskEnv = live.currentSurroundings?.taskEnv ?? (await readTaskEnv(live.run, caller));
  return { caller, taskEnv };
}

/** The journal has no `env` values, so a new runner needs the file for them. */
async function readTaskEnv(run: Run, { checkout }: Caller): Promise<Surroundings['taskEnv']> {
  if (!plansOf(run).some(({ hasEnv }) => hasEnv)) return new Map();
  const file = resolve(checkout, run.settings.file);
  const loading = run.settings.board ? loadBoardSettings(file) : loadWorkflow(file, null);
  const loaded = await loading.catch(() => null);
  if (loaded?.workflow) return taskEnvOf(loaded.workflow);
  throw new Problem(
    'invalid-workflow',
    `The tasks' \`env\` is not stored with the run, and ${file} is missing or has errors.`,
    'Mend the file, and try again.',
  );
}

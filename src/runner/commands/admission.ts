import { resolve } from 'node:path';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { specsOf, type Run } from '../../engine/model';
import { findRepository, type Repository } from '../../git/repository';
import { isShared } from '../../plan/from-workflow';
import { loadBoardSettings } from '../../project/board-settings';
import { loadWorkflow } from '../../project/load';
import type { Caller, Params } from '../../protocol/requests';
import {
  taskIn,
  allTasksOf,
  runReplaced,
  type RunStatus,
  type TaskStatus,
} from '../../protocol/status';
import { nearest } from '../../workflow/nearest';
import type { RunController } from '../controller';
import {
  launchContextOf,
  requireIsolation,
  taskEnvOf,
  type LaunchContext,
} from '../launch-context';
import type { Runs } from '../runs';

// What must hold before a client may act on a run.

export function repositoryOf({ services }: Runs, { checkout }: Caller): Repository {
  return { ...services.repository, checkout };
}

/** The workflow's current run, unless the request is about one that it has replaced. */
export function requireRun(runs: Runs, { workflow, runNumber }: Params<'pause'>): RunController {
  const controller = runs.require(workflow);
  const current = controller.run.header.runNumber;
  if (runNumber === undefined || runNumber === current) return controller;
  throw runReplaced(workflow, runNumber, current);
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
    `This command was run inside the task ${caller.env.PLAIT_TASK ?? ''}, and a task may not control its own repository's runs.`,
    'Run it from a terminal of your own.',
  );
}

export function refuseSecondSharedRun(runs: Runs, { header }: Pick<Run, 'header'>): void {
  const other = runs
    .all()
    .find(
      ({ run, active }) =>
        isShared(run.header) && active && run.header.workflow !== header.workflow,
    );
  if (!other || !isShared(header)) return;
  throw new Problem(
    'workspace-busy',
    `${other.run.header.workflow} is running in the shared workspace, where only one run can be live.`,
    'Wait for it, or stop it.',
  );
}

/** For a command that `stop`, `shutdown` or its client's end has overtaken. */
export function refuseIfCancelled(signal: AbortSignal, command: string): void {
  if (!signal.aborted) return;
  throw new Problem('cancelled', `\`${command}\` was stopped before it began.`, 'Try it again.');
}

/** A run has also landed for as long as its base branch contains it. */
export async function hasLanded(runs: Runs, controller: RunController): Promise<boolean> {
  await runs.statusesOf([controller]);
  return controller.run.closed === 'landed' || controller.status.state === 'landed';
}

export async function refuseClosed(runs: Runs, controller: RunController): Promise<void> {
  const end = controller.run.closed ?? ((await hasLanded(runs, controller)) ? 'landed' : null);
  if (!end) return;
  const { runNumber, workflow } = controller.run.header;
  const cause = `Run ${runNumber} of ${workflow} has ${end === 'landed' ? end : 'been discarded'}.`;
  // Landed tickets stay in their run, so that they are not done again.
  const goesOn = !controller.run.closed && !controller.run.settings.integration;
  const next = goesOn ? 'Run new or changed tasks' : 'Start a new one';
  throw new Problem(end, cause, `${next} with ${plaitCommand('run', workflow)}.`);
}

/** Checks that the caller may move the run on, and returns what its tasks would then start from. */
export async function admit(
  runs: Runs,
  controller: RunController,
  caller: Caller,
): Promise<LaunchContext> {
  const { run, launchContext } = controller;
  await refuseInsideTask(runs, caller);
  await refuseClosed(runs, controller);
  requireKnownCheckout(runs, run, caller);
  const checkout = isShared(run.header) ? controller.checkout() : caller.checkout;
  const taskEnv = launchContext?.taskEnv ?? (await readTaskEnv(run, checkout));
  const context = await launchContextOf(runs.services, { caller, taskEnv }, specsOf(run));
  // A run that is done can land from any shell. Should it start a process, that is refused then.
  if (controller.status.state !== 'done') requireIsolation(context, specsOf(run));
  // Last, so that no other workflow can start between this and the caller's events.
  refuseSecondSharedRun(runs, run);
  return context;
}

/** Journal format 1 did not record where a shared workspace is. Most are in the main checkout. */
function requireKnownCheckout(runs: Runs, run: Run, caller: Caller): void {
  const { header, settings } = run;
  const isMain = caller.checkout === runs.services.repository.mainCheckout;
  const isKnown = settings.checkout === null ? isMain : !hasLostItsWorktree(runs, run);
  if (isKnown || !isShared(header)) return;
  throw new Problem(
    'unknown-checkout',
    `An earlier Plait began ${header.workflow}, and did not record in which checkout it works.`,
    `Use ${plaitCommand('run', header.workflow)} once in that checkout. The run then stays there.`,
  );
}

/**
 * In a bare repository, release 0.1.0 took the worktree that started the runner for the main
 * checkout, and so recorded an empty path for a shared workspace there.
 */
function hasLostItsWorktree({ services: { repository } }: Runs, { settings }: Run): boolean {
  return repository.isBare === true && settings.checkout === '';
}

/** The journal has no `env` values, so a new runner needs the file for them. */
async function readTaskEnv(run: Run, checkout: string): Promise<LaunchContext['taskEnv']> {
  if (!specsOf(run).some(({ hasEnv }) => hasEnv)) return new Map();
  const file = resolve(checkout, run.settings.file);
  const loading = run.settings.board ? loadBoardSettings(file) : loadWorkflow(file, null);
  const loaded = await loading.catch(() => null);
  if (loaded?.workflow) return taskEnvOf(loaded.workflow);
  throw new Problem(
    'invalid-workflow',
    `The tasks' \`env\` is not stored with the run, and ${file} is missing or has errors.`,
    'Fix the file, and try again.',
  );
}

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
      ? `${plaitCommand('status', workflow)} lists its tasks.`
      : `Did you mean ${JSON.stringify(near)}?`,
    'invalid',
  );
}

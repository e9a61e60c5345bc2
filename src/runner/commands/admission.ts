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
  allTasksOf,
  runReplaced,
  taskIn,
  type RunStatus,
  type TaskAction,
  type TaskStatus,
} from '../../protocol/status';
import { commandAbout, nameOf } from '../../protocol/status-text';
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

const APPLIES_TO: Record<TaskAction, string> = {
  accept: 'a task in review, or one that failed by its check or outputs',
  revise: 'an agent task that has started, and whose upstream has not changed since',
  redo: 'a task that has started or is skipped, and to a candidate that has started',
  skip: 'any task that is not yet skipped, but not to the integration',
  finish: 'a live session, or a conflict that you have resolved',
  restore:
    'a task that has a snapshot of its own work, or to any task with a commit named, but not to the integration',
  stop: 'a task that is running or waits for a rate limit',
  choose:
    'a candidate that has passed and is not the winner yet, or to any with a result once none can pass',
};

/** Returns the tasks that it applies to: this one, or those of the items of its `forEach`. */
export function requireAction({ status }: RunController, id: string, action: TaskAction): string[] {
  const task = statusOfTask(status, id);
  const { actions, state, reason } = task;
  const meant = (task.items ?? [task]).filter((it) => it.actions.includes(action));
  if (actions.includes(action)) return meant.map((it) => it.id);
  throw new Problem(
    'not-applicable',
    `Cannot ${action} ${nameOf(task)}: it is ${state}${reason ? ` (${reason})` : ''}.`,
    `\`${action}\` applies to ${APPLIES_TO[action]}.`,
  );
}

/** `wanted` is a commit's id, or its start, as a person gave it. */
export function requireCommit(
  wanted: string | undefined,
  actual: string | null,
  workflow: string,
  task?: TaskStatus,
): void {
  if (wanted === undefined) return;
  if (!/^[0-9a-f]{4,64}$/i.test(wanted)) {
    const remedy = `Give the \`commit\` that ${plaitCommand('status', workflow, '--json')} shows, or at least its first 4 digits.`;
    throw new Problem(
      'usage',
      `${JSON.stringify(wanted)} is not the id of a commit.`,
      remedy,
      'invalid',
    );
  }
  if (actual?.startsWith(wanted.toLowerCase())) return;
  throw new Problem(
    'other-result',
    `The result of ${task ? nameOf(task) : workflow} is ${actual?.slice(0, 10) ?? 'no commit'}, not ${wanted}.`,
    `Look at it with ${task ? commandAbout('diff', workflow, task) : plaitCommand('diff', workflow)}, then try again.`,
  );
}

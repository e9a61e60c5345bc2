import { Problem } from '../../common/problem';
import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { resolutionsOf } from '../../engine/assess';
import { decide, type Decision } from '../../engine/decide';
import {
  activityOf,
  attemptOf,
  conflictOf,
  resultOf,
  resumableSessionOf,
  runningStepOf,
  taskOf,
  type Task,
} from '../../engine/model';
import { isShared } from '../../plan/from-workflow';
import type { Replies } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { requireResult, type RunStatus, type TaskAction } from '../../protocol/status';
import type { UpstreamPolicy } from '../../workflow/model';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { admit, isInsideTask, requireRun, statusOfTask } from './admission';
import { finishConflict, saveResolutions } from './conflict';

const APPLIES_TO: Record<TaskAction, string> = {
  accept: 'a task in review, or one that failed by its check or outputs',
  revise: 'an agent task that has started, and whose upstream has not changed since',
  redo: 'a task that has started or is skipped',
  skip: 'any task that is not yet skipped, but not to the integration',
  finish: 'a live session, or a conflict that you have resolved',
  restore:
    'a task that has a snapshot of its own work, or to any task with a commit named, but not to the integration',
  stop: 'a task that is running or waits for a rate limit',
};

type TaskDecision = Decision & { kind: 'accept' | 'revise' | 'redo' | 'skip' | 'restore' };

export async function decideOn(
  runs: Runs,
  request: Params<'skip'> & { onUpstreamChange?: UpstreamPolicy },
  decision: TaskDecision,
  prepare?: (controller: RunController) => Promise<void>,
): Promise<RunStatus> {
  const { task, caller, result } = request;
  const controller = requireRun(runs, request);
  const launchContext = await admit(runs, controller, caller);
  const requireApplicable = (): void => {
    requireResult(result, statusOfTask(controller.status, task));
    // A commit can be restored to a task that has no snapshot, so `restore` checks for itself.
    if (decision.kind !== 'restore') requireAction(controller, task, decision.kind);
  };
  requireApplicable();
  await prepare?.(controller);
  // The run has not stood still meanwhile.
  requireApplicable();
  controller.launchContext = launchContext;
  return controller.apply(decide(controller.run, task, decision, request.onUpstreamChange));
}

export function revise(runs: Runs, request: Params<'revise'>): Promise<RunStatus> {
  return decideOn(runs, request, { kind: 'revise', message: request.message });
}

export function accept(runs: Runs, request: Params<'accept'>): Promise<RunStatus> {
  const { task: id, commit } = request;
  return decideOn(runs, request, { kind: 'accept' }, async ({ run, status, services }) => {
    if (commit === undefined) return;
    requireCommit(commit, statusOfTask(status, id).commit, request.workflow, id);
    const task = taskOf(run, id);
    const ref = attemptOf(task)?.workspace?.ref;
    const held = ref && !isShared(run.header) ? await services.worktrees.reopen(ref) : null;
    if (!held || (await held.worktree.peek()) === resultOf(task)?.tree) return;
    throw new Problem(
      'other-result',
      `The worktree of ${id} has been edited since ${commit} was made, and \`accept\` would take those edits too.`,
      `See them with ${taskCommand('diff', request.workflow, id)}. Then undo them, or take them with ${taskCommand('accept', request.workflow, id)}.`,
    );
  });
}

/** `wanted` is a commit's id, or its start, as a person gave it. */
export function requireCommit(
  wanted: string | undefined,
  actual: string | null,
  workflow: string,
  task?: string,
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
    `The result of ${task ?? workflow} is ${actual?.slice(0, 10) ?? 'no commit'}, not ${wanted}.`,
    `Look at it with ${task === undefined ? plaitCommand('diff', workflow) : taskCommand('diff', workflow, task)}, then try again.`,
  );
}

/** It also opens the conflicts again that were resolved for the task's baseline. */
export async function redo(runs: Runs, request: Params<'redo'>): Promise<Replies['redo']> {
  const { workflow, task: id, message: note } = request;
  const { run, status: before } = requireRun(runs, request);
  const { agent, revisions } = statusOfTask(before, id);
  if (note !== undefined && agent === null) {
    const remedy = `Leave out the message: ${taskCommand('redo', workflow, id)}.`;
    throw new Problem('usage', `${id} has no agent to take a message.`, remedy, 'invalid');
  }
  const resolutions = request.keepResolutions ? [] : resolutionsOf(run, taskOf(run, id));
  const status = await decideOn(
    runs,
    request,
    { kind: 'redo', reopen: resolutions.map(({ key }) => key), note },
    (controller) => saveResolutions(controller, id, resolutions),
  );
  return { ...status, droppedRevisions: revisions };
}

/** Opens the session of a task in review, for the person to talk to. */
export async function resume(runs: Runs, request: Params<'resume'>): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  const launchContext = await admit(runs, controller, request.caller);
  const { id, state } = statusOfTask(controller.status, request.task);
  if (state !== 'review' || !resumableSessionOf(attemptOf(taskOf(controller.run, id)))) {
    const cause = `${id} is not an agent task in review, so it has no session to open.`;
    throw new Problem(
      'not-live',
      cause,
      `${taskCommand('logs', request.workflow, id)} shows its output.`,
    );
  }
  controller.launchContext = launchContext;
  return controller.apply(decide(controller.run, id, { kind: 'resume' }));
}

export async function finish(runs: Runs, request: Params<'finish'>): Promise<RunStatus> {
  const { workflow, task: id, caller, whenIdle } = request;
  const controller = requireRun(runs, request);
  // An agent may end its own session, as when it leaves a server running.
  const itself = caller.env.PLAIT_TASK === id && caller.env.PLAIT_WORKFLOW === workflow;
  const launchContext =
    itself && (await isInsideTask(runs, caller))
      ? controller.requireLaunchContext()
      : await admit(runs, controller, caller);
  requireResult(request.result, statusOfTask(controller.status, id));
  requireAction(controller, id, 'finish');
  controller.launchContext = launchContext;

  const task = (): Task => taskOf(controller.run, id);
  const conflict = conflictOf(controller.run, task());
  if (conflict && !runningStepOf(task()))
    return finishConflict(controller, conflict, { dropBoth: request.dropBoth ?? false });
  const sessionEnded = controller.runnerOf(id).finishSession({ whenIdle });
  if (whenIdle) return controller.status;
  await sessionEnded;
  // A full disk must not hold up the answer.
  await controller.until(() => !isTakingResult(task()) || 'problem' in controller.status);
  return controller.status;
}

/** This is quick, and would show as the agent still at work. Checks have a stage of their own. */
function isTakingResult(task: Task): boolean {
  const activity = activityOf(task);
  if (activity.kind !== 'running') return false;
  return activity.step === 'capture' || (activity.step === 'verify' && activity.stage === 'agent');
}

export function requireAction({ status }: RunController, id: string, action: TaskAction): void {
  const { actions, state, reason } = statusOfTask(status, id);
  if (actions.includes(action)) return;
  throw new Problem(
    'not-applicable',
    `Cannot ${action} ${id}: it is ${state}${reason ? ` (${reason})` : ''}.`,
    `\`${action}\` applies to ${APPLIES_TO[action]}.`,
  );
}

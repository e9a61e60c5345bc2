import { Problem } from '../../common/problem';
import { decide, stopRun, type Decision } from '../../engine/decide';
import {
  activityOf,
  attemptOf,
  conflictOf,
  resumableSessionOf,
  runningStepOf,
  taskOf,
  type OpenConflict,
  type Task,
} from '../../engine/model';
import { conflictClosed } from '../../engine/outcomes';
import type { Params } from '../../protocol/requests';
import type { RunStatus, TaskAction } from '../../protocol/status';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { concludeMerge } from '../steps/resolve';
import { admit, isInsideTask, refuseLanded, statusOfTask } from './admission';

const APPLIES_TO: Record<TaskAction, string> = {
  accept: 'a task in review, or one that failed by its check or outputs',
  revise: 'an agent task that has started, and whose upstream has not changed since',
  redo: 'a task that has started or is skipped',
  skip: 'any task that is not yet skipped, but not to the integration',
  finish: 'a live session, or a conflict that you have resolved',
  restore: 'a task that has a snapshot of its own work, but not to the integration',
  stop: 'a task that is running or waits for a rate limit',
};

export async function decideOn(
  runs: Runs,
  { workflow, task, caller }: Params<'accept'>,
  decision: Decision & { kind: 'accept' | 'revise' | 'redo' | 'skip' | 'restore' },
): Promise<RunStatus> {
  const controller = runs.require(workflow);
  const launchContext = await admit(runs, controller, caller);
  requireAction(controller, task, decision.kind);
  controller.launchContext = launchContext;
  return controller.apply(decide(controller.run, task, decision));
}

export async function restore(runs: Runs, request: Params<'restore'>): Promise<RunStatus> {
  const { task, snapshot: wanted = '' } = request;
  const controller = runs.require(request.workflow);
  await refuseLanded(runs, controller);
  requireAction(controller, task, 'restore');
  const snapshot = taskOf(controller.run, task).snapshots.findLast(
    ({ ref, baselineTree }) => baselineTree !== null && ref.endsWith(wanted),
  );
  if (snapshot) return decideOn(runs, request, { kind: 'restore', snapshot: snapshot.ref });
  const cause = `${wanted} is not a snapshot of the work of ${task}.`;
  const remedy = '`plait status <workflow>` lists its snapshots.';
  throw new Problem('no-snapshot', cause, remedy, 'invalid');
}

export async function pause(runs: Runs, { workflow }: Params<'pause'>): Promise<RunStatus> {
  const controller = runs.require(workflow);
  await refuseLanded(runs, controller);
  return controller.apply(controller.run.hold ? [] : [{ type: 'held', hold: 'paused' }]);
}

export async function stop(runs: Runs, { workflow, task }: Params<'stop'>): Promise<RunStatus> {
  const controller = runs.require(workflow);
  const { run, status } = controller;
  if (task !== undefined) {
    requireAction(controller, task, 'stop');
    return controller.stop(decide(run, task, { kind: 'stop' }), { task });
  }
  const isOver = status.state === 'done' || status.state === 'landed';
  const commands = runs.commands.cancel(workflow);
  return controller.stop(isOver ? [] : stopRun(run, 'user'), { commands });
}

/** Opens the session of a task in review, for the person to talk to. */
export async function resume(runs: Runs, request: Params<'resume'>): Promise<RunStatus> {
  const controller = runs.require(request.workflow);
  const launchContext = await admit(runs, controller, request.caller);
  const { id, state } = statusOfTask(controller.status, request.task);
  if (state !== 'review' || !resumableSessionOf(attemptOf(taskOf(controller.run, id)))) {
    const cause = `${id} is not an agent task in review, so it has no session to open.`;
    throw new Problem('not-live', cause, '`plait logs` shows its output.');
  }
  controller.launchContext = launchContext;
  return controller.apply(decide(controller.run, id, { kind: 'resume' }));
}

export async function finish(runs: Runs, request: Params<'finish'>): Promise<RunStatus> {
  const { workflow, task: id, caller, whenIdle } = request;
  const controller = runs.require(workflow);
  // An agent may end its own session, as when it leaves a server running.
  const itself = caller.env.PLAIT_TASK === id && caller.env.PLAIT_WORKFLOW === workflow;
  const launchContext =
    itself && (await isInsideTask(runs, caller))
      ? controller.requireLaunchContext()
      : await admit(runs, controller, caller);
  requireAction(controller, id, 'finish');
  controller.launchContext = launchContext;

  const task = (): Task => taskOf(controller.run, id);
  const conflict = conflictOf(controller.run, task());
  if (conflict && !runningStepOf(task())) return finishConflict(controller, conflict);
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

async function finishConflict(
  controller: RunController,
  conflict: OpenConflict,
): Promise<RunStatus> {
  const { worktrees, repository } = controller.services;
  const workspace = conflict.workspace === null ? null : await worktrees.reopen(conflict.workspace);
  if (!workspace) {
    const cause = 'The worktree in which the merge was open is gone.';
    throw new Problem('worktree-lost', cause, 'Open the merge again with `plait redo`.');
  }
  const { header } = controller.run;
  const merge = await concludeMerge({ repository, header }, conflict, workspace, {
    byPerson: true,
  });
  if ('problems' in merge) {
    const cause = `The conflict is not resolved (${merge.problems.join('; ')}).`;
    throw new Problem('unresolved', cause, `Resolve it in ${workspace.path}, and finish again.`);
  }
  controller.commit([conflictClosed(conflict.key, merge.tree)]);
  await worktrees.release(workspace.ref);
  return controller.apply([]);
}

function requireAction({ status }: RunController, id: string, action: TaskAction): void {
  const { actions, state, reason } = statusOfTask(status, id);
  if (actions.includes(action)) return;
  throw new Problem(
    'not-applicable',
    `Cannot ${action} ${id}: it is ${state}${reason ? ` (${reason})` : ''}.`,
    `\`${action}\` applies to ${APPLIES_TO[action]}.`,
  );
}

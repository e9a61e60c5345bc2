import { Problem } from '../../common/problem';
import { activityOf, runningStepOf } from '../../engine/activity';
import { resumableSessionOf } from '../../engine/attempt';
import { decide } from '../../engine/decide';
import { attemptOf, conflictOf, taskOf, type Task } from '../../engine/model';
import type { Params } from '../../protocol/requests';
import { requireResult, type RunStatus } from '../../protocol/status';
import { commandAbout, nameOf } from '../../protocol/status-text';
import { labelOf, NATIVE_NAMES } from '../../workflow/model';
import { alternatives } from '../../workflow/spelling';
import type { Runs } from '../runs';
import { admit, isInsideTask, requireAction, requireRun, statusOfTask } from './admission';
import { finishConflict } from './conflict';
import { subjectOf } from './subject';

// Opening and ending an agent's session by hand.

/** Opens the session of a task in review, for the person to talk to. */
export async function resume(runs: Runs, request: Params<'resume'>): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  const launchContext = await admit(runs, controller, request.caller);
  const subject = subjectOf(controller.status, request, 'attach');
  const { id, state } = subject;
  if (state !== 'review' || !resumableSessionOf(attemptOf(taskOf(controller.run, id)))) {
    const cause = `${nameOf(subject)} is not a task of ${alternatives(NATIVE_NAMES.map(labelOf))} in review, so it has no session to open.`;
    throw new Problem(
      'not-live',
      cause,
      `${commandAbout('logs', request.workflow, subject)} shows its output.`,
    );
  }
  controller.launchContext = launchContext;
  return controller.apply(decide(controller.run, id, { kind: 'resume' }));
}

export async function finish(runs: Runs, request: Params<'finish'>): Promise<RunStatus> {
  const { workflow, caller, whenIdle } = request;
  const controller = requireRun(runs, request);
  // An agent may end its own session, as when it leaves a server running.
  const { PLAIT_WORKFLOW, PLAIT_TASK, PLAIT_CANDIDATE } = caller.env;
  const isOwnTask = PLAIT_TASK === request.task && PLAIT_WORKFLOW === workflow;
  const own = (isOwnTask && Number(PLAIT_CANDIDATE)) || undefined;
  const { candidate = own } = request;
  const itself = isOwnTask && candidate === own;
  const { id } = subjectOf(controller.status, { ...request, candidate }, 'finish');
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

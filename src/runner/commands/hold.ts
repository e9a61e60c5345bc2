import { decideAll, deselectTasks, stopRun } from '../../engine/decide';
import type { Params } from '../../protocol/requests';
import { isFinished, type RunStatus } from '../../protocol/status';
import { awaitedBy } from '../after';
import type { Runs } from '../runs';
import { admit, refuseClosed, requireAction, requireRun } from './admission';
import { namedIn } from './subject';

// Pausing and stopping.

export async function pause(runs: Runs, request: Params<'pause'>): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  await refuseClosed(runs, controller);
  return controller.apply(controller.run.hold ? [] : [{ type: 'held', hold: 'paused' }]);
}

export async function unpause(runs: Runs, request: Params<'unpause'>): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  controller.launchContext = await admit(runs, controller, request.caller);
  const status = await controller.apply(
    controller.run.hold === 'paused' ? [{ type: 'held', hold: null }] : [],
  );
  // The run that it follows may have ended meanwhile.
  runs.findReadable(awaitedBy(controller.run) ?? '')?.reconcile();
  return status;
}

export async function stop(runs: Runs, request: Params<'stop'>): Promise<RunStatus> {
  const { workflow, task: named, candidate } = request;
  const controller = requireRun(runs, request);
  const { run, status } = controller;
  if (named !== undefined) {
    const { id: task } = namedIn(status, { task: named, candidate });
    const tasks = requireAction(controller, task, 'stop');
    return controller.stop(decideAll(run, tasks, { kind: 'stop' }), { tasks });
  }
  const commands = runs.commands.cancel(workflow);
  return controller.stop(run.closed || isFinished(status) ? [] : stopRun(run, 'user'), {
    commands,
  });
}

export async function deselect(runs: Runs, request: Params<'deselect'>): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  const { run, status } = controller;
  if (run.closed || isFinished(status)) return status;
  const events = deselectTasks(run, request.tasks);
  const tasks = events.flatMap((event) => (event.type === 'activity-changed' ? event.task : []));
  return controller.stop(events, { tasks });
}

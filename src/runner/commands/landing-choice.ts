import { Problem } from '../../common/problem';
import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { specsOf } from '../../engine/model';
import { requireResult, type RunStatus } from '../../protocol/status';
import { upstreamOf } from '../../workflow/graph';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { refuseClosed, refuseInsideTask, requireCommit, statusOfTask } from './admission';
import type { LandRequest } from './landing-merge';

/** The tasks that the request means, dependencies first. */
export async function chooseTasks(
  runs: Runs,
  controller: RunController,
  request: LandRequest,
): Promise<string[]> {
  const { workflow, accepted, mark } = request;
  await refuseInsideTask(runs, request.caller);
  await controller.source?.catchUp();
  await runs.statusesOf([controller]);
  // `--mark` makes a merge by hand count for good.
  if (!mark || controller.run.closed) await refuseClosed(runs, controller);
  const { run, status } = controller;
  const tasks = (request.tasks ?? []).flatMap((id) =>
    (statusOfTask(status, id).items ?? [{ id }]).map((it) => it.id),
  );
  if (tasks.length === 0 && !accepted) requireAllDone(status, request);
  for (const id of tasks) requireAccepted(controller, id, request);

  const ready = status.tasks.filter(
    ({ state, landed }) => state === 'accepted' && (mark || !landed),
  );
  const ids = new Set(tasks.length > 0 ? tasks : ready.map(({ id }) => id));
  if (ids.size > 0) return run.order.dependenciesFirst.filter((id) => ids.has(id));
  throw new Problem(
    'nothing-to-land',
    `${workflow} has no accepted task that has not landed.`,
    `${plaitCommand('status', workflow)} shows what the tasks wait for.`,
  );
}

/** A run that joins nothing lands whole as each of its tasks in turn. */
function requireAllDone(status: RunStatus, { commit }: LandRequest): void {
  const { workflow, state } = status;
  if (commit !== undefined) {
    const cause = `${workflow} has no integration, so \`--commit\` needs one \`--task\`.`;
    throw new Problem(
      'usage',
      cause,
      `${plaitCommand('status', workflow)} lists its tasks.`,
      'invalid',
    );
  }
  if (state === 'done' || state === 'landed') return;
  const remedy = `${plaitCommand('land', workflow, '--accepted')} lands each task that is accepted so far.`;
  throw notDone(status, remedy);
}

export function notDone({ workflow, state }: RunStatus, remedy: string): Problem {
  const cause = `Only a run that is done can land, and the state of ${workflow} is ${state}.`;
  return new Problem('not-done', cause, remedy);
}

export function requireAccepted(
  { run, status }: RunController,
  id: string,
  request: LandRequest,
): void {
  const { workflow, results, commit } = request;
  const task = statusOfTask(status, id);
  if (results && Object.hasOwn(results, id)) requireResult(results[id], task);
  if (task.state === 'accepted') {
    requireCommit(commit, task.commit, workflow, task);
    return;
  }
  const upstream = upstreamOf(specsOf(run), [id]);
  const review = status.tasks.find(
    (it) => it.state === 'review' && it.reason !== 'choose' && (it === task || upstream.has(it.id)),
  );
  throw new Problem(
    'not-accepted',
    `Only an accepted task can land, and the state of ${id} is ${task.state}.`,
    review
      ? `Look at ${review.id} with ${taskCommand('diff', workflow, review.id)}, and take it with ${taskCommand('accept', workflow, review.id)}.`
      : `${plaitCommand('status', workflow)} shows what it waits for.`,
  );
}

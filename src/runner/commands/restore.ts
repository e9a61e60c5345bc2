import { Problem } from '../../common/problem';
import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { restoredTo } from '../../engine/candidates';
import { snapshotsOf, taskOf, type Run, type Task } from '../../engine/model';
import { keepCommit } from '../../git/commits';
import { revOf } from '../../git/revisions';
import { isShared } from '../../plan/from-workflow';
import { runPrefix, type RunName } from '../../plan/names';
import type { Params } from '../../protocol/requests';
import { requireResult, taskIn, type RunStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import type { Runs } from '../runs';
import {
  hasLanded,
  refuseClosed,
  repositoryOf,
  requireAction,
  requireRun,
  statusOfTask,
} from './admission';
import { decideOn } from './decide';
import { startRun } from './run';
import { requireOne } from './subject';

/** Makes a snapshot of the task, or any commit, the task's result, for review. */
export async function restore(
  runs: Runs,
  request: Params<'restore'>,
  signal: AbortSignal,
): Promise<RunStatus> {
  const { workflow, task, caller, file, snapshot: wanted } = request;
  const keep = (run: RunName, commit: string): Promise<void> =>
    keepCommit(runs.services.repository, runPrefix(run), commit);
  if (wanted !== undefined && file !== undefined && !(await isInOpenRun(runs, request))) {
    // Running the task first would pay for the work that is being handed over.
    const restore = { task, commit: await resolveCommit(runs, request, wanted) };
    const order = { workflow, caller, file, tasks: [task], fresh: false, restore };
    const { status } = await startRun(runs, order, signal);
    await keep(status, restore.commit);
    return status;
  }

  const controller = requireRun(runs, request);
  const { run, status } = controller;
  await refuseClosed(runs, controller);
  requireOne(statusOfTask(status, task), (item) => taskCommand('restore', workflow, item));
  if (wanted === undefined || task === INTEGRATION || isShared(run.header)) {
    requireAction(controller, task, 'restore');
  }
  const own = latestSnapshotOf(run, taskOf(run, task), wanted ?? '');
  const snapshot = own?.ref ?? (await resolveCommit(runs, request, wanted ?? ''));
  if (!own) await keep(run.header, snapshot);
  const { id } = restoredTo(run, task, own?.owner).spec;
  requireResult(request.result, statusOfTask(controller.status, task));
  const result = id === task ? request.result : undefined;
  return decideOn(runs, { ...request, task: id, result }, { kind: 'restore', snapshot });
}

/** `redo` and `skip` save all candidates at once, and then the winner's work is meant. */
function latestSnapshotOf(
  run: Run,
  task: Task,
  ending: string,
): ReturnType<typeof snapshotsOf>[number] | undefined {
  const all = snapshotsOf(run, task).filter(
    ({ ref, baselineTree }) => baselineTree !== null && ref.endsWith(ending),
  );
  if (all.every(({ owner }) => owner === task.spec.id)) return all.at(-1);
  const winner = task.spec.candidates.length > 0 ? task.lastWinner : task.spec.id;
  const ofWinner = all.findLast(({ owner }) => owner === winner);
  return ofWinner ?? all.sort((a, b) => a.savedAt - b.savedAt).at(-1);
}

async function isInOpenRun(runs: Runs, { workflow, task }: Params<'restore'>): Promise<boolean> {
  const controller = runs.find(workflow);
  if (!controller || controller.run.closed || (await hasLanded(runs, controller))) return false;
  return taskIn(controller.status, task) !== undefined;
}

async function resolveCommit(
  runs: Runs,
  { workflow, task, caller }: Params<'restore'>,
  wanted: string,
): Promise<string> {
  const rev = await revOf(repositoryOf(runs, caller), wanted);
  if (rev) return rev.commit;
  const cause = `${wanted} is neither a snapshot of the work of ${task} nor a commit in this repository.`;
  const remedy = `Fetch it first, or see the task's snapshots with ${plaitCommand('status', workflow)}.`;
  throw new Problem('no-snapshot', cause, remedy, 'invalid');
}

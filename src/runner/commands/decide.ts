import { Problem } from '../../common/problem';
import { decide, stopRun, type Decision } from '../../engine/decisions';
import { closed } from '../../engine/outcomes';
import type { OpenConflict } from '../../engine/records';
import { conflictOf, taskOf, type TaskRecord } from '../../engine/run';
import type { Params } from '../../protocol/requests';
import type { RunStatus, TaskAction } from '../../protocol/status';
import { statusOfTask } from '../find-task';
import type { LiveRun } from '../live/live-run';
import type { Runs } from '../live/runs';
import { concludeMerge } from '../steps/isolated/join';
import { admit, isInsideTask, refuseLanded } from './admission';

const APPLIES_TO: Record<TaskAction, string> = {
  accept: 'a task in review, or one that failed by its check or outputs',
  revise: 'an agent task that has started, on an upstream that still stands',
  redo: 'a task that has started or is skipped',
  skip: 'any task that is not yet skipped, but not to the integration',
  finish: 'a live session, or a conflict that you have resolved',
  restore: 'a task that has a snapshot of its own work, but not to the integration',
  stop: 'a task that is at work or waits for a rate limit',
};

export async function decideOn(
  runs: Runs,
  { workflow, task, caller }: Params<'accept'>,
  decision: Decision & { kind: 'accept' | 'revise' | 'redo' | 'skip' | 'restore' },
): Promise<RunStatus> {
  const live = runs.require(workflow);
  const surroundings = await admit(runs, live, caller);
  requireAction(live, task, decision.kind);
  live.currentSurroundings = surroundings;
  return live.apply(decide(live.run, task, decision));
}

export function restore(runs: Runs, request: Params<'restore'>): Promise<RunStatus> {
  const { task, snapshot: wanted = '' } = request;
  const live = runs.require(request.workflow);
  requireAction(live, task, 'restore');
  const snapshot = taskOf(live.run, task).snapshots.findLast(
    ({ ref, inherited }) => inherited !== null && ref.endsWith(wanted),
  );
  if (snapshot) return decideOn(runs, request, { kind: 'restore', snapshot: snapshot.ref });
  const cause = `${wanted} is not a snapshot of the work of ${task}.`;
  throw new Problem(
    'no-snapshot',
    cause,
    '`plait status <workflow>` lists its snapshots.',
    'invalid',
  );
}

export function pause(runs: Runs, { workflow }: Params<'pause'>): Promise<RunStatus> {
  const live = runs.require(workflow);
  refuseLanded(live.run);
  return live.apply(live.run.hold ? [] : [{ type: 'held', hold: 'paused' }]);
}

export function stop(runs: Runs, { workflow, task }: Params<'stop'>): Promise<RunStatus> {
  const live = runs.require(workflow);
  // Agents cost money, so not even a full disk stands in the way of a stop.
  const options = { despiteDisk: true };
  if (task !== undefined) {
    requireAction(live, task, 'stop');
    return live.apply(decide(live.run, task, { kind: 'stop' }), options);
  }
  const over = live.status.state === 'done' || live.status.state === 'landed';
  return live.apply(over ? [] : stopRun(live.run, 'user'), options);
}

/** Opens the session of a task in review, for the person to talk to. */
export async function resume(runs: Runs, request: Params<'resume'>): Promise<RunStatus> {
  const live = runs.require(request.workflow);
  const surroundings = await admit(runs, live, request.caller);
  const { id, state } = statusOfTask(live.status, request.task);
  if (state !== 'review' || taskOf(live.run, id).session === null) {
    const cause = `${id} is not an agent task in review, so it has no session to open.`;
    throw new Problem('not-live', cause, '`plait logs` shows its output.');
  }
  live.currentSurroundings = surroundings;
  return live.apply(decide(live.run, id, { kind: 'resume' }));
}

export async function finish(runs: Runs, request: Params<'finish'>): Promise<RunStatus> {
  const { workflow, task, caller, whenIdle } = request;
  const live = runs.require(workflow);
  // An agent may end its own session, as when it leaves a server running.
  const itself = caller.env.PLAIT_TASK === task && caller.env.PLAIT_WORKFLOW === workflow;
  const surroundings =
    itself && (await isInsideTask(runs, caller))
      ? live.surroundings()
      : await admit(runs, live, caller);
  requireAction(live, task, 'finish');
  live.currentSurroundings = surroundings;

  const record = taskOf(live.run, task);
  const conflict = conflictOf(live.run, record);
  if (conflict && record.activity.kind !== 'busy') return finishConflict(live, conflict);
  const sessionEnded = live.lane(task).finishSession({ whenIdle });
  if (whenIdle) return live.status;
  await sessionEnded;
  // A full disk must not hold up the answer.
  await live.until(() => !isTakingResult(taskOf(live.run, task)) || 'problem' in live.status);
  return live.status;
}

/** This is quick, and would show as the agent still at work. Checks have a stage of their own. */
function isTakingResult({ activity }: TaskRecord): boolean {
  if (activity.kind !== 'busy') return false;
  return activity.step === 'collect' || (activity.step === 'verify' && activity.stage === 'agent');
}

async function finishConflict(live: LiveRun, conflict: OpenConflict): Promise<RunStatus> {
  const { pool } = live.services;
  const worktree = conflict.worktree === null ? null : await pool.held(conflict.worktree);
  if (!worktree) {
    const cause = 'The worktree in which the merge was open is gone.';
    throw new Problem('worktree-lost', cause, 'Open the merge again with `plait redo`.');
  }
  const merge = await concludeMerge(live, conflict, worktree, { byPerson: true });
  if ('problems' in merge) {
    const cause = `The conflict is not resolved (${merge.problems.join('; ')}).`;
    throw new Problem('unresolved', cause, `Resolve it in ${worktree.path}, and finish again.`);
  }
  live.commit([closed(conflict.key, merge.tree)]);
  await pool.release(worktree.path);
  return live.apply([]);
}

function requireAction({ status }: LiveRun, id: string, action: TaskAction): void {
  const { actions, state, reason } = statusOfTask(status, id);
  if (actions.includes(action)) return;
  throw new Problem(
    'not-applicable',
    `Cannot ${action} ${id}: it is ${state}${reason ? ` (${reason})` : ''}.`,
    `\`${action}\` applies to ${APPLIES_TO[action]}.`,
  );
}

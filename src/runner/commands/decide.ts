import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { activityOf, runningStepOf } from '../../engine/activity';
import { resolutionsOf } from '../../engine/assess';
import { resumableSessionOf } from '../../engine/attempt';
import { decide, decideAll, type Decision } from '../../engine/decide';
import { attemptOf, conflictOf, isFix, resultOf, taskOf, type Task } from '../../engine/model';
import { resolveBase } from '../../git/revisions';
import { snapshotCommit } from '../../git/snapshots';
import { isShared } from '../../plan/from-workflow';
import { taskPrefix } from '../../plan/names';
import type { Replies } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import {
  isCandidate,
  requireResult,
  type RunStatus,
  type TaskAction,
  type TaskStatus,
} from '../../protocol/status';
import { commandAbout, nameOf } from '../../protocol/status-text';
import type { UpstreamPolicy } from '../../workflow/model';
import { labelOf, NATIVE_NAMES } from '../../workflow/model';
import { alternatives } from '../../workflow/spelling';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { admit, isInsideTask, requireRun, statusOfTask } from './admission';
import { finishConflict, saveResolutions } from './conflict';
import { namedIn, subjectOf } from './subject';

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

type TaskDecision = Decision & {
  kind: 'accept' | 'revise' | 'redo' | 'skip' | 'restore' | 'choose';
};

interface Precautions {
  prepare?: (controller: RunController) => Promise<void>;
  /** The action that must apply. */
  needs?: TaskAction;
}

/** `request.task` is the task or the candidate itself. */
export async function decideOn(
  runs: Runs,
  request: Params<'skip'> & { onUpstreamChange?: UpstreamPolicy },
  decision: TaskDecision,
  { prepare, needs = decision.kind }: Precautions = {},
): Promise<RunStatus> {
  const { task, caller, result } = request;
  const controller = requireRun(runs, request);
  const launchContext = await admit(runs, controller, caller);
  const requireApplicable = (): string[] => {
    requireResult(result, statusOfTask(controller.status, task));
    // A commit can be restored to a task that has no snapshot, so `restore` checks for itself.
    return needs === 'restore' ? [task] : requireAction(controller, task, needs);
  };
  requireApplicable();
  await prepare?.(controller);
  // The run has not stood still meanwhile.
  const tasks = requireApplicable();
  controller.launchContext = launchContext;
  return controller.apply(decideAll(controller.run, tasks, decision, request.onUpstreamChange));
}

export function revise(runs: Runs, request: Params<'revise'>): Promise<RunStatus> {
  const { id: task } = subjectOf(requireRun(runs, request).status, request, 'revise');
  return decideOn(runs, { ...request, task }, { kind: 'revise', message: request.message });
}

export function choose(runs: Runs, request: Params<'choose'>): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  const { status } = controller;
  const subject = subjectOf(status, request, 'choose');
  const { id: task, actions } = subject;
  if (!isCandidate(subject)) {
    requireAction(controller, task, 'choose');
  } else if (subject.chosen) {
    if (subject.state === 'accepted') return Promise.resolve(status);
  } else if (!actions.includes('choose') && actions.includes('accept')) {
    throw new Problem(
      'not-applicable',
      `Only a candidate that has passed can win, and ${nameOf(subject)} is ${subject.state} (${subject.reason}).`,
      `${commandAbout('accept', status.workflow, subject)} takes it all the same.`,
    );
  }
  return acceptOrChoose(runs, { ...request, task }, subject);
}

/** To accept a candidate is to choose it, whatever the others have done. */
function acceptOrChoose(
  runs: Runs,
  request: Params<'choose'>,
  subject: TaskStatus,
  prepare?: Precautions['prepare'],
): Promise<RunStatus> {
  const kind = isCandidate(subject) && !subject.chosen ? 'choose' : 'accept';
  const needs = subject.actions.includes('accept') ? 'accept' : kind;
  return decideOn(runs, request, { kind }, { prepare, needs });
}

export function accept(runs: Runs, request: Params<'accept'>): Promise<RunStatus> {
  const subject = subjectOf(requireRun(runs, request).status, request, 'accept');
  const [{ id }, { commit }] = [subject, request];
  return acceptOrChoose(
    runs,
    { ...request, task: id },
    subject,
    async ({ run, status, services }) => {
      if (commit === undefined) return;
      const { workflow } = request;
      requireCommit(commit, statusOfTask(status, id).commit, workflow, subject);
      const task = taskOf(run, id);
      const { workspace, checkpoint = null } = attemptOf(task) ?? {};
      const held =
        workspace && !isShared(run.header) ? await services.worktrees.reopen(workspace.ref) : null;
      if (held ? (await held.worktree.peek()) === resultOf(task)?.tree : checkpoint === null)
        return;
      throw new Problem(
        'other-result',
        `The worktree of ${nameOf(subject)} has been edited since ${commit} was made, and \`accept\` would take those edits too.`,
        `See them with ${commandAbout('diff', workflow, subject)}. Then undo them, or take them with ${commandAbout('accept', workflow, subject)}.`,
      );
    },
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

/** It also opens the conflicts again that were resolved for the task's baseline. */
export async function redo(runs: Runs, request: Params<'redo'>): Promise<Replies['redo']> {
  const { workflow, message: note } = request;
  const { run, status: before } = requireRun(runs, request);
  const subject = namedIn(before, request);
  const { id, agent, revisions } = subject;
  if (note !== undefined && agent === null) {
    const remedy = `Leave out the message: ${commandAbout('redo', workflow, subject)}.`;
    const cause = `No agent starts ${nameOf(subject)}, so none would take the message.`;
    throw new Problem('usage', cause, remedy, 'invalid');
  }
  // A candidate's baseline is that of the others too.
  const resolutions =
    request.keepResolutions || isCandidate(subject) ? [] : resolutionsOf(run, taskOf(run, id));
  const status = await decideOn(
    runs,
    { ...request, task: id },
    { kind: 'redo', reopen: resolutions.map(({ key }) => key), note },
    {
      prepare: async (controller) => {
        await saveResolutions(controller, id, resolutions);
        await saveFixes(controller, id);
      },
    },
  );
  return { ...status, droppedRevisions: revisions };
}

async function saveFixes(controller: RunController, task: string): Promise<void> {
  const [{ run }, { repository }] = [controller, controller.services];
  for (const { to } of taskOf(run, task).merge.extraInputs.filter(isFix)) {
    const fix = await resolveBase(repository, to);
    const ref = await snapshotCommit(repository, taskPrefix(run.header, task), fix);
    controller.commit([{ type: 'snapshot-saved', task, ref, isCheckpoint: false, reason: 'redo' }]);
  }
}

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

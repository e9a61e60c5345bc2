import { Problem } from '../../common/problem';
import { resolutionsOf } from '../../engine/assess';
import { decideAll, type Decision } from '../../engine/decide';
import { attemptOf, isFix, resultOf, taskOf } from '../../engine/model';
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
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { admit, requireAction, requireCommit, requireRun, statusOfTask } from './admission';
import { saveResolutions } from './conflict';
import { namedIn, subjectOf } from './subject';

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

import { relative } from 'node:path';
import isInside from 'is-path-inside';
import * as vscode from 'vscode';
import { errorCode } from '../../common/problem';
import { count, listed } from '../../common/words';
import type { Params } from '../../protocol/requests';
import { confirm, withProgress } from '../messages';
import { prepareToFinish } from '../review/conflicts';
import type { ReviewComments } from '../review/review-comments';
import { revisionMessage } from '../review/revision-message';
import { closeReviewsOf } from '../review/tabs';
import { isLeftOver } from '../review/worktree-tabs';
import { saveDocuments } from '../text-documents';
import type { WorkspaceRuns } from '../workspace-runs';
import { askForRevision, askHowToRedo, givenUpText } from './rework';
import { requestAbout, taskName, type TaskTarget } from './target';
import { TargetCommands } from './target-commands';

/** A person's decisions about one task. The runner refuses those that no longer apply. */
export function registerDecisions(
  runs: WorkspaceRuns,
  comments: ReviewComments,
): vscode.Disposable {
  const commands = new TargetCommands(runs);

  /** Sends a decision that ends the review of the task's present result. */
  const decide = async (
    target: TaskTarget,
    send: (decision: Params<'accept'>) => Promise<unknown>,
  ): Promise<void> => {
    const decision = await decisionAbout(target);
    await comments.discardAfter(target, () =>
      withProgress(`Plait: ${target.task.title}`, () => send(decision)),
    );
    await closeReviewsOf(target);
  };

  return vscode.Disposable.from(
    commands.onTask('accept', async (target) => {
      const unsent = comments.about(target).length;
      if (unsent > 0) {
        const question = `Accept ${taskName(target)} and discard ${count(unsent, 'comment')}?`;
        await confirm(question, 'Revise would send your comments to the agent.', 'Accept');
      }
      await decide(target, (decision) => target.workflow.project.request('accept', decision));
    }),
    commands.onTask('choose', (target) =>
      decide(target, (decision) => target.workflow.project.request('choose', decision)),
    ),
    commands.onTask('revise', async (target) => {
      const lineComments = comments.about(target);
      const { text, onUpstreamChange } = await askForRevision(target, lineComments.length);
      const message = revisionMessage(text, lineComments);
      await decide(target, (decision) =>
        target.workflow.project.request('revise', { ...decision, message, onUpstreamChange }),
      );
    }),
    commands.onTask('redo', async (target) => {
      const options = await askHowToRedo(target);
      await decide(target, (decision) =>
        target.workflow.project.request('redo', { ...decision, ...options }),
      );
    }),
    commands.onTask('skip', async (target) => {
      const { commit, live } = target.task;
      if (commit !== null || live) {
        await confirm(
          `Skip ${taskName(target)}?`,
          `The tasks after it go on without it. ${givenUpText(target)}`,
          'Skip',
        );
      }
      await decide(target, (decision) => target.workflow.project.request('skip', decision));
    }),
    commands.onTask('finish', async (target) => {
      await prepareToFinish(target);
      const finish = (dropBoth: boolean): Promise<void> =>
        decide(target, (decision) =>
          target.workflow.project.request('finish', { ...decision, whenIdle: false, dropBoth }),
        );
      await finish(false).catch(async (error: unknown) => {
        if (errorCode(error) !== 'both-sides-dropped') throw error;
        await confirm("Finish with neither side's change?", (error as Error).message, 'Drop Both');
        await finish(true);
      });
    }),
    commands.onTask('finishWhenIdle', async (target) => {
      const decision = await decisionAbout(target);
      await target.workflow.project.request('finish', { ...decision, whenIdle: true });
    }),
  );
}

/** Saves the person's edits in the worktree first, because a decision takes what is on disk. */
export async function decisionAbout(target: TaskTarget): Promise<Params<'accept'>> {
  const { id, resultId } = target.task;
  await saveEdits(target);
  const caller = await target.workflow.project.caller();
  return { ...requestAbout(target), task: id, result: resultId, caller };
}

export async function saveEdits(target: TaskTarget): Promise<void> {
  const { worktree } = target.task;
  if (!worktree) return;
  const leftOver = vscode.workspace.textDocuments
    .filter(
      ({ uri, isDirty }) => isDirty && isInside(uri.fsPath, worktree) && isLeftOver(uri, target),
    )
    .map(({ fileName }) => fileName);
  const leaveOut = 'Leave Them Out';
  const answer =
    leftOver.length > 0 &&
    (await confirm(
      `Do your unsaved edits belong to ${taskName(target)}?`,
      `You opened ${listed(leftOver.map((file) => relative(worktree, file)))} for an earlier task, whose worktree this one has now.`,
      leaveOut,
      'Save Them',
    ));
  const leftOut = answer === leaveOut ? leftOver : [];
  await saveDocuments((path) => isInside(path, worktree) && !leftOut.includes(path));
}

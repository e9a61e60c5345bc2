import isInside from 'is-path-inside';
import * as vscode from 'vscode';
import { count } from '../../common/words';
import type { Params } from '../../protocol/requests';
import { answered, confirm, withProgress } from '../messages';
import { closeReviewsOf } from '../review/changes';
import { completeMergeEditors } from '../review/conflicts';
import type { ReviewComments } from '../review/review-comments';
import { revisionMessage } from '../review/revision-message';
import { saveDocuments } from '../text-documents';
import type { WorkspaceRuns } from '../workspace-runs';
import type { TaskTarget } from './target';
import { TargetCommands } from './target-commands';

const DISCARDING = {
  redo: { verb: 'Redo', effect: 'It starts again from its baseline' },
  skip: { verb: 'Skip', effect: 'The tasks after it go on without it' },
};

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
    await withProgress(`Plait: ${target.task.title}`, () => send(decision));
    comments.discard(target);
    await closeReviewsOf(target);
  };

  const discardWork = (kind: keyof typeof DISCARDING) => async (target: TaskTarget) => {
    const { workflow, task } = target;
    const { verb, effect } = DISCARDING[kind];
    if (task.commit !== null || task.live) {
      const detail = `${effect}. Its work so far is kept as a snapshot.`;
      await confirm(`${verb} "${task.title}"?`, detail, verb);
    }
    await decide(target, (decision) => workflow.project.request(kind, decision));
  };

  return vscode.Disposable.from(
    commands.onTask('accept', async (target) => {
      const unsent = comments.about(target).length;
      if (unsent > 0) {
        const question = `Accept "${target.task.title}" and discard ${count(unsent, 'comment')}?`;
        await confirm(question, 'Revise would send your comments to the agent.', 'Accept');
      }
      await decide(target, (decision) => target.workflow.project.request('accept', decision));
    }),
    commands.onTask('revise', async (target) => {
      const lineComments = comments.about(target);
      const message = revisionMessage(
        await askForRevision(target, lineComments.length),
        lineComments,
      );
      await decide(target, (decision) =>
        target.workflow.project.request('revise', { ...decision, message }),
      );
    }),
    commands.onTask('redo', discardWork('redo')),
    commands.onTask('skip', discardWork('skip')),
    commands.onTask('finish', async (target) => {
      await completeMergeEditors(target);
      await decide(target, (decision) =>
        target.workflow.project.request('finish', { ...decision, whenIdle: false }),
      );
    }),
    commands.onTask('finishWhenIdle', async (target) => {
      const decision = await decisionAbout(target);
      await target.workflow.project.request('finish', { ...decision, whenIdle: true });
    }),
  );
}

/** Saves the person's edits in the worktree first, because a decision takes what is on disk. */
export async function decisionAbout({ workflow, task }: TaskTarget): Promise<Params<'accept'>> {
  const { worktree } = task;
  if (worktree) await saveDocuments((path) => isInside(path, worktree));
  return { workflow: workflow.name, task: task.id, caller: await workflow.project.caller() };
}

function askForRevision({ task }: TaskTarget, comments: number): Promise<string> {
  return answered(
    vscode.window.showInputBox({
      title: `Revise "${task.title}"`,
      prompt:
        comments > 0
          ? `Your ${count(comments, 'comment')} on the diff will be sent to the task's session.`
          : "This is sent to the task's session, which goes on from its work.",
      placeHolder: comments > 0 ? 'Anything to add? (optional)' : 'What should change?',
      ignoreFocusOut: true,
      validateInput: (text) => (comments > 0 || text.trim() ? null : 'Say what should change.'),
    }),
  );
}

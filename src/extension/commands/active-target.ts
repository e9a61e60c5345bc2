import * as vscode from 'vscode';
import { taskIn } from '../../protocol/status';
import { REVIEW_SCHEME, reviewedResultOf, reviewOf, type Review } from '../review/review-uri';
import { activeResource } from '../review/tabs';
import { ownerOfTab } from '../review/worktree-tabs';
import type { WorkspaceRuns } from '../workspace-runs';
import { currentRunOf, refTo, type CommandTarget, type TargetRef } from './target';

/** What an editor is about: a workflow's file, a result, or a file in a task's worktree. */
interface ShownTarget extends CommandTarget {
  /** `outdated`: a diff of a result or a run that has been replaced, and must not be decided on. */
  shownAs: 'workflow' | 'changes' | 'outdated' | 'worktree';
  /** The run and result in the editor, which need not be the current ones. */
  ref: TargetRef;
}

export function activeTarget(runs: WorkspaceRuns): ShownTarget | undefined {
  const resource = activeResource();
  return resource && targetOf(resource, runs);
}

/** For a button in an editor's title. The address of a multi-file diff says nothing of its files. */
export function targetShownBy(editor: vscode.Uri, runs: WorkspaceRuns): ShownTarget | undefined {
  const isOneFile = editor.scheme === 'file' || editor.scheme === REVIEW_SCHEME;
  return isOneFile ? targetOf(editor, runs) : activeTarget(runs);
}

function targetOf(resource: vscode.Uri, runs: WorkspaceRuns): ShownTarget | undefined {
  const review = reviewOf(resource);
  if (review) return targetOfReview(review, runs);
  const workflow = runs.workflowAt(resource);
  if (workflow)
    return { workflow, run: currentRunOf(workflow), ref: refTo({ workflow }), shownAs: 'workflow' };
  const owner = ownerOfTab(resource, runs);
  return owner && { ...owner, ref: refTo(owner), shownAs: 'worktree' };
}

export function targetOfReview(review: Review, runs: WorkspaceRuns): ShownTarget | undefined {
  const workflow = runs.workflowAt(vscode.Uri.parse(review.uri));
  const run = workflow && currentRunOf(workflow);
  if (!workflow || !run) return undefined;
  const task = review.task ? taskIn(run, review.task) : undefined;
  if (run.runNumber !== review.runNumber || (review.task && !task)) {
    return { workflow, ref: review, shownAs: 'outdated' };
  }
  const isCurrent = reviewedResultOf({ workflow, run, task }) === review.result;
  return { workflow, run, task, ref: review, shownAs: isCurrent ? 'changes' : 'outdated' };
}

import isInside from 'is-path-inside';
import * as vscode from 'vscode';
import * as z from 'zod';
import { taskIn } from '../../protocol/status';
import { resultUnderReview, reviewOf } from '../review/review-uri';
import type { WorkspaceRuns } from '../workspace-runs';
import { currentRunOf, taskTargets, type Target } from './target';

const uri = z.custom<vscode.Uri>((value) => value instanceof vscode.Uri);

// Read by shape: the tabs of the multi-file diff and merge editors have no public class.
export const mergeTabSchema = z.object({ result: uri });
const tabInputSchema = z.union([
  z.object({ uri }).transform((input) => input.uri),
  z.object({ modified: uri }).transform((input) => input.modified),
  mergeTabSchema.transform((input) => input.result),
  z
    .object({ textDiffs: z.array(z.object({ modified: uri })) })
    .transform((input) => input.textDiffs[0]?.modified),
]);

export function resourceOf(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  return tabInputSchema.safeParse(tab?.input).data;
}

export interface ActiveTarget extends Target {
  /** `outdated`: a diff of a result that has been replaced, and must not be decided on. */
  shownAs: 'workflow' | 'changes' | 'outdated' | 'worktree';
}

/** What the active editor is about: a workflow's file, a result, or a file in a task's worktree. */
export function activeTarget(runs: WorkspaceRuns): ActiveTarget | undefined {
  const resource = resourceOf(vscode.window.tabGroups.activeTabGroup.activeTab);
  if (!resource) return undefined;

  const review = reviewOf(resource);
  const workflow = runs.workflowAt(review ? vscode.Uri.parse(review.uri) : resource);
  if (!workflow) return resource.scheme === 'file' ? ownerOf(resource.fsPath, runs) : undefined;
  const run = currentRunOf(workflow);
  if (!review) return { workflow, run, shownAs: 'workflow' };

  const task = review.task ? taskIn(run, review.task) : undefined;
  if (!run || run.runNumber !== review.runNumber || (review.task && !task)) return undefined;
  const current = resultUnderReview({ workflow, run, task }) === review.result;
  return { workflow, run, task, shownAs: current ? 'changes' : 'outdated' };
}

function ownerOf(file: string, runs: WorkspaceRuns): ActiveTarget | undefined {
  const owner = taskTargets(runs.workflows).find(
    ({ run, task }) =>
      run.executionMode === 'isolated-branches' &&
      task.state !== 'waiting' &&
      task.worktree !== null &&
      isInside(file, task.worktree),
  );
  return owner && { ...owner, shownAs: 'worktree' };
}

import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import type { TaskTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import { showText } from '../text-documents';
import type { WorkspaceRuns } from '../workspace-runs';
import { reviewTitle, showChanges } from './changes';
import { resolveConflict } from './conflicts';
import { registerReviewFiles } from './review-files';
import { restoreSnapshot } from './snapshots';

/** The ways to look at what a task did, and to take over by hand. */
export function registerReview(runs: WorkspaceRuns): vscode.Disposable {
  const commands = new TargetCommands(runs);
  return vscode.Disposable.from(
    registerReviewFiles(runs),
    commands.onRun('showChanges', showChanges),
    commands.onTask('showOutput', showOutput),
    commands.onTask('resolveConflict', resolveConflict),
    commands.onTask('openWorktree', openWorktree),
    commands.onTask('editInWorktree', editInWorktree),
    commands.onTask('restoreSnapshot', restoreSnapshot),
  );
}

/** A task's terminal as plain text, under the cause of its failure if it failed. */
export async function showOutput(target: TaskTarget): Promise<void> {
  const { workflow, run, task } = target;
  const request = { workflow: workflow.name, runNumber: run.runNumber, task: task.id };
  const output = (await workflow.project.request('log', request)).trimEnd();
  const failure = task.state === 'failed' && task.message;
  const text = [output, failure].filter(Boolean).join('\n\n') || 'This task has printed nothing.';
  const editor = await showText(`${reviewTitle(target)}.log`, `${text}\n`);
  editor.revealRange(editor.document.lineAt(editor.document.lineCount - 1).range);
}

function worktreeOf({ task }: TaskTarget): vscode.Uri {
  if (!task.worktree) {
    throw new Problem(
      'no-worktree',
      `"${task.title}" holds no worktree now.`,
      'A task has one while it works, awaits a decision, or has failed or stopped.',
    );
  }
  return vscode.Uri.file(task.worktree);
}

async function editInWorktree(target: TaskTarget): Promise<void> {
  const file = vscode.Uri.joinPath(worktreeOf(target), target.path ?? '');
  await vscode.commands.executeCommand('vscode.open', file);
}

async function openWorktree(target: TaskTarget): Promise<void> {
  const folder = worktreeOf(target);
  await vscode.commands.executeCommand('vscode.openFolder', folder, { forceNewWindow: true });
}

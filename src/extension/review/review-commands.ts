import * as vscode from 'vscode';
import { explain, Problem } from '../../common/problem';
import { readBlob } from '../../git/inspect';
import { requestAbout, type TaskTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import { showText } from '../text-documents';
import type { WorkspaceRuns } from '../workspace-runs';
import { registerFileLinks, reviewTitle, showChanges } from './changes';
import { resolveConflict } from './conflicts';
import { fileList } from './file-notes';
import { reportOn } from './report';
import { REVIEW_SCHEME, reviewOf } from './review-uri';
import { restoreSnapshot } from './snapshots';
import { giveTab } from './worktree-tabs';

/** The ways to look at what a task did, and to take over by hand. */
export function registerReview(runs: WorkspaceRuns): vscode.Disposable {
  const commands = new TargetCommands(runs);
  return vscode.Disposable.from(
    registerReviewFiles(runs),
    registerFileLinks(),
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
  const { workflow, task } = target;
  const request = { ...requestAbout(target), task: task.id };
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
  giveTab(file, target);
  await vscode.commands.executeCommand('vscode.open', file);
}

async function openWorktree(target: TaskTarget): Promise<void> {
  const folder = worktreeOf(target);
  await vscode.commands.executeCommand('vscode.openFolder', folder, { forceNewWindow: true });
}

/** Serves the documents of a review. A file system, not text, so that images can be compared. */
function registerReviewFiles(runs: WorkspaceRuns): vscode.Disposable {
  const targets = new TargetCommands(runs);

  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const review = reviewOf(uri);
    if (!review) throw vscode.FileSystemError.FileNotFound(uri);
    const { content, listing } = review;
    if (content === 'nothing') return new Uint8Array();
    const { workflow, run, task } = await targets.resolve(review);
    if (content === 'report' || 'text' in content) {
      const text = content === 'report' ? run && reportOn(run, task, listing?.note) : content.text;
      const listed = listing && (await workflow.project.request('compare', listing));
      return Buffer.from([text, listed && fileList(listed.files)].filter(Boolean).join('\n\n'));
    }
    if ('blob' in content) return readBlob(await workflow.project.repository(), content.blob);
    const file =
      'tree' in content
        ? { commit: content.tree, path: content.file }
        : { commit: content.commit, path: uri.path.slice(1) };
    const base64 = await workflow.project.request('readFile', file).catch((error: unknown) => {
      // The editor shows only the message, so the remedy has to be in it.
      throw vscode.FileSystemError.Unavailable(explain(error));
    });
    if (base64 === null) throw vscode.FileSystemError.FileNotFound(uri);
    return Buffer.from(base64, 'base64');
  };

  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };

  return vscode.workspace.registerFileSystemProvider(
    REVIEW_SCHEME,
    {
      readFile,
      // A report can change while its result stays, so nothing here claims to be unchanged.
      stat: () => ({ type: vscode.FileType.File, ctime: 0, mtime: Date.now(), size: 0 }),
      onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
      watch: () => vscode.Disposable.from(),
      readDirectory: () => [],
      createDirectory: refuse,
      writeFile: refuse,
      delete: refuse,
      rename: refuse,
    },
    {
      isCaseSensitive: true,
      isReadonly: new vscode.MarkdownString(
        "This is a recorded result. To change it, comment and revise, or open the task's worktree.",
      ),
    },
  );
}

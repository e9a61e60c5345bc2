import * as vscode from 'vscode';
import { readBlob } from '../../git/inspect';
import { TargetCommands } from '../commands/target-commands';
import type { WorkspaceRuns } from '../workspace-runs';
import { reportOn } from './report';
import { REVIEW_SCHEME, reviewOf } from './review-uri';

/** Serves the documents of a review. A file system, not text, so that images can be compared. */
export function registerReviewFiles(runs: WorkspaceRuns): vscode.Disposable {
  const targets = new TargetCommands(runs);

  const readFile = async (uri: vscode.Uri): Promise<Uint8Array> => {
    const review = reviewOf(uri);
    if (!review) throw vscode.FileSystemError.FileNotFound(uri);
    const { content } = review;
    if (content === 'nothing') return new Uint8Array();
    const { workflow, run, task } = await targets.resolve(review);
    if (content === 'report') return Buffer.from(run ? reportOn(run, task) : '');
    if ('blob' in content) return readBlob(await workflow.project.repository(), content.blob);
    const file = { commit: content.commit, path: uri.path.slice(1) };
    const base64 = await workflow.project.request('readFile', file);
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

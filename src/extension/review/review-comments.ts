import * as vscode from 'vscode';
import { taskIn } from '../../protocol/status';
import { command } from '../commands/register';
import { currentRunOf, type TaskTarget } from '../commands/target';
import type { WorkspaceRuns } from '../workspace-runs';
import { isReviewOf, reviewOf } from './review-uri';
import type { LineComment } from './revision-message';

const MEMORY_KEY = 'reviewComments';

type SavedComment = LineComment & { document: string };

/** Comments on the lines of a diff. They are kept, across reloads, until the task is decided. */
export class ReviewComments implements vscode.Disposable {
  readonly #controller = vscode.comments.createCommentController('plait', 'Plait review');
  readonly #saved = new Map<vscode.CommentThread, SavedComment>();
  readonly #memory: vscode.Memento;
  readonly #subscriptions: vscode.Disposable;

  constructor(runs: WorkspaceRuns, memory: vscode.Memento) {
    this.#memory = memory;
    this.#controller.options = {
      prompt: 'Add to this comment',
      placeHolder: 'What should change here? Revise sends your comments to the agent.',
    };
    this.#controller.commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        canRevise(uri, runs) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [],
    };
    for (const comment of memory.get<SavedComment[]>(MEMORY_KEY, [])) {
      const range = new vscode.Range(comment.firstLine - 1, 0, comment.lastLine - 1, 0);
      const uri = vscode.Uri.parse(comment.document);
      this.#show(this.#controller.createCommentThread(uri, range, []), comment);
    }
    this.#subscriptions = vscode.Disposable.from(
      this.#controller,
      command('addComment', (reply) => this.#add(reply as vscode.CommentReply)),
      command('deleteComment', (thread) => this.#remove([thread as vscode.CommentThread])),
    );
  }

  about(target: TaskTarget): LineComment[] {
    return this.#threadsOf(target).flatMap((thread) => this.#saved.get(thread) ?? []);
  }

  discard(target: TaskTarget): void {
    this.#remove(this.#threadsOf(target));
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  #threadsOf(target: TaskTarget): vscode.CommentThread[] {
    return [...this.#saved.keys()].filter(({ uri }) => isReviewOf(uri, target));
  }

  async #add({ thread, text }: vscode.CommentReply): Promise<void> {
    const content = reviewOf(thread.uri)?.content;
    if (typeof content !== 'object' || !('side' in content) || !thread.range) return;
    const { start, end } = thread.range;
    const document = await vscode.workspace.openTextDocument(thread.uri);
    const earlier = this.#saved.get(thread)?.text;
    this.#show(thread, {
      document: thread.uri.toString(),
      path: thread.uri.path.slice(1),
      side: content.side,
      firstLine: start.line + 1,
      lastLine: end.line + 1,
      quote: document.getText(document.lineAt(start).range.union(document.lineAt(end).range)),
      text: earlier ? `${earlier}\n${text}` : text,
    });
    this.#remember();
  }

  #show(thread: vscode.CommentThread, comment: SavedComment): void {
    this.#saved.set(thread, comment);
    thread.label = 'Revise sends this to the agent';
    thread.collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    thread.comments = [
      { body: comment.text, author: { name: 'You' }, mode: vscode.CommentMode.Preview },
    ];
  }

  #remove(threads: vscode.CommentThread[]): void {
    for (const thread of threads) {
      this.#saved.delete(thread);
      thread.dispose();
    }
    this.#remember();
  }

  #remember(): void {
    void this.#memory.update(MEMORY_KEY, [...this.#saved.values()]);
  }
}

function canRevise(uri: vscode.Uri, runs: WorkspaceRuns): boolean {
  const review = reviewOf(uri);
  const workflow = review && runs.workflowAt(vscode.Uri.parse(review.uri));
  if (!workflow || !review.task || typeof review.content !== 'object') return false;
  if (!('side' in review.content)) return false;
  const run = currentRunOf(workflow);
  const task = taskIn(run, review.task);
  return run?.runNumber === review.runNumber && !!task?.actions.includes('revise');
}

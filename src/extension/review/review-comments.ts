import * as vscode from 'vscode';
import { count } from '../../common/words';
import { targetOfReview } from '../commands/active-target';
import { command } from '../commands/register';
import type { TaskTarget } from '../commands/target';
import { notify } from '../messages';
import { showText } from '../text-documents';
import type { WorkspaceRuns } from '../workspace-runs';
import { isReviewOf, reviewOf } from './review-uri';
import { revisionMessage, type LineComment } from './revision-message';

const MEMORY_KEY = 'reviewComments';

type SavedComment = LineComment & { document: string };

/** Comments on the lines of a diff. They belong to one result, and are kept across reloads. */
export class ReviewComments implements vscode.Disposable {
  readonly #controller = vscode.comments.createCommentController('plait', 'Plait review');
  readonly #saved = new Map<vscode.CommentThread, SavedComment>();
  /** Those of a decision that is under way. */
  readonly #deciding = new Set<vscode.CommentThread>();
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
      runs.onDidChangeAnything(() => this.#removeOutdated(runs)),
      command('addComment', (reply) => this.#add(reply as vscode.CommentReply)),
      command('deleteComment', (thread) => this.#remove([thread as vscode.CommentThread])),
    );
  }

  about(target: TaskTarget): LineComment[] {
    return this.#threadsOf(target).flatMap((thread) => this.#saved.get(thread) ?? []);
  }

  /** Discards the comments on the task's result, unless the decision about it is refused. */
  async discardAfter(target: TaskTarget, decide: () => Promise<unknown>): Promise<void> {
    const threads = this.#threadsOf(target);
    for (const thread of threads) this.#deciding.add(thread);
    try {
      await decide();
      this.#remove(threads);
    } finally {
      for (const thread of threads) this.#deciding.delete(thread);
    }
  }

  dispose(): void {
    this.#subscriptions.dispose();
  }

  #threadsOf(target: TaskTarget): vscode.CommentThread[] {
    return [...this.#saved.keys()].filter(
      ({ uri }) => isReviewOf(uri, target) && reviewOf(uri)?.result === target.task.resultId,
    );
  }

  /** A result can be replaced from anywhere: the command line, another window, an upstream task. */
  #removeOutdated(runs: WorkspaceRuns): void {
    const outdated = [...this.#saved].filter(
      ([thread]) => !this.#deciding.has(thread) && isReplaced(thread.uri, runs),
    );
    if (outdated.length === 0) return;
    this.#remove(outdated.map(([thread]) => thread));
    const text = revisionMessage(
      '',
      outdated.map(([, comment]) => comment),
    );
    const removed = `Plait removed ${count(outdated.length, 'unsent comment')} on a result that has been replaced.`;
    void notify('info', removed, { Show: () => showText('Unsent comments.txt', `${text}\n`) });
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
  if (typeof review?.content !== 'object' || !('side' in review.content)) return false;
  const shown = targetOfReview(review, runs);
  return shown?.shownAs === 'changes' && !!shown.task?.actions.includes('revise');
}

/** A task that waits shows no result, and may come back with the same one. */
function isReplaced(uri: vscode.Uri, runs: WorkspaceRuns): boolean {
  const review = reviewOf(uri);
  const shown = review && targetOfReview(review, runs);
  return shown?.shownAs === 'outdated' && shown.task?.state !== 'waiting';
}

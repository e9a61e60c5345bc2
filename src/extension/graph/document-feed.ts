import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import type { GraphDocument, HostMessage, SourceMessage } from '../../protocol/graph-messages';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import type { Diagnostic } from '../../workflow/model';
import type { PartialWorkflow } from '../../workflow/partial-workflow';
import { parsedOf } from '../language/parsed';
import type { Problems } from '../language/problems';
import { applyEdit } from './apply-edit';
import type { GraphSource, SourceHost } from './graph-source';
import { showText } from './show-text';

/** Typing in the text editor is drawn once it has paused for this long. */
const SETTLE_MS = 150;

/** Keeps a webview's copy of the document up to date, whoever changes the text. */
export class DocumentFeed implements GraphSource {
  readonly #document: vscode.TextDocument;
  readonly #post: (message: HostMessage) => void;
  readonly #subscription: vscode.Disposable;
  #parsed: (GraphDocument & { version: number }) | undefined;
  /** The problems that only other files show, such as a missing prompt file. They come later. */
  #beyondText: Diagnostic[] = [];
  #handled = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(document: vscode.TextDocument, problems: Problems, { post, flush }: SourceHost) {
    this.#document = document;
    this.#post = post;
    this.#subscription = vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument((event) => {
        if (event.document === document && event.contentChanges.length > 0) this.#sendSoon();
      }),
      vscode.workspace.onWillSaveTextDocument((event) => {
        if (event.document === document) event.waitUntil(flush());
      }),
      problems.onDidCheck(() => this.#adopt(problems.foundIn(document))),
    );
    this.#adopt(problems.foundIn(document));
    // While the page is loading.
    setImmediate(() => this.#read());
  }

  get partial(): PartialWorkflow {
    return this.#read().partial;
  }

  send(handled = this.#handled): void {
    clearTimeout(this.#timer);
    this.#handled = handled;
    const { partial, broken, diagnostics: ofText } = this.#read();
    const diagnostics = broken ? ofText : [...ofText, ...this.#beyondText];
    this.#post({ type: 'document', document: { partial, broken, diagnostics }, handled });
  }

  apply(edit: GraphEdit): Promise<string | null> {
    return applyEdit(this.#document, edit);
  }

  async receive(message: SourceMessage): Promise<void> {
    if (message.type === 'show-text')
      await showText(this.#document.uri, message.line, message.column);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  #adopt(found: Diagnostic[] | undefined): void {
    if (!found) return;
    const ofText = new Set(this.#read().diagnostics.map(({ message }) => message));
    const beyondText = found.filter(({ message }) => !ofText.has(message));
    if (isDeepStrictEqual(beyondText, this.#beyondText)) return;
    this.#beyondText = beyondText;
    this.#sendSoon();
  }

  #sendSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), SETTLE_MS);
  }

  #read(): GraphDocument {
    const { version } = this.#document;
    if (this.#parsed?.version === version) return this.#parsed;
    const { partial, diagnostics } = parsedOf(this.#document);
    const shown = partial ?? this.#parsed?.partial ?? { fields: {}, tasks: [] };
    this.#parsed = { version, partial: shown, broken: partial === null, diagnostics };
    return this.#parsed;
  }
}

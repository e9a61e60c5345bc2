import * as vscode from 'vscode';
import type { GraphDocument, HostMessage } from '../../protocol/graph-messages';
import { parseWorkflow } from '../../workflow/parse';
import type { Sketch } from '../../workflow/sketch';

/** Typing in the text editor is drawn once it has paused for this long. */
const SETTLE_MS = 150;

/** Keeps a webview's copy of the document up to date, whoever changes the text. */
export class DocumentFeed implements vscode.Disposable {
  readonly #document: vscode.TextDocument;
  readonly #post: (message: HostMessage) => void;
  readonly #subscription: vscode.Disposable;
  #parsed: (GraphDocument & { version: number }) | undefined;
  #handled = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(document: vscode.TextDocument, post: (message: HostMessage) => void) {
    this.#document = document;
    this.#post = post;
    this.#subscription = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document === document && event.contentChanges.length > 0) this.#sendSoon();
    });
  }

  get sketch(): Sketch {
    return this.#read().sketch;
  }

  /** `handled` is the number of the webview's last edit that has been dealt with. */
  send(handled = this.#handled): void {
    clearTimeout(this.#timer);
    this.#handled = handled;
    this.#post({ type: 'document', document: this.#read(), handled });
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  #sendSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), SETTLE_MS);
  }

  #read(): GraphDocument {
    const { version } = this.#document;
    if (this.#parsed?.version === version) return this.#parsed;
    const { sketch, diagnostics } = parseWorkflow(this.#document.getText());
    const shown = sketch ?? this.#parsed?.sketch ?? { fields: {}, tasks: [] };
    this.#parsed = { version, sketch: shown, broken: sketch === null, diagnostics };
    return this.#parsed;
  }
}

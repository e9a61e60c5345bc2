import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import {
  webviewMessage,
  type GraphSetup,
  type HostMessage,
  type MenuAction,
  type WebviewMessage,
} from '../../protocol/graph-messages';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import { STATE_COMMANDS } from '../commands/applicable';
import type { Problems } from '../language/problems';
import { reportingFailure } from '../messages';
import type { WorkspaceRuns } from '../workspace-runs';
import { applyEdit } from './apply-edit';
import { DocumentFeed } from './document-feed';
import { EditQueue } from './edit-queue';
import { pickConnection } from './pick-connection';
import { RunFeed } from './run-feed';
import { showText } from './show-text';

interface Sources {
  runs: WorkspaceRuns;
  problems: Problems;
  setup: () => GraphSetup;
}

/** One open graph editor: the go-between of a webview, its document and its run. */
export class GraphPanel implements vscode.Disposable {
  readonly #panel: vscode.WebviewPanel;
  readonly #document: vscode.TextDocument;
  readonly #setup: () => GraphSetup;
  readonly #documentFeed: DocumentFeed;
  readonly #runFeed: RunFeed;
  readonly #subscription: vscode.Disposable;
  readonly #edits = new EditQueue(async ({ edit, number }) => {
    await this.#apply(edit);
    this.#documentFeed.send(number);
  });
  /** A hidden webview has no page. It says `ready` when it has one again. */
  #listening = false;
  #unsent: HostMessage[] = [];

  constructor(
    panel: vscode.WebviewPanel,
    document: vscode.TextDocument,
    { runs, problems, setup }: Sources,
  ) {
    this.#panel = panel;
    this.#document = document;
    this.#setup = setup;
    this.#documentFeed = new DocumentFeed(document, problems, (message) => this.#post(message));
    this.#runFeed = new RunFeed(runs, document.uri, (message) => this.#post(message));
    this.#subscription = vscode.Disposable.from(
      this.#documentFeed,
      this.#runFeed,
      panel.webview.onDidReceiveMessage((message) =>
        reportingFailure(() => this.#receive(webviewMessage.parse(message))),
      ),
      panel.onDidChangeViewState(() => (this.#listening &&= panel.visible)),
      vscode.workspace.onWillSaveTextDocument((event) => {
        if (event.document === document) event.waitUntil(this.#edits.flush());
      }),
    );
  }

  get active(): boolean {
    return this.#panel.active;
  }

  /** Carries out an item of the context menu, which took the focus away. */
  perform(action: MenuAction): void {
    this.#panel.reveal();
    this.tell({ type: 'perform', action });
  }

  /** Delivers the message as soon as there is a page to take it. */
  tell(message: HostMessage): void {
    if (this.#listening) this.#post(message);
    else this.#unsent.push(message);
  }

  dispose(): void {
    this.#listening = false;
    this.#subscription.dispose();
    void this.#edits.flush();
  }

  async #receive(message: WebviewMessage): Promise<void> {
    if (message.type === 'edit') return this.#edits.push(message);
    await this.#edits.flush();
    const { uri } = this.#document;
    switch (message.type) {
      case 'flush':
        return;
      case 'ready':
        return this.#greet();
      case 'show-text':
        return showText(uri, message.line, message.column);
      case 'pick-connection': {
        const picking = pickConnection(this.#documentFeed.sketch, message.task, message.side);
        // A closing picker does not give the focus back to a webview.
        const edge = await picking.finally(() => this.active && this.#panel.reveal());
        return this.#apply({ kind: 'connect', ...edge });
      }
      case 'command': {
        const name = STATE_COMMANDS.find((known) => known === message.command);
        if (!name) throw new Error(`The graph cannot run the command "${message.command}".`);
        const reference = { uri: uri.toString(), task: message.task };
        await vscode.commands.executeCommand(`plait.${name}`, reference);
      }
    }
  }

  #greet(): void {
    this.#listening = true;
    this.#post({ type: 'setup', setup: this.#setup() });
    this.#runFeed.send({ whole: true });
    this.#documentFeed.send(0);
    for (const message of this.#unsent.splice(0)) this.#post(message);
  }

  async #apply(edit: GraphEdit): Promise<void> {
    const why = await applyEdit(this.#document, edit).catch(explain);
    if (why !== null) this.tell({ type: 'refused', why });
  }

  #post(message: HostMessage): void {
    if (this.#listening) void this.#panel.webview.postMessage(message);
  }
}

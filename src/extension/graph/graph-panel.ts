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
import { reportingFailure } from '../messages';
import type { WorkspaceRuns } from '../workspace-runs';
import { EditQueue } from './edit-queue';
import type { GraphSource, SourceHost } from './graph-source';
import { pickConnection } from './pick-connection';
import { RunFeed } from './run-feed';

interface Sources {
  runs: WorkspaceRuns;
  sourceFor: (host: SourceHost) => GraphSource;
  setup: () => GraphSetup;
}

/** One open graph editor: the go-between of a webview, its source of tasks and its run. */
export class GraphPanel implements vscode.Disposable {
  readonly #panel: vscode.WebviewPanel;
  readonly #uri: vscode.Uri;
  readonly #setup: () => GraphSetup;
  readonly #source: GraphSource;
  readonly #runFeed: RunFeed;
  readonly #subscription: vscode.Disposable;
  readonly #edits = new EditQueue(async ({ edit, number }) => {
    await this.#apply(edit);
    await this.#source.send(number);
  });
  /** A hidden webview has no page. It says `ready` when it has one again. */
  #listening = false;
  /** Whether the page has its tasks. */
  #greeted = false;
  #unsent: HostMessage[] = [];

  constructor(panel: vscode.WebviewPanel, uri: vscode.Uri, { runs, sourceFor, setup }: Sources) {
    this.#panel = panel;
    this.#uri = uri;
    this.#setup = setup;
    this.#source = sourceFor({
      post: (message) => this.#post(message),
      flush: () => this.#edits.flush(),
    });
    this.#runFeed = new RunFeed(runs, uri, (message) => this.#post(message));
    this.#subscription = vscode.Disposable.from(
      this.#source,
      this.#runFeed,
      panel.webview.onDidReceiveMessage((message) =>
        reportingFailure(() => this.#receive(webviewMessage.parse(message))),
      ),
      panel.onDidChangeViewState(() => (this.#listening &&= panel.visible)),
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
    if (this.#listening && this.#greeted) this.#post(message);
    else this.#unsent.push(message);
  }

  dispose(): void {
    this.#listening = false;
    this.#subscription.dispose();
    void this.#edits.flush();
  }

  async #receive(message: WebviewMessage): Promise<void> {
    if (message.type === 'edit') {
      this.#edits.push(message);
      return;
    }
    await this.#edits.flush();
    switch (message.type) {
      case 'flush':
        return;
      case 'history':
        // Both act on whichever editor is active.
        if (this.active) await vscode.commands.executeCommand(message.step);
        return;
      case 'ready':
        return this.#greet();
      case 'pick-connection': {
        const picking = pickConnection(this.#source.partial, message.task, message.side);
        // A closing picker does not give the focus back to a webview.
        const edge = await picking.finally(() => this.active && this.#panel.reveal());
        return this.#apply({ kind: 'connect', ...edge });
      }
      case 'command': {
        const name = [...STATE_COMMANDS, ...(this.#source.commands ?? [])].find(
          (known) => known === message.command,
        );
        if (!name) throw new Error(`The graph cannot run the command "${message.command}".`);
        const reference = { uri: this.#uri.toString(), task: message.task };
        await vscode.commands.executeCommand(`plait.${name}`, reference);
        return;
      }
      default:
        return this.#source.receive(message);
    }
  }

  async #greet(): Promise<void> {
    this.#listening = true;
    this.#greeted = false;
    this.#post({ type: 'setup', setup: this.#setup() });
    this.#runFeed.send({ whole: true });
    await this.#source.send(0);
    this.#greeted = true;
    for (const message of this.#unsent.splice(0)) this.#post(message);
  }

  async #apply(edit: GraphEdit): Promise<void> {
    const why = await this.#source
      .apply(edit)
      .catch((error: unknown) =>
        error instanceof vscode.CancellationError ? null : explain(error),
      );
    if (why !== null) this.tell({ type: 'refused', why });
  }

  #post(message: HostMessage): void {
    if (this.#listening) void this.#panel.webview.postMessage(message);
  }
}

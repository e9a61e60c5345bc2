import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import {
  webviewMessage,
  type EditRequest,
  type GraphSetup,
  type HostMessage,
  type MenuAction,
  type SourceMessage,
  type WebviewMessage,
} from '../../protocol/graph-messages';
import type { Edge, GraphEdit } from '../../workflow/edits/graph-edit';
import { dependentsOf, downstreamOf, upstreamOf } from '../../workflow/graph';
import type { PartialWorkflow } from '../../workflow/partial-workflow';
import { STATE_COMMANDS } from '../commands/state-commands';
import { answered, reportingFailure } from '../messages';
import { plainText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { RunFeed } from './run-feed';

/** Where a graph editor's tasks come from and its edits go: a workflow's document, or the board. */
export interface GraphSource {
  readonly workflow: PartialWorkflow;
  /** Those that its graph may run besides a run's, without their `plait.` prefix. */
  readonly commands?: readonly string[];
  /** Posts the tasks. `handled` is the number of the webview's last edit that has been dealt with. */
  send(handled: number): void | Promise<void>;
  /** Returns why not, if it cannot. */
  apply(edit: GraphEdit): Promise<string | null>;
  receive(message: SourceMessage): Promise<void>;
  dispose(): void;
}

/** What a source can ask of its editor. */
export interface SourceHost {
  post: (message: HostMessage) => void;
  /** Applies the keystrokes that are being held back. */
  flush: () => Promise<void>;
  /** A closing picker or dialog does not give the focus back to a webview. */
  refocus: () => void;
}

interface PanelOptions {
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

  constructor(
    panel: vscode.WebviewPanel,
    uri: vscode.Uri,
    { runs, sourceFor, setup }: PanelOptions,
  ) {
    this.#panel = panel;
    this.#uri = uri;
    this.#setup = setup;
    this.#source = sourceFor({
      post: (message) => this.#post(message),
      flush: () => this.#edits.flush(),
      refocus: () => this.#refocus(),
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
        const picking = pickConnection(this.#source.workflow, message.task, message.side);
        const edge = await picking.finally(() => this.#refocus());
        return this.#apply({ kind: 'connect', ...edge });
      }
      case 'command': {
        const name = [...STATE_COMMANDS, ...(this.#source.commands ?? [])].find(
          (known) => known === message.command,
        );
        if (!name) throw new Error(`The graph cannot run the command "${message.command}".`);
        const reference = { uri: this.#uri.toString(), task: message.task, ...message.shown };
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

  #refocus(): void {
    if (this.active) this.#panel.reveal();
  }

  #post(message: HostMessage): void {
    if (this.#listening) void this.#panel.webview.postMessage(message);
  }
}

/** Typing without a pause this long is one edit, and so one step of undo. */
const TYPING_PAUSE_MS = 400;

/** Hands edits on strictly one after another, holding keystrokes back until the typing pauses. */
class EditQueue {
  readonly #apply: (request: EditRequest) => Promise<void>;
  #held: EditRequest | undefined;
  #timer: NodeJS.Timeout | undefined;
  #applied = Promise.resolve();

  /** `apply` must not reject. */
  constructor(apply: (request: EditRequest) => Promise<void>) {
    this.#apply = apply;
  }

  push(request: EditRequest): void {
    if (this.#held?.typingIn !== request.typingIn) void this.flush();
    this.#held = request;
    clearTimeout(this.#timer);
    if (request.typingIn === null) void this.flush();
    else this.#timer = setTimeout(() => void this.flush(), TYPING_PAUSE_MS);
  }

  /** Resolves once all that was pushed so far has been applied. */
  flush(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    clearTimeout(this.#timer);
    if (held) this.#applied = this.#applied.then(() => this.#apply(held));
    return this.#applied;
  }
}

/** Offers the tasks that `id` can be connected to without closing a cycle. */
async function pickConnection(
  { tasks }: PartialWorkflow,
  id: string,
  side: 'upstream' | 'downstream',
): Promise<Edge> {
  const upwards = side === 'upstream';
  const cyclic = (upwards ? downstreamOf : upstreamOf)(tasks, [id]);
  const connected = upwards
    ? tasks.find((task) => task.id === id)?.dependencies
    : dependentsOf(tasks).get(id);
  const excluded = new Set([id, ...cyclic, ...(connected ?? [])]);
  const items = tasks
    .filter((task) => !excluded.has(task.id))
    .map(({ id: other, fields: { title } }) => ({
      edge: upwards ? { from: other, to: id } : { from: id, to: other },
      label: plainText(other),
      description: typeof title === 'string' ? plainText(title) : undefined,
    }));

  const question = upwards
    ? `Select a task for ${id} to depend on`
    : `Select a task to depend on ${id}`;
  const placeHolder =
    items.length > 0 ? question : 'Every other task is connected already, or would make a cycle';
  const options = { placeHolder, matchOnDescription: true };
  return (await answered(vscode.window.showQuickPick(items, options))).edge;
}

import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import type { GraphDocument, SourceMessage, WorkKind } from '../../protocol/graph-messages';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import { withoutHints } from '../../workflow/model';
import type { PartialWorkflow } from '../../workflow/partial-workflow';
import type { Surroundings } from '../language/analysis';
import { analyzer } from '../language/analyzer';
import { editOf, isJson, sourceOf } from '../language/documents';
import type { Problems } from '../language/problems';
import { log } from '../messages';
import { changeWork, openPromptFile } from './change-work';
import type { GraphSource, SourceHost } from './graph-panel';

/** Typing in the text editor is drawn once it has paused for this long. */
const SETTLE_MS = 150;

/** Keeps a webview's copy of the document up to date, whoever changes the text. */
export class DocumentGraphSource implements GraphSource {
  readonly #document: vscode.TextDocument;
  readonly #host: SourceHost;
  readonly #subscription: vscode.Disposable;
  #parsed: GraphDocument & { version?: number } = {
    workflow: { fields: {}, tasks: [] },
    broken: true,
    diagnostics: [],
  };
  #reading = Promise.resolve(this.#parsed);
  /** What other files add to the text. It comes later. */
  #surroundings: Surroundings | undefined;
  #handled = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(document: vscode.TextDocument, problems: Problems, host: SourceHost) {
    this.#document = document;
    this.#host = host;
    this.#subscription = vscode.Disposable.from(
      vscode.workspace.onDidChangeTextDocument((event) => {
        if (event.document === document && event.contentChanges.length > 0) this.#sendSoon();
      }),
      vscode.workspace.onWillSaveTextDocument((event) => {
        if (event.document === document) event.waitUntil(host.flush());
      }),
      problems.onDidCheck(() => this.#adopt(problems.surroundingsOf(document))),
    );
    this.#surroundings = problems.surroundingsOf(document);
    // While the page is loading.
    void this.#read();
  }

  get workflow(): PartialWorkflow {
    return this.#parsed.workflow;
  }

  async send(handled = this.#handled): Promise<void> {
    clearTimeout(this.#timer);
    this.#handled = handled;
    const { workflow, broken, diagnostics: ofText } = await this.#read();
    const beyondText = broken ? [] : (this.#surroundings?.diagnostics ?? []);
    const diagnostics = withoutHints([...ofText, ...beyondText]);
    this.#host.post({ type: 'document', document: { workflow, broken, diagnostics }, handled });
  }

  apply(edit: GraphEdit): Promise<string | null> {
    return applyEdit(this.#document, edit);
  }

  async receive(message: SourceMessage): Promise<void> {
    if (message.type === 'show-text')
      await revealInText(this.#document.uri, message.line, message.column);
    if (message.type === 'open-file') await openPromptFile(this.#document.uri, message.file);
    if (message.type === 'change-work') await this.#changeWork(message.task, message.to);
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  async #changeWork(task: string, to: WorkKind): Promise<void> {
    const { flush, post, refocus } = this.#host;
    await changeWork(this.#document.uri, to, {
      id: task,
      read: async () => {
        await flush();
        const { workflow } = await this.#read();
        return workflow.tasks.find(({ id }) => id === task)?.fields;
      },
      write: (changes) => this.apply({ kind: 'set-fields', task, changes }),
    }).finally(refocus);
    await this.send();
    post({ type: 'work-changed', task, to });
  }

  #adopt(surroundings: Surroundings | undefined): void {
    if (isDeepStrictEqual(surroundings, this.#surroundings)) return;
    this.#surroundings = surroundings;
    // With other settings, the same text reads differently.
    this.#parsed.version = undefined;
    this.#sendSoon();
  }

  #sendSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => void this.send(), SETTLE_MS);
  }

  /** One after another, so that the page never gets an older text after a newer one. */
  #read(): Promise<GraphDocument> {
    return (this.#reading = this.#reading.then(async () => {
      const { version } = this.#document;
      if (this.#parsed.version === version) return this.#parsed;
      try {
        const { partial, diagnostics } = await analyzer.ask('graph', sourceOf(this.#document));
        const workflow = partial ?? this.#parsed.workflow;
        this.#parsed = { version, workflow, broken: partial === null, diagnostics };
      } catch (error) {
        log.warn(explain(error));
      }
      return this.#parsed;
    }));
  }
}

/** Makes a gesture one undoable edit of the text as it is now. Returns why not, if it cannot. */
async function applyEdit(document: vscode.TextDocument, edit: GraphEdit): Promise<string | null> {
  const format = isJson(document) ? 'json' : 'yaml';
  for (;;) {
    const { version } = document;
    const plan = await analyzer.ask('planEdit', document.getText(), edit, format);
    if (document.version !== version) continue;
    if ('refusal' in plan) return plan.refusal;

    if (await vscode.workspace.applyEdit(editOf(document, plan.splices))) return null;
    // VS Code turns down an edit that was planned for an older text; then it is planned again.
    if (document.version === version)
      return 'VS Code would not change the file. It may be read-only.';
  }
}

/** Goes to a place in the text: where that is already in view, or else beside the graph. */
async function revealInText(uri: vscode.Uri, line: number, column: number): Promise<void> {
  const inView = vscode.window.visibleTextEditors.find(
    (editor) => editor.document.uri.toString() === uri.toString(),
  );
  const position = new vscode.Position(line - 1, column - 1);
  await vscode.window.showTextDocument(uri, {
    viewColumn: inView?.viewColumn ?? vscode.ViewColumn.Beside,
    selection: new vscode.Range(position, position),
  });
}

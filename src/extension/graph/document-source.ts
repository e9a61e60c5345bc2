import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { loadSettingsFor } from '../../project/codedag-settings';
import type { GraphDocument, SourceMessage, WorkKind } from '../../protocol/graph-messages';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import { planEdit } from '../../workflow/edits/plan-edit';
import { withoutHints, type Diagnostic } from '../../workflow/model';
import type { InheritedFields, PartialWorkflow } from '../../workflow/partial-workflow';
import { editOf, isJson } from '../language/documents';
import type { Problems } from '../language/problems';
import { parsedOf } from '../language/providers';
import { changeWork, openPromptFile } from './change-work';
import type { GraphSource, SourceHost } from './graph-panel';

/** Typing in the text editor is drawn once it has paused for this long. */
const SETTLE_MS = 150;

/** Keeps a webview's copy of the document up to date, whoever changes the text. */
export class DocumentGraphSource implements GraphSource {
  readonly #document: vscode.TextDocument;
  readonly #host: SourceHost;
  readonly #subscription: vscode.Disposable;
  #parsed: (GraphDocument & { version: number }) | undefined;
  /** The problems that only other files show, such as a missing prompt file. They come later. */
  #beyondText: Diagnostic[] = [];
  #inherited: InheritedFields = {};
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
      problems.onDidCheck(() => this.#adopt(problems.foundIn(document))),
    );
    this.#adopt(problems.foundIn(document));
    // While the page is loading.
    setImmediate(() => this.#read());
  }

  get workflow(): PartialWorkflow {
    return this.#read().workflow;
  }

  send(handled = this.#handled): void {
    clearTimeout(this.#timer);
    this.#handled = handled;
    const { workflow: written, broken, diagnostics: ofText } = this.#read();
    const workflow = { ...written, inherited: this.#inherited };
    const diagnostics = withoutHints(broken ? ofText : [...ofText, ...this.#beyondText]);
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
        return this.workflow.tasks.find(({ id }) => id === task)?.fields;
      },
      write: (changes) => this.apply({ kind: 'set-fields', task, changes }),
    }).finally(refocus);
    this.send();
    post({ type: 'work-changed', task, to });
  }

  #adopt(found: Diagnostic[] | undefined): void {
    void this.#inherit();
    if (!found) return;
    const ofText = new Set(this.#read().diagnostics.map(({ message }) => message));
    const beyondText = found.filter(({ message }) => !ofText.has(message));
    if (isDeepStrictEqual(beyondText, this.#beyondText)) return;
    this.#beyondText = beyondText;
    this.#sendSoon();
  }

  /** A change to the project's settings has the file checked again. */
  async #inherit(): Promise<void> {
    const { inherited } = await loadSettingsFor(this.#document.uri.fsPath);
    if (isDeepStrictEqual(inherited, this.#inherited)) return;
    this.#inherited = inherited;
    this.#sendSoon();
  }

  #sendSoon(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.send(), SETTLE_MS);
  }

  #read(): GraphDocument {
    const { version } = this.#document;
    if (this.#parsed?.version === version) return this.#parsed;
    const { partial: workflow, diagnostics } = parsedOf(this.#document);
    const shown = workflow ?? this.#parsed?.workflow ?? { fields: {}, tasks: [] };
    this.#parsed = { version, workflow: shown, broken: workflow === null, diagnostics };
    return this.#parsed;
  }
}

/** Makes a gesture one undoable edit of the text as it is now. Returns why not, if it cannot. */
export async function applyEdit(
  document: vscode.TextDocument,
  edit: GraphEdit,
): Promise<string | null> {
  const format = isJson(document) ? 'json' : 'yaml';
  for (;;) {
    const { version } = document;
    const plan = planEdit(document.getText(), edit, format);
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

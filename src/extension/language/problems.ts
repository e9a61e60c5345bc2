import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import type { Repository } from '../../git/repository';
import type { Diagnostic } from '../../workflow/model';
import { log } from '../messages';
import type { WorkspaceRuns } from '../workspace-runs';
import { ALL_FILES, BOARD_SETTINGS, markerOf } from './documents';

/** A text is checked once typing has paused for this long. */
const SETTLE_MS = 250;

interface CheckedFile {
  /** Of the document, if the file is open. */
  version: number | undefined;
  diagnostics: Diagnostic[];
}

/** Keeps the Problems view true for every workflow file, open or not. */
export class Problems implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #collection = vscode.languages.createDiagnosticCollection('plait');
  readonly #findings = new Map<string, CheckedFile>();
  /** The latest check that was asked for, by file. */
  readonly #checks = new Map<string, NodeJS.Timeout>();
  readonly #checked = new vscode.EventEmitter<void>();
  readonly #subscriptions: vscode.Disposable;

  readonly onDidCheck = this.#checked.event;

  constructor(runs: WorkspaceRuns) {
    this.#runs = runs;
    const checkOne = (document: vscode.TextDocument): void => {
      if (isChecked(document)) this.#checkSoon(document.uri.fsPath);
    };
    // A saved prompt file or a commit changes the warnings of a text that stays the same.
    const checkOpen = (): void => vscode.workspace.textDocuments.forEach(checkOne);
    this.#subscriptions = vscode.Disposable.from(
      this.#collection,
      this.#checked,
      runs.onDidChangeWorkflows(() => this.#checkAll()),
      vscode.workspace.onDidOpenTextDocument(checkOne),
      vscode.workspace.onDidChangeTextDocument(({ document }) => checkOne(document)),
      vscode.workspace.onDidCloseTextDocument(checkOne),
      vscode.workspace.onDidSaveTextDocument(checkOpen),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && checkOne(editor.document)),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && checkOpen()),
    );
    checkOpen();
  }

  /** Undefined until this very text has been checked: an older one's places would be wrong. */
  foundIn(document: vscode.TextDocument): Diagnostic[] | undefined {
    const findings = this.#findings.get(document.uri.fsPath);
    return findings?.version === document.version ? findings.diagnostics : undefined;
  }

  /** As `foundIn`, but without waiting for typing to pause. Undefined if the text changes meanwhile. */
  async checkNow(document: vscode.TextDocument): Promise<Diagnostic[] | undefined> {
    const known = this.foundIn(document);
    if (known) return known;
    const findings = await this.#check(document.uri.fsPath);
    return findings?.version === document.version ? findings.diagnostics : undefined;
  }

  dispose(): void {
    this.#checks.forEach((timer) => clearTimeout(timer));
    this.#checks.clear();
    this.#subscriptions.dispose();
  }

  #checkAll(): void {
    const listed = this.#runs.workflows.flatMap(({ file }) =>
      file ? vscode.Uri.file(file).fsPath : [],
    );
    for (const file of new Set([...listed, ...this.#findings.keys()])) this.#checkSoon(file);
  }

  #checkSoon(file: string): void {
    clearTimeout(this.#checks.get(file));
    const timer = setTimeout(() => {
      this.#check(file).then(
        (findings) => this.#checks.get(file) === timer && this.#show(file, findings),
        (error: unknown) => log.warn(explain(error)),
      );
    }, SETTLE_MS);
    this.#checks.set(file, timer);
  }

  /** Null for a file that is neither open nor one of the window's workflows. */
  async #check(file: string): Promise<CheckedFile | null> {
    const { loadWorkflow } = await import('../../project/load');
    const uri = vscode.Uri.file(file);
    const document = vscode.workspace.textDocuments.find(
      (open) => open.uri.toString() === uri.toString(),
    );
    if (!document && !this.#runs.workflowAt(uri)) return null;
    const version = document?.version;
    // A saved file is read as a run would read it, so that a wrong encoding shows.
    const text = document?.isDirty ? document.getText() : undefined;
    const repository = document ? await this.#repositoryOf(uri) : null;
    const forBoard = document && vscode.languages.match(BOARD_SETTINGS, document) > 0;
    const { diagnostics } = await loadWorkflow(file, repository, { text, forBoard });
    return { version, diagnostics };
  }

  /** Null in a folder without git or trust, which only loses the warnings about commits. */
  async #repositoryOf(uri: vscode.Uri): Promise<Repository | null> {
    const project = this.#runs.workflowAt(uri)?.project;
    return project ? project.repository().catch(() => null) : null;
  }

  #show(file: string, findings: CheckedFile | null): void {
    this.#checks.delete(file);
    if (findings) this.#findings.set(file, findings);
    else this.#findings.delete(file);
    this.#collection.set(vscode.Uri.file(file), findings?.diagnostics.map(markerOf));
    this.#checked.fire();
  }
}

function isChecked(document: vscode.TextDocument): boolean {
  return vscode.languages.match(ALL_FILES, document) > 0;
}

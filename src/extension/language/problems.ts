import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import type { Repository } from '../../git/repository';
import type { QuickFix } from '../../workflow/assist/quick-fix';
import type { Diagnostic } from '../../workflow/model';
import { log } from '../messages';
import type { WorkspaceRuns } from '../workspace-runs';
import type { Findings, Surroundings } from './analysis';
import { analyzer } from './analyzer';
import { ALL_FILES, isJson, markerOf, sourceOf } from './documents';

/** The whole check, with other files and git, starts once typing has paused for this long. */
const SETTLE_MS = 250;

interface CheckedFile extends Findings {
  /** Of the document, if the file is open. */
  version: number | undefined;
}

/** Keeps the Problems view true for every workflow file, open or not. */
export class Problems implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #ofText = vscode.languages.createDiagnosticCollection('plait');
  /** Apart, so that these stay while the others are replaced after each key. */
  readonly #beyondText = vscode.languages.createDiagnosticCollection('plait-project');
  /** The documents whose text is being checked. */
  readonly #following = new Set<vscode.TextDocument>();
  readonly #findings = new Map<string, CheckedFile>();
  /** The latest check that was asked for, by file. */
  readonly #checks = new Map<string, NodeJS.Timeout>();
  /** The check that is under way, by file. In a large one it may outlast several pauses. */
  readonly #running = new Map<string, Promise<void>>();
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
      this.#ofText,
      this.#beyondText,
      this.#checked,
      runs.onDidChangeWorkflows(() => this.#checkAll()),
      vscode.workspace.onDidOpenTextDocument(checkOne),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (isChecked(document) && contentChanges.length > 0) void this.#followTyping(document);
        checkOne(document);
      }),
      vscode.workspace.onDidCloseTextDocument(checkOne),
      vscode.workspace.onDidSaveTextDocument(checkOpen),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && checkOne(editor.document)),
      vscode.window.onDidChangeWindowState(({ focused }) => focused && checkOpen()),
    );
    checkOpen();
  }

  /** Undefined until this very text has been checked: an older one's places would be wrong. */
  foundIn(document: vscode.TextDocument): Diagnostic[] | undefined {
    return allIn(document, this.#findings.get(document.uri.fsPath));
  }

  /** As of the latest check, which may be of an older text. */
  surroundingsOf(document: vscode.TextDocument): Surroundings | undefined {
    return this.#findings.get(document.uri.fsPath)?.surroundings;
  }

  /** The fixes of one of the document's diagnostics that prove to work. */
  async fixesFor(document: vscode.TextDocument, diagnostic: Diagnostic): Promise<QuickFix[]> {
    const source = sourceOf(document);
    const repository = await this.#repositoryOf(document.uri);
    return analyzer.ask('quickFixes', source, diagnostic, { json: isJson(document), repository });
  }

  /** As `foundIn`, but without waiting for typing to pause. Undefined if the text changes meanwhile. */
  async checkNow(document: vscode.TextDocument): Promise<Diagnostic[] | undefined> {
    return this.foundIn(document) ?? allIn(document, await this.#check(document.uri.fsPath));
  }

  dispose(): void {
    this.#checks.forEach((timer) => clearTimeout(timer));
    this.#checks.clear();
    this.#subscriptions.dispose();
  }

  /** Checks the text at once. The keys that come meanwhile share the next check. */
  async #followTyping(document: vscode.TextDocument): Promise<void> {
    if (this.#following.has(document)) return;
    this.#following.add(document);
    try {
      for (let checked; checked !== document.version && !document.isClosed;) {
        checked = document.version;
        const diagnostics = await analyzer.ask('checkText', sourceOf(document));
        if (checked === document.version) this.#ofText.set(document.uri, diagnostics.map(markerOf));
      }
    } catch (error) {
      log.warn(explain(error));
    } finally {
      this.#following.delete(document);
    }
  }

  #checkAll(): void {
    const listed = this.#runs.workflows.flatMap(({ file }) =>
      file ? vscode.Uri.file(file).fsPath : [],
    );
    for (const file of new Set([...listed, ...this.#findings.keys()])) this.#checkSoon(file);
  }

  #checkSoon(file: string): void {
    clearTimeout(this.#checks.get(file));
    const isLatest = (): boolean => this.#checks.get(file) === timer;
    const check = async (): Promise<void> => {
      await this.#running.get(file);
      if (!isLatest()) return;
      const findings = await this.#check(file);
      if (isLatest()) this.#show(file, findings);
    };
    const timer = setTimeout(() => {
      this.#running.set(
        file,
        check().catch((error: unknown) => log.warn(explain(error))),
      );
    }, SETTLE_MS);
    this.#checks.set(file, timer);
  }

  /** Null for a file that is neither open nor one of the window's workflows. */
  async #check(file: string): Promise<CheckedFile | null> {
    const uri = vscode.Uri.file(file);
    const document = vscode.workspace.textDocuments.find(
      (open) => open.uri.toString() === uri.toString(),
    );
    if (!document) {
      if (!this.#runs.workflowAt(uri)) return null;
      return { version: undefined, ...(await analyzer.ask('checkClosedFile', file)) };
    }
    const repository = await this.#repositoryOf(uri);
    const { version, isDirty } = document;
    return {
      version,
      ...(await analyzer.ask('checkFile', sourceOf(document), !isDirty, repository)),
    };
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
    this.#ofText.set(vscode.Uri.file(file), findings?.ofText.map(markerOf));
    this.#beyondText.set(vscode.Uri.file(file), findings?.surroundings?.diagnostics.map(markerOf));
    this.#checked.fire();
  }
}

function allIn(
  document: vscode.TextDocument,
  findings?: CheckedFile | null,
): Diagnostic[] | undefined {
  if (findings?.version !== document.version) return undefined;
  return [...findings.ofText, ...(findings.surroundings?.diagnostics ?? [])];
}

function isChecked(document: vscode.TextDocument): boolean {
  return vscode.languages.match(ALL_FILES, document) > 0;
}

import * as vscode from 'vscode';
import type { QuickFix } from '../../workflow/assist/quick-fix';
import type { Diagnostic } from '../../workflow/model';
import { editOf, markerOf } from './documents';
import type { Problems } from './problems';

/**
 * Trying a fix reads the whole text again. In a longer one that would hold up typing, so it waits
 * until someone asks, rather than for the cursor to pass a problem.
 */
const LONGEST_TRIED_UNASKED = 30_000;
/** Of those in a selection. */
const MAX_PROBLEMS = 10;

interface Tries {
  state: string;
  byDiagnostic: Map<string, Promise<QuickFix[]>>;
}

export class QuickFixes implements vscode.CodeActionProvider {
  readonly #problems: Problems;
  /**
   * VS Code drops a slow answer when the markers are refreshed, which brings equal diagnostics anew.
   * So a try is shared by all who ask, for as long as the text and its number of problems hold.
   */
  readonly #tried = new WeakMap<vscode.TextDocument, Tries>();

  constructor(problems: Problems) {
    this.#problems = problems;
  }

  async provideCodeActions(
    document: vscode.TextDocument,
    selection: vscode.Range,
    { triggerKind }: vscode.CodeActionContext,
    token: vscode.CancellationToken,
  ): Promise<vscode.CodeAction[]> {
    const { version } = document;
    const text = document.getText();
    const isAsked = triggerKind === vscode.CodeActionTriggerKind.Invoke;
    if (!isAsked && text.length > LONGEST_TRIED_UNASKED) return [];
    // Someone who asks for a fix does not wait for typing to pause.
    const found = isAsked
      ? await this.#problems.checkNow(document)
      : this.#problems.foundIn(document);
    const selected = (found ?? [])
      .filter(({ code, fix, possibleFixes }) => fix ?? possibleFixes ?? code === 'syntax')
      .filter((diagnostic) => markerOf(diagnostic).range.intersection(selection))
      .slice(0, MAX_PROBLEMS);

    const state = `${version} ${found?.length}`;
    const actions: vscode.CodeAction[] = [];
    for (const diagnostic of selected) {
      if (token.isCancellationRequested || document.version !== version) break;
      const fixes = await this.#fixesFor(document, state, diagnostic);
      actions.push(...fixes.map((fix) => actionOf(fix, diagnostic, document)));
    }
    return document.version === version ? actions : [];
  }

  #fixesFor(
    document: vscode.TextDocument,
    state: string,
    diagnostic: Diagnostic,
  ): Promise<QuickFix[]> {
    const known = this.#tried.get(document);
    const tries: Tries = known?.state === state ? known : { state, byDiagnostic: new Map() };
    this.#tried.set(document, tries);
    const key = JSON.stringify(diagnostic);
    const fixes =
      tries.byDiagnostic.get(key) ??
      this.#problems.fixesFor(document, diagnostic).catch((error: unknown) => {
        tries.byDiagnostic.delete(key);
        throw error;
      });
    tries.byDiagnostic.set(key, fixes);
    return fixes;
  }
}

function actionOf(
  { title, splices, preferred }: QuickFix,
  diagnostic: Diagnostic,
  document: vscode.TextDocument,
): vscode.CodeAction {
  const action = new vscode.CodeAction(title, vscode.CodeActionKind.QuickFix);
  action.edit = editOf(document, splices);
  action.diagnostics = [markerOf(diagnostic)];
  action.isPreferred = preferred;
  return action;
}

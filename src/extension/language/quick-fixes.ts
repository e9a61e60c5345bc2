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

export class QuickFixes implements vscode.CodeActionProvider {
  readonly #problems: Problems;
  /** For as long as the text and the findings about it stay the same. */
  readonly #tried = new WeakMap<Diagnostic, { version: number; fixes: QuickFix[] }>();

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

    const actions: vscode.CodeAction[] = [];
    for (const diagnostic of selected) {
      let tried = this.#tried.get(diagnostic);
      if (tried?.version !== version) {
        tried = { version, fixes: await this.#problems.fixesFor(document, diagnostic) };
        this.#tried.set(diagnostic, tried);
      }
      if (token.isCancellationRequested || document.version !== version) return [];
      actions.push(...tried.fixes.map((fix) => actionOf(fix, diagnostic, document)));
    }
    return actions;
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

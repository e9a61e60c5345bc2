import * as vscode from 'vscode';
import { editOf, isJson, markerOf } from './documents';
import type { Problems } from './problems';

export class QuickFixes implements vscode.CodeActionProvider {
  readonly #problems: Problems;

  constructor(problems: Problems) {
    this.#problems = problems;
  }

  async provideCodeActions(
    document: vscode.TextDocument,
    selection: vscode.Range,
    { triggerKind }: vscode.CodeActionContext,
  ): Promise<vscode.CodeAction[]> {
    const { quickFixFor } = await import('../../workflow/assist/quick-fix');
    // Someone who asks for a fix does not wait for typing to pause.
    const found =
      triggerKind === vscode.CodeActionTriggerKind.Invoke
        ? await this.#problems.checkNow(document)
        : this.#problems.foundIn(document);
    return (found ?? []).flatMap((diagnostic) => {
      const marker = markerOf(diagnostic);
      if (!marker.range.intersection(selection)) return [];
      const { start, end } = marker.range;
      const span = { start: document.offsetAt(start), end: document.offsetAt(end) };
      const fix = quickFixFor(document.getText(), diagnostic, span, isJson(document));
      if (!fix) return [];
      const action = new vscode.CodeAction(fix.title, vscode.CodeActionKind.QuickFix);
      action.edit = editOf(document, fix.splices);
      action.diagnostics = [marker];
      action.isPreferred = true;
      return [action];
    });
  }
}

import * as vscode from 'vscode';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import { planEdit } from '../../workflow/edits/plan-edit';
import { editOf, isJson } from '../language/documents';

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

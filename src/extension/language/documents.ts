/** Between VS Code's documents and the workflow layer's texts and offsets. */
import * as vscode from 'vscode';
import type { Splice } from '../../workflow/edits/splices';
import type { Diagnostic } from '../../workflow/model';
import type { TextSpan } from '../../workflow/syntax/tree';
import type { Source } from './analysis';

/** By place, not by language, so that the files keep the colours of YAML and JSON. */
export const WORKFLOW_FILES: vscode.DocumentFilter[] = [
  { scheme: 'file', pattern: '**/.plait/workflows/**/*.{yaml,yml,json}' },
  { scheme: 'file', pattern: '**/.codedag/dags/**/*.{yaml,yml,json}' },
];

/** A workflow file without tasks. */
const BOARD_SETTINGS: vscode.DocumentFilter = {
  scheme: 'file',
  pattern: '**/.plait/board.yaml',
};

export const ALL_FILES = [...WORKFLOW_FILES, BOARD_SETTINGS];

export function isJson({ uri }: vscode.TextDocument): boolean {
  return /\.json$/i.test(uri.path);
}

export function sourceOf(document: vscode.TextDocument): Source {
  const forBoard = vscode.languages.match(BOARD_SETTINGS, document) > 0;
  return { file: document.uri.fsPath, text: document.getText(), forBoard };
}

export function rangeOf(document: vscode.TextDocument, { start, end }: TextSpan): vscode.Range {
  return new vscode.Range(document.positionAt(start), document.positionAt(end));
}

export function editOf(document: vscode.TextDocument, splices: Splice[]): vscode.WorkspaceEdit {
  const edit = new vscode.WorkspaceEdit();
  for (const splice of splices) edit.replace(document.uri, rangeOf(document, splice), splice.text);
  return edit;
}

const SEVERITIES = { error: 'Error', warning: 'Warning', hint: 'Hint' } as const;

export function markerOf({ severity, code, message, ...at }: Diagnostic): vscode.Diagnostic {
  const range = new vscode.Range(at.line - 1, at.column - 1, at.endLine - 1, at.endColumn - 1);
  const level = vscode.DiagnosticSeverity[SEVERITIES[severity]];
  return Object.assign(new vscode.Diagnostic(range, message, level), { code, source: 'Plait' });
}

/** Finding one's way by task ids. */
import * as vscode from 'vscode';
import { idAt, referencesTo } from '../../workflow/assist/ids';
import { outlineOf, type Heading } from '../../workflow/assist/outline';
import { planEdit } from '../../workflow/edits/plan-edit';
import { editOf, isJson, rangeOf } from './documents';
import { writtenOf } from './parsed';

type Named = NonNullable<ReturnType<typeof idAt>>;

export function provideDefinition(
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.LocationLink[] {
  const named = namedAt(document, position);
  if (!named) return [];
  const originSelectionRange = rangeOf(document, named.span);
  return [
    {
      originSelectionRange,
      targetUri: document.uri,
      targetRange: rangeOf(document, named.task.idNode),
    },
  ];
}

export function provideReferences(
  document: vscode.TextDocument,
  position: vscode.Position,
  { includeDeclaration }: vscode.ReferenceContext,
): vscode.Location[] {
  const written = writtenOf(document);
  const task = namedAt(document, position)?.task;
  if (!written || !task) return [];
  const spans = [...(includeDeclaration ? [task.idNode] : []), ...referencesTo(written, task.id)];
  return spans.map((span) => new vscode.Location(document.uri, rangeOf(document, span)));
}

export function prepareRename(
  document: vscode.TextDocument,
  position: vscode.Position,
): { range: vscode.Range; placeholder: string } {
  const { task, span } = requireNamedAt(document, position);
  return { range: rangeOf(document, span), placeholder: task.id };
}

/** VS Code shows what this throws beside the cursor. */
export function provideRenameEdits(
  document: vscode.TextDocument,
  position: vscode.Position,
  typed: string,
): vscode.WorkspaceEdit {
  const from = requireNamedAt(document, position).task.id;
  const edit = { kind: 'rename', from, to: typed.trim() } as const;
  const plan = planEdit(document.getText(), edit, isJson(document) ? 'json' : 'yaml');
  if ('refusal' in plan) throw new Error(plan.refusal);
  return editOf(document, plan.splices);
}

export function provideDocumentSymbols(document: vscode.TextDocument): vscode.DocumentSymbol[] {
  const symbolOf = (heading: Heading, kind: vscode.SymbolKind): vscode.DocumentSymbol => {
    const { name, detail, whole, head, children } = heading;
    const symbol = new vscode.DocumentSymbol(
      name,
      detail,
      kind,
      rangeOf(document, whole),
      rangeOf(document, head),
    );
    symbol.children = children.map((task) => symbolOf(task, vscode.SymbolKind.Function));
    return symbol;
  };
  const written = writtenOf(document);
  return (written ? outlineOf(written) : []).map((key) =>
    symbolOf(key, vscode.SymbolKind.Property),
  );
}

function namedAt(document: vscode.TextDocument, position: vscode.Position): Named | null {
  const written = writtenOf(document);
  return written && idAt(written, document.offsetAt(position));
}

function requireNamedAt(document: vscode.TextDocument, position: vscode.Position): Named {
  const named = namedAt(document, position);
  if (!named)
    throw new Error("Only a task's id can be renamed, while the file is valid YAML or JSON.");
  return named;
}

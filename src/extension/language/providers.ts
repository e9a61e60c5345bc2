import * as vscode from 'vscode';
import { completionsAt } from '../../workflow/assist/completion';
import { explainAt } from '../../workflow/assist/hover';
import { idAt, referencesTo } from '../../workflow/assist/ids';
import { outlineOf, type Heading } from '../../workflow/assist/outline';
import { planEdit } from '../../workflow/edits/plan-edit';
import { parseWorkflow, type WrittenWorkflow } from '../../workflow/parse';
import type { TextSpan } from '../../workflow/syntax/tree';
import type { TargetRef } from '../commands/target';
import { editOf, isJson, rangeOf } from './documents';

type Parsed = ReturnType<typeof parseWorkflow>;
const readings = new WeakMap<vscode.TextDocument, { version: number; parsed: Parsed }>();

/** Each version of a text is parsed once, for the graph and the text editor alike. */
export function parsedOf(document: vscode.TextDocument): Parsed {
  const { version } = document;
  const known = readings.get(document);
  const parsed = known?.version === version ? known.parsed : parseWorkflow(document.getText());
  readings.set(document, { version, parsed });
  return parsed;
}

/** Null while the text is broken. */
export function writtenOf(document: vscode.TextDocument): WrittenWorkflow | null {
  return parsedOf(document).written;
}

/** Each lens takes a line of its own, and thousands make the editor slow. */
const MAX_TASK_LENSES = 500;
const TOP = { start: 0, end: 0 };

const lastLenses = new WeakMap<vscode.TextDocument, vscode.CodeLens[]>();

/** While the text is broken the lenses stay, so that the lines do not jump as one types. */
export function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const written = writtenOf(document);
  const last = lastLenses.get(document);
  if (!written && last) return last;

  const lens = (span: TextSpan, title: string, command: string, task?: string): vscode.CodeLens => {
    const reference: TargetRef = { uri: document.uri.toString(), task };
    const range = rangeOf(document, { start: span.start, end: span.start });
    return new vscode.CodeLens(range, { title, command, arguments: [reference] });
  };
  const tasks = written && written.tasks.length <= MAX_TASK_LENSES ? written.tasks : [];
  const lenses = [
    lens(TOP, 'Run Workflow', 'plait.runWorkflow'),
    lens(TOP, 'Open Graph', 'plait.openGraph'),
    ...tasks.flatMap(({ id, reading }) => [
      lens(reading.node, 'Run Task', 'plait.runTask', id),
      lens(reading.node, 'Show in Graph', 'plait.openGraph', id),
    ]),
  ];
  lastLenses.set(document, lenses);
  return lenses;
}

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

const KINDS = {
  key: vscode.CompletionItemKind.Property,
  value: vscode.CompletionItemKind.EnumMember,
  id: vscode.CompletionItemKind.Reference,
};
const SUGGEST_AGAIN = { title: 'Suggest', command: 'editor.action.triggerSuggest' };

export function provideCompletionItems(
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.CompletionItem[] {
  const completions = completionsAt(
    document.getText(),
    document.offsetAt(position),
    isJson(document),
  );
  return completions.map((completion, index) => {
    const { kind, label, detail, text, leadsOn } = completion;
    const description = kind === 'id' ? detail : undefined;
    const item = new vscode.CompletionItem({ label, description }, KINDS[kind]);
    item.documentation = detail;
    item.range = rangeOf(document, completion);
    item.insertText = text;
    // What is typed so far may start with a quote.
    item.filterText = text;
    item.sortText = String(index).padStart(5, '0');
    if (leadsOn) item.command = SUGGEST_AGAIN;
    return item;
  });
}

export function provideHover(
  document: vscode.TextDocument,
  position: vscode.Position,
): vscode.Hover | null {
  const written = writtenOf(document);
  const explanation = written && explainAt(written, document.offsetAt(position));
  if (!explanation) return null;
  const contents = new vscode.MarkdownString(`**${asMarkdown(explanation.title.trim())}**`);
  for (const paragraph of explanation.paragraphs)
    contents.appendMarkdown(`\n\n${asMarkdown(paragraph)}`);
  return new vscode.Hover(contents, rangeOf(document, explanation.span));
}

/** `appendText` would make every space unbreakable, and leaves addresses as links. */
function asMarkdown(text: string): string {
  return text.replace(/\s+/g, ' ').replace(/[!-/:-@[-`{-~]/g, '\\$&');
}

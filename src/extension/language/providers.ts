import * as vscode from 'vscode';
import type { Heading } from '../../workflow/assist/outline';
import type { TargetRef } from '../commands/target';
import type { NamedTask } from './analysis';
import { analyzer } from './analyzer';
import { editOf, isJson, rangeOf, sourceOf } from './documents';

/** Each lens takes a line of its own, and thousands make the editor slow. */
const MAX_TASK_LENSES = 500;

const lastLenses = new WeakMap<vscode.TextDocument, vscode.CodeLens[]>();

/** While the text is broken the lenses stay, so that the lines do not jump as one types. */
export async function provideCodeLenses(
  document: vscode.TextDocument,
  token: vscode.CancellationToken,
): Promise<vscode.CodeLens[]> {
  const tasks = await analyzer.askInTurn(token, 'taskStarts', sourceOf(document), MAX_TASK_LENSES);
  const last = lastLenses.get(document);
  if (!tasks && last) return last;

  const lens = (start: number, title: string, command: string, task?: string): vscode.CodeLens => {
    const reference: TargetRef = { uri: document.uri.toString(), task };
    const range = rangeOf(document, { start, end: start });
    return new vscode.CodeLens(range, { title, command, arguments: [reference] });
  };
  const lenses = [
    lens(0, 'Run Workflow', 'plait.runWorkflow'),
    lens(0, 'Open Graph', 'plait.openGraph'),
    ...(tasks ?? []).flatMap(({ id, start }) => [
      lens(start, 'Run Task', 'plait.runTask', id),
      lens(start, 'Show in Graph', 'plait.openGraph', id),
    ]),
  ];
  lastLenses.set(document, lenses);
  return lenses;
}

export async function provideDefinition(
  document: vscode.TextDocument,
  position: vscode.Position,
): Promise<vscode.LocationLink[]> {
  const named = await namedAt(document, position);
  if (!named) return [];
  const originSelectionRange = rangeOf(document, named.span);
  return [
    {
      originSelectionRange,
      targetUri: document.uri,
      targetRange: rangeOf(document, named.definition),
    },
  ];
}

export async function provideReferences(
  document: vscode.TextDocument,
  position: vscode.Position,
  { includeDeclaration }: vscode.ReferenceContext,
): Promise<vscode.Location[]> {
  const named = await namedAt(document, position);
  if (!named) return [];
  const spans = [...(includeDeclaration ? [named.definition] : []), ...named.references];
  return spans.map((span) => new vscode.Location(document.uri, rangeOf(document, span)));
}

export async function prepareRename(
  document: vscode.TextDocument,
  position: vscode.Position,
): Promise<{ range: vscode.Range; placeholder: string }> {
  const { id, span } = await requireNamedAt(document, position);
  return { range: rangeOf(document, span), placeholder: id };
}

/** VS Code shows what this throws beside the cursor. */
export async function provideRenameEdits(
  document: vscode.TextDocument,
  position: vscode.Position,
  typed: string,
): Promise<vscode.WorkspaceEdit> {
  const { version } = document;
  const { id: from } = await requireNamedAt(document, position);
  const edit = { kind: 'rename', from, to: typed.trim() } as const;
  const format = isJson(document) ? 'json' : 'yaml';
  const plan = await analyzer.ask('planEdit', document.getText(), edit, format);
  if (document.version !== version) throw new Error('The text has changed. Rename it again.');
  if ('refusal' in plan) throw new Error(plan.refusal);
  return editOf(document, plan.splices);
}

export async function provideDocumentSymbols(
  document: vscode.TextDocument,
  token: vscode.CancellationToken,
): Promise<vscode.DocumentSymbol[]> {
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
  const headings = await analyzer.askInTurn(token, 'outline', sourceOf(document));
  return headings.map((key) => symbolOf(key, vscode.SymbolKind.Property));
}

function namedAt(
  document: vscode.TextDocument,
  position: vscode.Position,
): Promise<NamedTask | null> {
  return analyzer.ask('taskAt', sourceOf(document), document.offsetAt(position));
}

async function requireNamedAt(
  document: vscode.TextDocument,
  position: vscode.Position,
): Promise<NamedTask> {
  const named = await namedAt(document, position);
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

export async function provideCompletionItems(
  document: vscode.TextDocument,
  position: vscode.Position,
  token: vscode.CancellationToken,
): Promise<vscode.CompletionList> {
  const offset = document.offsetAt(position);
  const { completions, isIncomplete } = await analyzer.askInTurn(
    token,
    'completionsAt',
    sourceOf(document),
    offset,
    isJson(document),
  );
  // Typing may go on meanwhile, but VS Code wants the range as it was when it asked.
  const positionOf = (at: number): vscode.Position => position.translate(0, at - offset);
  const items = completions.map((completion, index) => {
    const { kind, label, detail, text, leadsOn } = completion;
    const description = kind === 'id' ? detail : undefined;
    const item = new vscode.CompletionItem({ label, description }, KINDS[kind]);
    item.documentation = detail;
    item.range = new vscode.Range(positionOf(completion.start), positionOf(completion.end));
    item.insertText = text;
    // What is typed so far may start with a quote.
    item.filterText = text;
    item.sortText = String(index).padStart(5, '0');
    if (leadsOn) item.command = SUGGEST_AGAIN;
    return item;
  });
  return new vscode.CompletionList(items, isIncomplete);
}

export async function provideHover(
  document: vscode.TextDocument,
  position: vscode.Position,
  token: vscode.CancellationToken,
): Promise<vscode.Hover | null> {
  const offset = document.offsetAt(position);
  const explanation = await analyzer.askInTurn(token, 'explainAt', sourceOf(document), offset);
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

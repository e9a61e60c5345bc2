import * as vscode from 'vscode';
import { completionsAt } from '../../workflow/assist/completion';
import { explainAt } from '../../workflow/assist/hover';
import { isJson, rangeOf } from './documents';
import { writtenOf } from './parsed';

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

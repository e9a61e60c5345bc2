import * as vscode from 'vscode';
import type { Span } from '../../workflow/syntax/tree';
import type { Reference } from '../commands/target';
import { rangeOf } from './documents';
import { writtenOf } from './parsed';

/** Each lens takes a line of its own, and thousands make the editor slow. */
const MOST_TASK_LENSES = 500;
const TOP = { start: 0, end: 0 };

const lastLenses = new WeakMap<vscode.TextDocument, vscode.CodeLens[]>();

/** While the text is broken the lenses stay, so that the lines do not jump as one types. */
export function provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
  const written = writtenOf(document);
  const last = lastLenses.get(document);
  if (!written && last) return last;

  const lens = (span: Span, title: string, command: string, task?: string): vscode.CodeLens => {
    const reference: Reference = { uri: document.uri.toString(), task };
    const range = rangeOf(document, { start: span.start, end: span.start });
    return new vscode.CodeLens(range, { title, command, arguments: [reference] });
  };
  const tasks = written && written.tasks.length <= MOST_TASK_LENSES ? written.tasks : [];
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

import type * as vscode from 'vscode';
import { parseWorkflow, type WrittenWorkflow } from '../../workflow/parse';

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

import * as vscode from 'vscode';
import { Problem } from '../common/problem';

/** Comes before anything that starts a process: even git runs what a repository configures. */
export function requireTrust(): void {
  if (vscode.workspace.isTrusted) return;
  throw new Problem(
    'untrusted',
    'Plait runs nothing in a folder that is not trusted.',
    'Trust the folder if you trust its workflows and their commands.',
  );
}

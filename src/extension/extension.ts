import type * as vscode from 'vscode';
import { log } from './log';

export function activate(context: vscode.ExtensionContext): void {
  context.subscriptions.push(log);
}

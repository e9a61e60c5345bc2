import type * as vscode from 'vscode';
import { log } from './log';
import { WorkspaceRuns } from './workspace-runs';

export function activate(context: vscode.ExtensionContext): void {
  const runs = new WorkspaceRuns();
  context.subscriptions.push(log, runs);
  void runs.refresh();
}

import * as vscode from 'vscode';
import { VERSION } from '../../common/version';
import { command } from '../commands/register';
import { cli } from '../environment';
import { checkoutAround } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';

/** The ways in which an agent of the person's own gets Plait's tools. */
export function registerPlanning(
  context: vscode.ExtensionContext,
  runs: WorkspaceRuns,
): vscode.Disposable {
  return vscode.Disposable.from(
    command('connectAgents', async () => (await import('./connect-agents')).connectAgents(context)),
    command('planWorkflow', async () => (await import('./plan-workflow')).planWorkflow(runs)),
    offerServers(),
  );
}

/** To VS Code's own chat: one server for each repository in the window. */
function offerServers(): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  return vscode.Disposable.from(
    changed,
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()),
    vscode.lm.registerMcpServerDefinitionProvider('plait.mcp', {
      onDidChangeMcpServerDefinitions: changed.event,
      provideMcpServerDefinitions() {
        const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
        const roots = new Set(folders.flatMap(({ uri }) => checkoutAround(uri.fsPath) ?? []));
        return [...roots].map((root) => {
          const label = roots.size > 1 ? `Plait (${root})` : 'Plait';
          const args = [cli.script, 'mcp'];
          const server = new vscode.McpStdioServerDefinition(
            label,
            cli.node,
            args,
            cli.env,
            VERSION,
          );
          server.cwd = vscode.Uri.file(root);
          return server;
        });
      },
    }),
  );
}

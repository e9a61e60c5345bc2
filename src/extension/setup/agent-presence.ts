import * as vscode from 'vscode';
import { locateAgent } from '../../agents/locate';
import { AGENT_NAMES } from '../../workflow/model';
import { setContext } from '../commands/menu-context';
import { command } from '../commands/register';
import { reportingFailure } from '../messages';
import { windowSetup } from '../settings';

/** Shows the view that says how to get an agent, for as long as none is found. Starts no process. */
export function registerAgentPresence(): vscode.Disposable {
  let missing = false;
  const look = async (): Promise<void> => {
    const { env, executables } = windowSetup();
    const found = AGENT_NAMES.map((name) => locateAgent(name, env, executables?.[name]));
    missing = (await Promise.all(found)).every((agent) => agent === null);
    setContext('noAgent', missing);
  };
  void reportingFailure(look);
  return vscode.Disposable.from(
    // The view has only its welcome content, which shows once a provider has said it is empty.
    vscode.window.registerTreeDataProvider<vscode.TreeItem>('plait.agents', {
      getChildren: () => [],
      getTreeItem: (item) => item,
    }),
    command('findAgents', look),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration('plait')) void reportingFailure(look);
    }),
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused && missing) void reportingFailure(look);
    }),
  );
}

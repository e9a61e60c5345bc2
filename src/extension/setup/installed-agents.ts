import * as vscode from 'vscode';
import { locateAgent } from '../../agents/locate';
import type { Environment } from '../../common/environment';
import { Problem } from '../../common/problem';
import { AGENT_LABELS, AGENT_NAMES, type AgentName } from '../../workflow/model';
import { command, setContext } from '../commands/register';
import { windowSetup } from '../environment';
import { reportingFailure } from '../messages';

export interface InstalledAgent {
  name: AgentName;
  label: string;
  executable: string;
  env: Environment;
}

/** Those of `names` that are installed. None is a `Problem`. */
export async function installedAgents(
  names: readonly AgentName[] = AGENT_NAMES,
  scope?: vscode.Uri,
): Promise<[InstalledAgent, ...InstalledAgent[]]> {
  const { env, executables } = windowSetup(scope);
  const searches = names.map(async (name) => {
    const program = await locateAgent(name, env, executables?.[name]);
    return program ? [{ name, label: AGENT_LABELS[name], ...program }] : [];
  });
  const [first, ...others] = (await Promise.all(searches)).flat();
  if (first) return [first, ...others];
  throw new Problem(
    'agent-missing',
    `Plait cannot find ${names.map((name) => AGENT_LABELS[name]).join(' or ')}.`,
    'Install it, or say where it is in the settings.',
  );
}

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

import * as vscode from 'vscode';
import { CATALOGUE, NATIVE_AGENTS } from '../../agents/catalogue';
import type { NativeDescriptor } from '../../agents/descriptor';
import { locateAgent, type Program } from '../../agents/locate';
import { Problem } from '../../common/problem';
import { isNative, type AgentName } from '../../workflow/model';
import { command, setContext } from '../commands/register';
import { windowSetup } from '../environment';
import { reportingFailure } from '../messages';

export type InstalledAgent = NativeDescriptor & Program;

/** The native agents that are installed: only `wanted`, if that is one. None is a `Problem`. */
export async function installedAgents(
  wanted?: AgentName,
  scope?: vscode.Uri,
): Promise<[InstalledAgent, ...InstalledAgent[]]> {
  const { env, executables } = windowSetup(scope);
  const agents = NATIVE_AGENTS.filter(({ id }) => id === wanted || !isNative(wanted));
  const searches = agents.map(async (agent) => {
    const program = await locateAgent(agent, env, executables?.[agent.id]);
    return program ? [{ ...agent, ...program }] : [];
  });
  const [first, ...others] = (await Promise.all(searches)).flat();
  if (first) return [first, ...others];
  throw new Problem(
    'agent-missing',
    `Plait cannot find ${agents.map(({ label }) => label).join(' or ')}.`,
    'Install it, or say where it is in the settings.',
  );
}

/** Shows the view that says how to get an agent, for as long as none is found. Starts no process. */
export function registerAgentPresence(): vscode.Disposable {
  let missing = false;
  const look = async (): Promise<void> => {
    const { env, executables } = windowSetup();
    const found = CATALOGUE.map((agent) => locateAgent(agent, env, executables?.[agent.id]));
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

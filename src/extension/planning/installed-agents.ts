import type * as vscode from 'vscode';
import { locateAgent } from '../../agents/locate';
import type { Environment } from '../../common/environment';
import { Problem } from '../../common/problem';
import { AGENT_LABELS, AGENT_NAMES, type AgentName } from '../../workflow/model';
import { windowSetup } from '../settings';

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

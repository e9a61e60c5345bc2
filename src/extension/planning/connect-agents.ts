import type * as vscode from 'vscode';
import { planRegistration, register, type Registration } from '../../agents/mcp-setup';
import { currentEnvironment } from '../../common/environment';
import { explain } from '../../common/problem';
import { requireTrust } from '../environment';
import { confirm, notify, withProgress } from '../messages';
import { writeLauncher } from '../setup/cli-on-path';
import { installedAgents, type InstalledAgent } from '../setup/installed-agents';
import { mcpCommand } from '../setup/launchers';

type AgentRegistration = InstalledAgent & Registration;

/** Registers `plait mcp` with each installed agent, through that agent's own commands. */
export async function connectAgents(context: vscode.ExtensionContext): Promise<void> {
  requireTrust();
  const agents = await installedAgents();
  const launcher = await writeLauncher(context);
  const server = { name: 'plait', ...mcpCommand(launcher, currentEnvironment(), process.platform) };
  const connections = await withProgress('Plait: asking the agents for their MCP servers', () =>
    Promise.all(
      agents.map(async (agent) => ({
        ...agent,
        ...(await planRegistration(agent, server)),
      })),
    ),
  );
  const missing = connections.filter(({ commands }) => commands.length > 0);
  if (missing.length === 0)
    return void notify('info', `Plait is already connected to ${labelsOf(connections)}.`);

  const connected: AgentRegistration[] = [];
  for (const connection of await confirmed(missing)) {
    try {
      await withProgress(`Plait: connecting ${connection.label}`, () =>
        register(connection, connection),
      );
      connected.push(connection);
    } catch (error) {
      void notify('error', `${connection.label} is not connected. ${explain(error)}`);
    }
  }
  if (connected.length > 0)
    void notify('info', `New sessions of ${labelsOf(connected)} have Plait's tools.`);
}

async function confirmed(connections: AgentRegistration[]): Promise<AgentRegistration[]> {
  const paragraphs = [
    'Your sessions get tools for the task board and for workflows, in every repository. Plait approves none of them for you. It will run:',
    ...connections.map(({ id, label, commands, replaces }) =>
      [
        ...commands.map((args) => [id, ...args].map(quoted).join(' ')),
        ...(replaces ? [`This replaces the server "plait" that ${label} has now.`] : []),
      ].join('\n'),
    ),
  ];
  const singly = new Map(connections.map((each) => [`Only ${each.label}`, each]));
  const all = singly.size === 2 ? 'Connect Both' : 'Connect All';
  const answer = await confirm(
    `Add Plait's MCP server to ${labelsOf(connections)}?`,
    paragraphs.join('\n\n'),
    ...(singly.size > 1 ? [all, ...singly.keys()] : ['Connect']),
  );
  const only = singly.get(answer);
  return only ? [only] : connections;
}

/** Only for the eye: the commands run without a shell. */
function quoted(word: string): string {
  return /\s/.test(word) ? `"${word}"` : word;
}

function labelsOf(agents: InstalledAgent[]): string {
  return agents.map(({ label }) => label).join(' and ');
}

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { claudePermissionMode } from '../../workflow/modes';
import type { Launch } from '../adapter';
import type { ToolServer } from '../agent';

const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PermissionRequest',
  'Stop',
  'StopFailure',
  'Interrupt',
];

/** What `--settings` holds is added to the person's own settings; their hooks still run. */
export async function commandLine(launch: Launch): Promise<string[]> {
  const { folder, hook, prompt, promptFolder, resume, mode, model, effort } = launch;
  const hooks = [{ hooks: [{ type: 'command', command: hook.file, args: hook.args }] }];
  const { toolServers = [] } = launch;
  const permissions = {
    // `--add-dir` would raise a trust dialog.
    ...(promptFolder !== null && { additionalDirectories: [promptFolder] }),
    ...(toolServers.length > 0 && { allow: toolServers.map(({ name }) => `mcp__${name}`) }),
  };
  const settings = join(folder, 'settings.json');
  await writeFile(
    settings,
    JSON.stringify({
      hooks: Object.fromEntries(HOOK_EVENTS.map((event) => [event, hooks])),
      ...(Object.keys(permissions).length > 0 && { permissions }),
    }),
  );
  const options = {
    settings,
    'mcp-config': toolServers.length > 0 ? await writeServers(folder, toolServers) : null,
    ...(resume === null ? { 'session-id': launch.id } : { resume }),
    'permission-mode': mode && claudePermissionMode(mode),
    model,
    effort,
  };
  return [
    ...Object.entries(options).flatMap(([name, value]) => (value ? `--${name}=${value}` : [])),
    ...(prompt === null ? [] : ['--', asText(prompt)]),
  ];
}

async function writeServers(folder: string, servers: readonly ToolServer[]): Promise<string> {
  const file = join(folder, 'mcp.json');
  const mcpServers = Object.fromEntries(servers.map(({ name, ...server }) => [name, server]));
  await writeFile(file, JSON.stringify({ mcpServers }));
  return file;
}

/** Even after `--`, a slash begins a slash command and a lone word may be a subcommand. */
function asText(prompt: string): string {
  if (/^\s*\//.test(prompt)) return `Task:\n${prompt}`;
  return /^[a-z-]+$/.test(prompt) ? ` ${prompt}` : prompt;
}

import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as z from 'zod';
import type { Environment } from '../../common/environment';
import type { ToolServer } from '../agent';
import type { Driver, AgentLaunch } from '../driver';
import { hookVariables } from '../session/hook-launcher';
import { parseJson } from '../session/json-lines';
import { conversationRow } from './conversation';
import { claude, claudePermissionMode } from './descriptor';
import { readState, type ClaudeSignal } from './state';
import { ClaudeWatcher } from './watcher';

export const driver: Driver<ClaudeSignal> = {
  descriptor: claude,
  unknownSession: /No conversation found/,
  waitsAtLogin: false,
  async loggedIn(ask) {
    const { output } = await ask(['auth', 'status']);
    return parseJson(output, z.object({ loggedIn: z.boolean() }))?.loggedIn ?? null;
  },
  commandLine,
  variables: ({ hook, env, unattended }) => ({
    ...hookVariables(hook, env),
    ...(unattended && NO_FIRST_DIALOGS),
  }),
  conversationRow,
  watch: (launch) => new ClaudeWatcher(launch),
  readState,
};

const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PermissionRequest',
  'Stop',
  'StopFailure',
  'Interrupt',
];

const EDITING_TOOLS = 'Edit|Write|MultiEdit|NotebookEdit';
/**
 * Claude Code would make its worktrees in the user's checkout, from `origin`, where no result has
 * their work. No rule stops a subagent whose definition asks for one, so the `WorktreeCreate` hook
 * gives it the task's. Claude Code never removes a subagent's folder that came from a hook.
 */
const OWN_WORKTREES = ['EnterWorktree', 'Agent(isolation:worktree)'];
/** The first passes over onboarding, and the second over folder trust. Neither is remembered. */
const NO_FIRST_DIALOGS = { IS_DEMO: '1', CLAUDE_CODE_SANDBOXED: '1' };
const MEMORY_OFF = 'CLAUDE_CODE_DISABLE_AUTO_MEMORY';

/** What `--settings` holds is added to the user's own settings; their hooks still run. */
async function commandLine(launch: AgentLaunch): Promise<string[]> {
  const { folder, hook, prompt, promptFolder, resume, mode, model, effort } = launch;
  const hooks = [{ hooks: [{ type: 'command', command: hook.file, args: hook.args }] }];
  const { toolServers = [], taskEnv = {}, isolated } = launch;
  const permissions = {
    // `--add-dir` would raise a trust dialog.
    ...(promptFolder !== null && { additionalDirectories: [promptFolder] }),
    ...(toolServers.length > 0 && { allow: toolServers.map(({ name }) => `mcp__${name}`) }),
    ...(isolated && { deny: OWN_WORKTREES }),
  };
  const settings = join(folder, 'settings.json');
  await writeFile(
    settings,
    JSON.stringify({
      hooks: {
        ...Object.fromEntries(HOOK_EVENTS.map((event) => [event, hooks])),
        ...(isolated && {
          PostToolUse: hooks.map((group) => ({ matcher: EDITING_TOOLS, ...group })),
          WorktreeCreate: hooks,
        }),
      },
      // All worktrees share one memory. Set here, it wins over the user's shell and settings.
      env: { [MEMORY_OFF]: taskEnv[MEMORY_OFF] ?? '1' },
      ...(Object.keys(permissions).length > 0 && { permissions }),
      ...(launch.metered === 'cost' && { statusLine: { type: 'command', command: hook.line } }),
      ...(launch.unattended && unattendedSettings(launch.env)),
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

/** Claude Code uses a key from the environment only once a person has approved it in a dialog. */
function unattendedSettings(env: Environment): object {
  const hasToken = env.ANTHROPIC_AUTH_TOKEN ?? env.CLAUDE_CODE_OAUTH_TOKEN;
  return {
    skipDangerousModePermissionPrompt: true,
    ...(env.ANTHROPIC_API_KEY && !hasToken && { apiKeyHelper: apiKeyHelper(process.platform) }),
  };
}

export function apiKeyHelper(platform: NodeJS.Platform): string {
  return platform === 'win32' ? 'echo %ANTHROPIC_API_KEY%' : 'printf %s "$ANTHROPIC_API_KEY"';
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

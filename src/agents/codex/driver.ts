import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { Environment } from '../../common/environment';
import { Problem } from '../../common/problem';
import type { Driver, AgentLaunch } from '../driver';
import { hookVariables } from '../session/hook-launcher';
import { conversationRow } from './conversation';
import { codex, parseCodexMode, serverArgument, toml } from './descriptor';
import { readState, type CodexSignal } from './state';
import { CodexWatcher } from './watcher';

export const driver: Driver<CodexSignal> = {
  descriptor: codex,
  // The second is for a session that is still in its index, but whose file is gone.
  unknownSession: /No saved session found|no rollout found for thread/,
  waitsAtLogin: true,
  async loggedIn(ask, env) {
    const { code, output } = await ask(['login', 'status']);
    if (code === 0) return true;
    return output.includes('Not logged in') && !(await hasOwnProvider(env)) ? false : null;
  },
  keyLogin({ CODEX_API_KEY, OPENAI_API_KEY }) {
    const input = CODEX_API_KEY ?? OPENAI_API_KEY;
    return input ? { args: ['login', '--with-api-key'], input } : null;
  },
  commandLine,
  variables: ({ hook, env }) => hookVariables(hook, env),
  conversationRow,
  watch: (launch) => new CodexWatcher(launch),
  readState,
};

/** Codex calls itself logged out even where its model provider needs no login. */
async function hasOwnProvider(env: Environment): Promise<boolean> {
  const folder = env.CODEX_HOME ?? join(env.HOME ?? homedir(), '.codex');
  const config = await readFile(join(folder, 'config.toml'), 'utf8').catch(() => '');
  return (
    /^\s*model_provider\s*=\s*["'](?!openai["'])/m.test(config) &&
    !/^\s*requires_openai_auth\s*=\s*true/m.test(config)
  );
}

/** Each event, with the spelling that Codex's trust records use. */
const HOOK_EVENTS = { SessionStart: 'session_start', PermissionRequest: 'permission_request' };
const HOOK_TIMEOUT_SECONDS = 60;

/** Memories would pass from one task to another. */
const MEMORY_OFF = [
  'features.memories',
  'memories.use_memories',
  'memories.generate_memories',
].flatMap((key) => override(key, false));

function commandLine(launch: AgentLaunch): string[] {
  const { cwd, hook, prompt, resume, mode, model, effort } = launch;
  return [
    ...(resume === null ? [] : ['resume']),
    // The shared daemon would outlive the task.
    '--no-daemon',
    `--cd=${cwd}`,
    ...option('--model', model),
    ...override('model_reasoning_effort', effort),
    ...(mode === null ? [] : modeArguments(mode)),
    // Otherwise an unreachable service looks like work for ever.
    ...override('features.unbounded_connection_retries', false),
    // Off in older releases, where a running command would then not hold the task open.
    ...override('features.command_sessions_world_state', true),
    ...(launch.taskEnv?.PLAIT_CODEX_MEMORY === '1' ? [] : MEMORY_OFF),
    ...hookArguments(hook.line),
    ...(launch.unattended ? [`--config=projects={${toml(cwd)}={trust_level="trusted"}}`] : []),
    ...(launch.toolServers ?? []).map((server) => serverArgument(server, 'all')),
    '--',
    ...(resume === null ? [] : [resume]),
    // Codex would run what follows an exclamation mark as a command, outside its sandbox.
    ...(prompt === null ? [] : [prompt.replace(/^(?=\s*!)/, ' ')]),
  ];
}

function modeArguments(mode: string): string[] {
  const parsed = parseCodexMode(mode);
  if ('problem' in parsed) {
    throw new Problem('invalid-mode', parsed.problem, "Correct the task's mode, and run again.");
  }
  if (parsed.kind === 'yolo') return ['--dangerously-bypass-approvals-and-sandbox'];
  if (parsed.kind === 'approve-for-me') return ['--approve-for-me'];
  const { sandbox, askForApproval, approvalsReviewer, networkAccess, search } = parsed;
  return [
    ...option('--sandbox', sandbox),
    ...option('--ask-for-approval', askForApproval),
    ...override('approvals_reviewer', approvalsReviewer),
    ...override('sandbox_workspace_write.network_access', networkAccess),
    ...(search === undefined ? [] : override('web_search', search ? 'live' : 'disabled')),
  ];
}

/** Adds Plait's hooks to the user's own, and vouches for these alone, for this launch alone. */
function hookArguments(command: string): string[] {
  const handler = `{type="command",command=${toml(command)},timeout=${HOOK_TIMEOUT_SECONDS}}`;
  const trusted = Object.values(HOOK_EVENTS).map((event) => {
    // Codex hashes exactly this JSON, with its keys in this order.
    const hooks = [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: 'command' }];
    const hash = createHash('sha256').update(JSON.stringify({ event_name: event, hooks }));
    return `${toml(`${hookSource(process.platform)}:${event}:0:0`)}={trusted_hash="sha256:${hash.digest('hex')}"}`;
  });
  return [
    ...Object.keys(HOOK_EVENTS).map((event) => `--config=hooks.${event}=[{hooks=[${handler}]}]`),
    `--config=hooks.state={${trusted.join(',')}}`,
  ];
}

/** What Codex calls the source of hooks that come from its command line. */
export function hookSource(platform: NodeJS.Platform): string {
  return `${platform === 'win32' ? 'C:\\<session-flags>\\' : '/<session-flags>/'}config.toml`;
}

function option(name: string, value: string | null = null): string[] {
  return value === null ? [] : [`${name}=${value}`];
}

function override(key: string, value: string | boolean | null = null): string[] {
  return value === null ? [] : [`--config=${key}=${toml(value)}`];
}

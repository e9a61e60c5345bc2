import { createHash } from 'node:crypto';
import { Problem } from '../../common/problem';
import { parseCodexMode } from '../../workflow/modes';
import type { Launch } from '../adapter';
import type { ToolServer } from '../agent';

/** Each event, with the spelling that Codex's trust records use. */
const HOOK_EVENTS = { SessionStart: 'session_start', PermissionRequest: 'permission_request' };
const HOOK_TIMEOUT_SECONDS = 60;
/** What Codex calls the source of hooks that come from its command line. */
const HOOK_SOURCE = `${process.platform === 'win32' ? 'C:\\<session-flags>\\' : '/<session-flags>/'}config.toml`;

export function commandLine(launch: Launch): string[] {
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
    ...hookArguments(hook.line),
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

/** Adds Plait's hooks to the person's own, and vouches for these alone, for this launch alone. */
function hookArguments(command: string): string[] {
  const handler = `{type="command",command=${toml(command)},timeout=${HOOK_TIMEOUT_SECONDS}}`;
  const trusted = Object.values(HOOK_EVENTS).map((event) => {
    // Codex hashes exactly this JSON, with its keys in this order.
    const hooks = [{ async: false, command, timeout: HOOK_TIMEOUT_SECONDS, type: 'command' }];
    const hash = createHash('sha256').update(JSON.stringify({ event_name: event, hooks }));
    return `${toml(`${HOOK_SOURCE}:${event}:0:0`)}={trusted_hash="sha256:${hash.digest('hex')}"}`;
  });
  return [
    ...Object.keys(HOOK_EVENTS).map((event) => `--config=hooks.${event}=[{hooks=[${handler}]}]`),
    `--config=hooks.state={${trusted.join(',')}}`,
  ];
}

/** `approved` names the tools that need no approval. */
export function serverArgument(
  { name, command, args, env }: ToolServer,
  approved: string[] | 'all',
): string {
  const variables = Object.entries(env).map(([key, value]) => `${toml(key)}=${toml(value)}`);
  const fields = [
    `command=${toml(command)}`,
    `args=[${args.map(toml).join(',')}]`,
    `env={${variables.join(',')}}`,
    // Codex then waits for the server before the first turn, which a busy machine makes slow.
    'required=true',
    'startup_timeout_sec=120',
    approved === 'all'
      ? 'default_tools_approval_mode="approve"'
      : `tools={${approved.map((tool) => `${tool}={approval_mode="approve"}`).join(',')}}`,
  ];
  return `--config=mcp_servers.${name}={${fields.join(',')}}`;
}

function option(name: string, value: string | null = null): string[] {
  return value === null ? [] : [`${name}=${value}`];
}

function override(key: string, value: string | boolean | null = null): string[] {
  return value === null ? [] : [`--config=${key}=${toml(value)}`];
}

/** JSON's strings and booleans are TOML too. */
function toml(value: string | boolean): string {
  return JSON.stringify(value);
}

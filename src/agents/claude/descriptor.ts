import { alternatives, quote, spelledAs } from '../../workflow/spelling';
import type { NativeDescriptor, ToolSession } from '../descriptor';

const MODE_CHOICES = {
  askForPermissions: 'Reads freely; asks before it edits a file or runs a command.',
  acceptEdits: 'Edits files in its worktree; asks before most commands.',
  auto: 'Acts on its own while a classifier blocks risky actions.',
  plan: 'Reads and plans; changes nothing until you approve the plan.',
  dontAsk: 'Does only what your settings already allow, and never asks.',
  yolo: 'Does anything you can do on this machine, without asking.',
};
const MODE_WORDS = [...Object.keys(MODE_CHOICES), 'bypassPermissions', 'default', 'manual'];

export const claude = {
  id: 'claude' as const,
  label: 'Claude Code',
  shortLabel: 'Claude',
  icon: 'claude',
  executable: 'claude',
  installFolders: ['.local/bin', '.claude/local'],
  extension: { id: 'anthropic.claude-code', folder: 'resources/{native-binary,native-binaries/*}' },
  versions: {
    minimum: '2.1.335',
    tested: '2.1.358',
    updateRemedy: 'Update it with "claude update", or with the package manager that installed it.',
  },
  installRemedy:
    'Install it with "npm install -g @anthropic-ai/claude-code", or give its path in the settings or PLAIT_CLAUDE_PATH.',
  loginRemedy: 'Log in with "claude auth login".',
  sessionVariables:
    /^(CLAUDECODE|AI_AGENT|CLAUDE_(PID|EFFORT|PROJECT_DIR)|CLAUDE_CODE_((CHILD|SESSION|MESSAGING)_.*|ENTRYPOINT|EXECPATH|SIMPLE|SAFE_MODE|SSE_PORT))$/,
  localSettings: (platform) => (platform === 'win32' ? ['.claude/settings.local.json'] : []),
  modes: {
    choices: MODE_CHOICES,
    words: MODE_WORDS,
    editing: 'acceptEdits',
    problem: modeProblem,
    isFullAccess: (mode) => claudePermissionMode(mode) === 'bypassPermissions',
  },
  takes: ['mode', 'model', 'effort'],
  efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
  reports: 'cost',
  mcp: { scope: ['--scope', 'user'], overwrites: false, sessionArguments },
} satisfies NativeDescriptor;

/** The value for `--permission-mode`. */
export function claudePermissionMode(mode: string): string {
  const word = spelledAs(mode, MODE_WORDS) ?? mode;
  if (word === 'yolo') return 'bypassPermissions';
  return word === 'askForPermissions' ? 'default' : word;
}

/** Claude Code gains modes over time, so any name is passed on. */
function modeProblem(mode: string): string | null {
  if (/^\w[\w-]*$/.test(mode)) return null;
  return `A Claude Code mode is one word, and ${quote(mode)} is not. Use ${alternatives(Object.keys(MODE_CHOICES))}.`;
}

function sessionArguments({ server, approved, prompt }: ToolSession): string[] {
  const { name, ...definition } = server;
  return [
    `--mcp-config=${JSON.stringify({ mcpServers: { [name]: definition } })}`,
    `--allowedTools=${approved.map((tool) => `mcp__${name}__${tool}`).join(',')}`,
    '--',
    prompt,
  ];
}

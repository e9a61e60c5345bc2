import { alternatives, quote, readBoolean, spelledAs } from '../../workflow/spelling';
import type { NativeDescriptor, ToolServer } from '../descriptor';

const MODE_CHOICES = {
  'sandbox=read-only': 'Reads freely; cannot change a file unless you approve.',
  'sandbox=workspace-write,ask-for-approval=on-request':
    'Edits and runs commands in its sandbox; asks you before it leaves it.',
  'sandbox=workspace-write,ask-for-approval=never':
    'Edits and runs commands in its sandbox; never leaves it, and never asks.',
  auto: 'Works in its sandbox; a reviewing agent decides when it asks to leave it.',
  yolo: 'Does anything you can do on this machine: no approvals and no sandbox.',
};
/** Each also goes by the name of its flag. */
const AUTO_WORDS = ['auto', 'approve-for-me'];
const YOLO_WORDS = ['yolo', 'dangerously-bypass-approvals-and-sandbox'];

export const codex = {
  id: 'codex' as const,
  label: 'Codex',
  shortLabel: 'Codex',
  icon: 'openai',
  executable: 'codex',
  installFolders: [],
  extension: { id: 'openai.chatgpt', folder: 'bin/*' },
  versions: {
    minimum: '0.169.0',
    tested: '0.177.3',
    updateRemedy: 'Update it with "codex update", or with the package manager that installed it.',
  },
  installRemedy:
    'Install it with "npm install -g @openai/codex", or give its path in the settings or PLAIT_CODEX_PATH.',
  loginRemedy: 'Log in with "codex login".',
  sessionVariables: /^CODEX_(THREAD_ID|SESSION_ID|CI|VERSION|SANDBOX(_.*)?|MANAGED_.*)$/,
  modes: {
    choices: MODE_CHOICES,
    words: [...AUTO_WORDS, ...YOLO_WORDS],
    editing: 'sandbox=workspace-write,ask-for-approval=on-request',
    problem(mode) {
      const parsed = parseCodexMode(mode);
      return 'problem' in parsed ? parsed.problem : null;
    },
    isFullAccess(mode) {
      const parsed = parseCodexMode(mode);
      if ('problem' in parsed) return false;
      return (
        parsed.kind === 'yolo' ||
        (parsed.kind === 'settings' && parsed.sandbox === 'danger-full-access')
      );
    },
  },
  takes: ['mode', 'model', 'effort'],
  efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
  reports: 'tokens',
  mcp: {
    scope: [],
    overwrites: true,
    sessionArguments: ({ server, approved, prompt }) => [
      '--no-daemon',
      serverArgument(server, approved),
      '--',
      prompt,
    ],
  },
} satisfies NativeDescriptor;

type CodexMode = { kind: 'yolo' } | { kind: 'approve-for-me' } | CodexSettings;

/** What is absent is left to the user's own Codex configuration. */
interface CodexSettings {
  kind: 'settings';
  sandbox?: (typeof SANDBOXES)[number];
  askForApproval?: (typeof APPROVAL_POLICIES)[number];
  approvalsReviewer?: (typeof REVIEWERS)[number];
  networkAccess?: boolean;
  search?: boolean;
}

const SANDBOXES = ['read-only', 'workspace-write', 'danger-full-access'] as const;
const APPROVAL_POLICIES = ['on-request', 'never'] as const;
const REVIEWERS = ['user', 'auto_review'] as const;

const CODEX_SETTINGS = {
  sandbox: { property: 'sandbox', words: SANDBOXES },
  'ask-for-approval': { property: 'askForApproval', words: APPROVAL_POLICIES },
  approvals_reviewer: { property: 'approvalsReviewer', words: REVIEWERS },
  network_access: { property: 'networkAccess', words: null },
  search: { property: 'search', words: null },
} as const;
const CODEX_SETTING_NAMES = Object.keys(CODEX_SETTINGS) as (keyof typeof CODEX_SETTINGS)[];

/** A `problem` names the cause and the remedy. */
export function parseCodexMode(mode: string): CodexMode | { problem: string } {
  if (spelledAs(mode, YOLO_WORDS)) return { kind: 'yolo' };
  if (spelledAs(mode, AUTO_WORDS)) return { kind: 'approve-for-me' };
  if (!mode.includes('=')) {
    return {
      problem: `Codex has no mode ${quote(mode)}. Use auto, yolo, or settings such as sandbox=workspace-write,ask-for-approval=never.`,
    };
  }
  const settings: CodexSettings = { kind: 'settings' };
  for (const part of mode.split(',').filter((text) => text.trim() !== '')) {
    const [typedName = '', ...rest] = part.split('=');
    const name = spelledAs(typedName, CODEX_SETTING_NAMES);
    if (!name) {
      return {
        problem: `A Codex mode has no setting ${quote(typedName.trim())}. Use ${alternatives(CODEX_SETTING_NAMES)}.`,
      };
    }
    const { property, words } = CODEX_SETTINGS[name];
    if (property in settings) return { problem: `This mode sets ${name} twice. Keep one.` };
    const typed = rest.join('=').trim();
    const value = words ? spelledAs(typed, words) : readBoolean(typed);
    if (value === undefined) {
      return {
        problem: `Codex does not take ${quote(typed)} for ${name}. Use ${alternatives(words ?? ['true', 'false'])}.`,
      };
    }
    Object.assign(settings, { [property]: value });
  }
  return settings;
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

/** JSON's strings and booleans are TOML too. */
export function toml(value: string | boolean): string {
  return JSON.stringify(value);
}

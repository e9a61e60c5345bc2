import type { AgentName } from './model';
import { alternatives, quote, readBoolean, spelledAs } from './spelling';

export interface ModeChoice {
  value: string;
  /** What the agent may do without asking, as a sentence. */
  allows: string;
  fullAccess: boolean;
}

export type CodexMode = { kind: 'yolo' } | { kind: 'approve-for-me' } | CodexSettings;

/** What is absent is left to the person's own Codex configuration. */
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

const CHOICES: Record<AgentName, Record<string, string>> = {
  claude: {
    askForPermissions: 'Reads freely; asks before it edits a file or runs a command.',
    acceptEdits: 'Edits files in its worktree; asks before most commands.',
    auto: 'Acts on its own while a classifier blocks risky actions.',
    plan: 'Reads and plans; changes nothing until you approve the plan.',
    dontAsk: 'Does only what your settings already allow, and never asks.',
    yolo: 'Does anything you can do on this machine, without asking.',
  },
  codex: {
    'sandbox=read-only': 'Reads freely; cannot change a file unless you approve.',
    'sandbox=workspace-write,ask-for-approval=on-request':
      'Edits and runs commands in its sandbox; asks you before it leaves it.',
    'sandbox=workspace-write,ask-for-approval=never':
      'Edits and runs commands in its sandbox; never leaves it, and never asks.',
    auto: 'Works in its sandbox; a reviewing agent decides when it asks to leave it.',
    yolo: 'Does anything you can do on this machine: no approvals and no sandbox.',
  },
};

/** The modes that are single words, in their usual spelling. */
export const MODE_WORDS = [
  ...Object.keys(CHOICES.claude),
  'bypassPermissions',
  'default',
  'manual',
  'approve-for-me',
];

/** The modes worth offering, from the most careful to the least. Others are valid too. */
export function modeChoices(agent: AgentName): ModeChoice[] {
  return Object.entries(CHOICES[agent]).map(([value, allows]) => ({
    value,
    allows,
    fullAccess: isFullAccess(agent, value),
  }));
}

export function isFullAccess(agent: AgentName, mode: string | null): boolean {
  if (mode === null) return false;
  if (agent === 'claude') return claudePermissionMode(mode) === 'bypassPermissions';
  const parsed = parseCodexMode(mode);
  if ('problem' in parsed) return false;
  return (
    parsed.kind === 'yolo' ||
    (parsed.kind === 'settings' && parsed.sandbox === 'danger-full-access')
  );
}

/** The value for Claude Code's `--permission-mode`. */
export function claudePermissionMode(mode: string): string {
  const word = spelledAs(mode, MODE_WORDS) ?? mode;
  if (word === 'yolo') return 'bypassPermissions';
  return word === 'askForPermissions' ? 'default' : word;
}

/** A `problem` names the cause and the remedy. */
export function parseCodexMode(mode: string): CodexMode | { problem: string } {
  if (spelledAs(mode, ['yolo'])) return { kind: 'yolo' };
  if (spelledAs(mode, ['auto', 'approve-for-me'])) return { kind: 'approve-for-me' };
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

/** Why `agent` cannot start in `mode`, with the remedy; null if it can. */
export function modeProblem(agent: AgentName, mode: string): string | null {
  if (agent === 'codex') {
    const parsed = parseCodexMode(mode);
    return 'problem' in parsed ? parsed.problem : null;
  }
  // Claude Code gains modes over time, so any name is passed on.
  if (/^\w[\w-]*$/.test(mode)) return null;
  return `A mode of Claude Code is one name, which ${quote(mode)} is not. Use ${alternatives(Object.keys(CHOICES.claude))}.`;
}

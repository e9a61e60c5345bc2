/** Agents that need no declaration. Each runs one prompt without asking anything, and exits. */
import { alternatives, quote, spelledAs } from '../workflow/spelling';
import type { AgentModes, CommandDescriptor } from './descriptor';

const ANYTHING = 'Does anything you can do on this machine, without asking.';

interface Mode {
  allows: string;
  argument: string;
  fullAccess?: true;
}

const GEMINI_MODES = modesOf('Gemini CLI', 'auto_edit', {
  plan: { allows: 'Reads and plans; changes nothing.', argument: '--approval-mode=plan' },
  auto_edit: {
    allows: 'Edits files in its worktree; runs no command.',
    argument: '--approval-mode=auto_edit',
  },
  yolo: { allows: ANYTHING, argument: '--approval-mode=yolo', fullAccess: true },
});

const OPENCODE_MODES = modesOf('OpenCode', null, {
  auto: {
    allows: 'Does all that your settings do not deny.',
    argument: '--auto',
    fullAccess: true,
  },
  yolo: { allows: 'The same as auto.', argument: '--auto', fullAccess: true },
});

const COPILOT_MODES = modesOf('Copilot CLI', 'allow-tool=write', {
  'allow-tool=write': {
    allows: 'Edits files in its worktree; runs only commands that read.',
    argument: '--allow-tool=write',
  },
  'allow-all-tools': {
    allows: 'Edits files and runs any command, but names no path outside its worktree.',
    argument: '--allow-all-tools',
    fullAccess: true,
  },
  'allow-all': { allows: ANYTHING, argument: '--allow-all', fullAccess: true },
  yolo: { allows: 'The same as allow-all.', argument: '--allow-all', fullAccess: true },
});

const gemini = {
  id: 'gemini' as const,
  label: 'Gemini CLI',
  shortLabel: 'Gemini',
  ...fromNpm('gemini', '@google/gemini-cli', { minimum: '0.39.1', tested: '0.72.0' }),
  modes: GEMINI_MODES,
  takes: ['mode', 'model'],
  efforts: [],
  commandLine: ({ prompt, promptFolder, mode, model }) => [
    // Every worktree is a new folder, and it refuses to start in one that is not trusted.
    '--skip-trust',
    ...GEMINI_MODES.argumentsOf(mode),
    ...options({ model, 'include-directories': promptFolder }),
    // It would run `/init is broken` as a command of its own.
    `--prompt=${prompt.replace(/^\//, ' /')}`,
  ],
} satisfies CommandDescriptor;

const opencode = {
  id: 'opencode' as const,
  label: 'OpenCode',
  shortLabel: 'OpenCode',
  ...fromNpm('opencode', 'opencode-ai', { minimum: '1.17.18', tested: '1.19.5' }),
  installFolders: ['.opencode/bin'],
  modes: OPENCODE_MODES,
  takes: ['mode', 'model', 'effort'],
  efforts: ['minimal', 'high', 'max'],
  commandLine: ({ prompt, mode, model, effort }) => [
    'run',
    ...OPENCODE_MODES.argumentsOf(mode),
    ...options({ model, variant: effort }),
    '--',
    // It would take 42 for a number, and then fail.
    Number.isNaN(Number(prompt)) ? prompt : `"${prompt}"`,
  ],
  variables: ({ promptFolder }): Record<string, string> =>
    promptFolder === null
      ? {}
      : {
          OPENCODE_PERMISSION: JSON.stringify({
            external_directory: { [`${promptFolder}/*`]: 'allow' },
          }),
        },
  refusal: /^! +permission requested: .*/m,
} satisfies CommandDescriptor;

const copilot = {
  id: 'copilot' as const,
  label: 'Copilot CLI',
  shortLabel: 'Copilot',
  ...fromNpm('copilot', '@github/copilot', { minimum: '1.0.12', tested: '1.0.102' }),
  icon: 'copilot',
  modes: COPILOT_MODES,
  takes: ['mode', 'model', 'effort'],
  efforts: ['low', 'medium', 'high', 'xhigh', 'max'],
  commandLine: ({ prompt, promptFolder, mode, model, effort, isQuestion }) => [
    ...COPILOT_MODES.argumentsOf(mode),
    ...(isQuestion ? ['--silent'] : []),
    ...options({ model, 'reasoning-effort': effort, 'add-dir': promptFolder, prompt }),
  ],
  refusal: /(?<=^ +└ )Permission denied (because no interactive user|and could not request).*/m,
  footer: /\n\nChanges +\+\d+ -\d+\n.*/s,
} satisfies CommandDescriptor;

export const PRESETS = [gemini, opencode, copilot] as const;

function fromNpm(
  executable: string,
  name: string,
  versions: { minimum: string; tested: string },
): Pick<
  CommandDescriptor,
  'icon' | 'executable' | 'installFolders' | 'installRemedy' | 'versions' | 'reports' | 'doneWhen'
> {
  return {
    icon: 'sparkle',
    executable,
    installFolders: [],
    installRemedy: `Install it with "npm install -g ${name}", or give its path in the settings or PLAIT_${executable.toUpperCase()}_PATH.`,
    versions: {
      ...versions,
      updateRemedy: `Update it with "npm install -g ${name}@latest", or with the package manager that installed it.`,
    },
    reports: 'nothing',
    doneWhen: 'exit',
  };
}

function modesOf(
  label: string,
  editing: string | null,
  modes: Record<string, Mode>,
): AgentModes & { argumentsOf(mode: string | null): string[] } {
  const words = Object.keys(modes);
  const find = (mode: string | null): Mode | undefined => modes[spelledAs(mode ?? '', words) ?? ''];
  return {
    choices: Object.fromEntries(Object.entries(modes).map(([word, { allows }]) => [word, allows])),
    words,
    editing,
    problem: (mode) =>
      find(mode)
        ? null
        : `${quote(mode)} is no mode of ${label}. Use ${alternatives(words)}, or declare a command of your own under "agents".`,
    isFullAccess: (mode) => find(mode)?.fullAccess === true,
    argumentsOf: (mode) => [find(mode)?.argument ?? []].flat(),
  };
}

/** Each value is joined to its option, so that it is not read as one itself. */
function options(values: Record<string, string | null>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    value === null ? [] : `--${name}=${value}`,
  );
}

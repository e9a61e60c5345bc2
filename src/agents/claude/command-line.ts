import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { claudePermissionMode } from '../../workflow/modes';
import type { Launch } from '../adapter';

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
  const settings = join(folder, 'settings.json');
  await writeFile(
    settings,
    JSON.stringify({
      hooks: Object.fromEntries(HOOK_EVENTS.map((event) => [event, hooks])),
      // `--add-dir` would raise a trust dialog.
      ...(promptFolder !== null && { permissions: { additionalDirectories: [promptFolder] } }),
    }),
  );
  const options = {
    settings,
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

/** Even after `--`, a slash begins a slash command and a lone word may be a subcommand. */
function asText(prompt: string): string {
  if (/^\s*\//.test(prompt)) return `Task:\n${prompt}`;
  return /^[a-z-]+$/.test(prompt) ? ` ${prompt}` : prompt;
}

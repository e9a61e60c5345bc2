import { once } from 'node:events';
import { homedir } from 'node:os';
import { join } from 'node:path';
import {
  downloadAndUnzipVSCode,
  resolveCliPathFromVSCodeExecutablePath,
} from '@vscode/test-electron';
import spawn from 'cross-spawn';
import which from 'which';
import { currentEnvironment, type Environment } from '../../src/common/environment';
import { Problem } from '../../src/common/problem';
import { profileArguments, writeSettings, type EditorOptions } from './code-server';
import { toolCache } from './tool-cache';

const USUAL_NAMES = [
  'code',
  '/Applications/Visual Studio Code.app/Contents/Resources/app/bin/code',
];

/** What a window needs of the person's session, even when the rest is built from nothing. */
const SESSION_VARIABLE =
  /^(DISPLAY|WAYLAND_DISPLAY|XAUTHORITY|XDG_(RUNTIME_DIR|SESSION_TYPE)|DBUS_SESSION_BUS_ADDRESS|SystemRoot|ComSpec|PATHEXT)$/i;

/** The `code` command of desktop VS Code. In a remote window's terminal, `code` is not one. */
export function findDesktopEditor(): string | undefined {
  const found = USUAL_NAMES.flatMap((name) => which.sync(name, { nothrow: true }) ?? []);
  return found.find((path) => !path.includes('remote-cli'));
}

export async function downloadDesktopEditor(): Promise<string> {
  const executable = await downloadAndUnzipVSCode({ cachePath: join(toolCache, 'vscode') });
  return resolveCliPathFromVSCodeExecutablePath(executable);
}

/**
 * Resolves when the window is closed. The profile is a separate one, because a window of an editor
 * that is already running would get that editor's environment.
 */
export async function runDesktopEditor(
  code: string,
  folder: string,
  options: EditorOptions & { vsix: string },
): Promise<void> {
  const env = { ...sessionEnvironment(), ...options.env };
  const run = async (...args: string[]): Promise<void> => {
    const editor = spawn(code, [...profileArguments(options.profile), ...args], {
      env,
      stdio: 'inherit',
    });
    await once(editor, 'exit');
    if (editor.exitCode === 0 || editor.signalCode) return;
    throw new Problem('no-editor', `${code} failed.`, 'Its own message is above.');
  };
  await writeSettings(options.profile, options.settings);
  await run(`--install-extension=${options.vsix}`);
  await run('--disable-workspace-trust', '--use-inmemory-secretstorage', '--wait', folder);
}

function sessionEnvironment(): Environment {
  const kept = Object.entries(currentEnvironment()).filter(([name]) => SESSION_VARIABLE.test(name));
  return { XAUTHORITY: join(homedir(), '.Xauthority'), ...Object.fromEntries(kept) };
}

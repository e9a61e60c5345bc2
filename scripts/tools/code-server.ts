import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { contributes } from '../../package.json';
import type { Environment } from '../../src/common/environment';
import { installCodeServer } from './install-code-server';

interface CodeServer {
  /** Such as `http://127.0.0.1:41234`. */
  origin: string;
  close(): Promise<void>;
}

export interface EditorOptions {
  /** A folder for the editor's settings, state and extensions. */
  profile: string;
  env: Environment;
  settings: Record<string, unknown>;
  /** Installed before the editor starts. */
  vsix?: string;
  /** The only built-in extensions to load, by folder name. Without it, all are loaded. */
  builtIns?: readonly string[];
  /** Asks whether to trust each folder, as a person's editor does. */
  workspaceTrust?: boolean;
}

/** Installs an extension in a profile, without starting the editor. */
export async function installExtension(
  vsix: string,
  { profile, env }: Pick<EditorOptions, 'profile' | 'env'>,
): Promise<void> {
  const { node, entry } = await installCodeServer();
  const args = [entry, ...serverArguments(profile), `--install-extension=${vsix}`];
  await promisify(execFile)(node, args, { env: { ...env, EXTENSIONS_GALLERY: '{}' } });
}

/** Starts VS Code for the browser, on a free port of 127.0.0.1. */
export async function startCodeServer(options: EditorOptions): Promise<CodeServer> {
  const { node, entry } = await installCodeServer();
  const { profile, builtIns } = options;
  await writeSettings(profile, options.settings);
  await writeSettings(profile, machineSettingsIn(options.settings), 'Machine');
  if (options.vsix) await installExtension(options.vsix, options);
  const program = [entry, ...serverArguments(profile)];
  if (builtIns) {
    const all = join(dirname(entry), '..', '..', 'lib', 'vscode', 'extensions');
    const chosen = join(profile, 'built-in');
    await mkdir(chosen);
    for (const name of builtIns) await symlink(join(all, name), join(chosen, name));
    program.push(`--builtin-extensions-dir=${chosen}`);
  }

  // As when started by `code`: otherwise a login shell is asked for PATH, and may replace ours.
  const env = { ...options.env, EXTENSIONS_GALLERY: '{}', VSCODE_CLI: '1' };
  const server = spawn(
    node,
    [
      ...program,
      '--bind-addr=127.0.0.1:0',
      '--auth=none',
      '--disable-telemetry',
      '--disable-update-check',
      '--disable-proxy',
      ...(options.workspaceTrust ? [] : ['--disable-workspace-trust']),
    ],
    // In a process group of its own, so that its extension hosts and shells end with it.
    { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] },
  );
  const exited = once(server, 'exit');
  const end = (): void => {
    if (server.pid && server.exitCode === null && !server.signalCode) process.kill(-server.pid);
  };
  process.once('exit', end);

  const origin = await new Promise<string>((resolve, reject) => {
    let output = '';
    const read = (chunk: Buffer): void => {
      output += chunk.toString();
      const address = /HTTP server listening on (http:\S+)\//.exec(output)?.[1];
      if (address) resolve(address);
    };
    server.stdout.on('data', read);
    server.stderr.on('data', read);
    exited.then(() => reject(new Error(`code-server did not start:\n${output}`)), reject);
  });

  return {
    origin,
    async close() {
      process.off('exit', end);
      end();
      await exited;
    },
  };
}

function serverArguments(profile: string): string[] {
  return [`--config=${join(profile, 'code-server.yaml')}`, ...profileArguments(profile)];
}

/** Desktop VS Code takes the same two. */
export function profileArguments(profile: string): string[] {
  return [
    `--user-data-dir=${join(profile, 'data')}`,
    `--extensions-dir=${join(profile, 'extensions')}`,
  ];
}

/** A remote window, as this one is, drops these from the user's file once it knows their scope. */
function machineSettingsIn(settings: object): object {
  const keys = Object.entries(contributes.configuration.properties)
    .filter(([, setting]) => 'scope' in setting && setting.scope.startsWith('machine'))
    .map(([key]) => key);
  return Object.fromEntries(Object.entries(settings).filter(([key]) => keys.includes(key)));
}

export async function writeSettings(
  profile: string,
  settings: object,
  level: 'User' | 'Machine' = 'User',
): Promise<void> {
  const file = join(profile, 'data', level, 'settings.json');
  await mkdir(dirname(file), { recursive: true });
  await writeFile(file, JSON.stringify(settings, null, 2));
}

import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { glob } from 'tinyglobby';
import which from 'which';
import { pathVariable, type Environment } from '../common/environment';
import type { AgentName } from '../workflow/model';
import { NATIVE_AGENTS } from './catalogue';
import type { AgentDescriptor } from './descriptor';
import { foldersInExtension } from './in-extension';

/** Where installers put programs, below the home folder. */
const HOME_FOLDERS = [
  '.local/bin',
  '.npm-global/bin',
  '.volta/bin',
  '.bun/bin',
  '.local/share/pnpm',
  'Library/pnpm',
  'AppData/Roaming/npm',
  'AppData/Local/Volta/bin',
];
const SYSTEM_FOLDERS = ['/opt/homebrew/bin', '/usr/local/bin', '/home/linuxbrew/.linuxbrew/bin'];

/** Node version managers: the variable that moves each, its usual homes, and its `bin` folders. */
const VERSION_MANAGERS = [
  { variable: 'NVM_DIR', homes: ['.nvm', '.config/nvm'], bins: 'versions/node/*/bin' },
  { variable: 'NVM_HOME', homes: ['AppData/Roaming/nvm', 'AppData/Local/nvm'], bins: 'v*' },
  {
    variable: 'FNM_DIR',
    homes: ['.local/share/fnm', '.fnm', 'Library/Application Support/fnm', 'AppData/Roaming/fnm'],
    bins: 'node-versions/*/{installation,installation/bin}',
  },
  { variable: 'ASDF_DATA_DIR', homes: ['.asdf'], bins: 'installs/nodejs/*/bin' },
  { variable: 'MISE_DATA_DIR', homes: ['.local/share/mise'], bins: 'installs/node/*/bin' },
  { variable: 'NODENV_ROOT', homes: ['.nodenv'], bins: 'versions/*/bin' },
  { variable: 'N_PREFIX', homes: ['n'], bins: 'bin' },
];

const HOME = /^~(?=[\\/])/;

/** The line with which a package manager's batch file starts the real program. */
const SHIM_TARGET = /"%(?:~dp0|dp0%)\\([^"]+)"\s+%\*/;

/** An agent's program, with the environment that it needs. */
export interface Program {
  executable: string;
  env: Environment;
}

/**
 * Finds an agent's program even with the short PATH of an editor that was started from a dock.
 * A `setting` that names no program gives null, never another copy. A relative path is from `cwd`.
 */
export async function locateAgent(
  agent: AgentDescriptor,
  env: Environment,
  setting = '',
  cwd?: string,
): Promise<Program | null> {
  const home = env.HOME ?? env.USERPROFILE ?? homedir();
  const named = setting.trim() || agent.executable;
  const wanted =
    cwd && isRelativePath(named) ? resolve(cwd, named) : named.replace(HOME, () => home);
  const onPath = pathFolders(env);
  const elsewhere = [
    ...agent.installFolders.map((folder) => join(home, folder)),
    ...(await usualFolders(home, env)),
  ];
  const executable =
    (await find(wanted, [...onPath, ...elsewhere])) ??
    (await find(wanted, await foldersInExtension(agent, home, env)));
  if (!executable) return null;

  // A program from npm may be a script that looks for `node` on PATH.
  const folder = dirname(executable);
  const ownNode = onPath.includes(folder) ? null : await find('node', [folder]);
  const node = ownNode ?? ((await find('node', onPath)) ? null : await find('node', elsewhere));
  if (!node) return { executable, env };
  const path = [dirname(node), env[pathVariable(env)] ?? []].flat().join(delimiter);
  return { executable, env: { ...env, [pathVariable(env)]: path } };
}

/** Such a program is in the task's workspace, and may be made by an earlier task. */
export function isRelativePath(program: string): boolean {
  return /[\\/]/.test(program) && !isAbsolute(program) && !HOME.test(program);
}

/** The agent of tasks that name none: the user's choice, else the first that is installed. */
export async function preferredAgentOf(settings: {
  env: Environment;
  defaultAgent?: AgentName | undefined;
  executables?: Partial<Record<AgentName, string>> | undefined;
}): Promise<AgentName> {
  const { env, defaultAgent, executables } = settings;
  if (defaultAgent) return defaultAgent;
  for (const agent of NATIVE_AGENTS) {
    if (await locateAgent(agent, env, executables?.[agent.id])) return agent.id;
  }
  return NATIVE_AGENTS[0].id;
}

/**
 * How to start `executable`, or null if it is not there. A batch file from npm is bypassed for the
 * program that it starts, since `cmd.exe` would interpret the prompt.
 */
export async function programCommand(
  executable: string,
  args: string[],
  env: Environment,
): Promise<{ file: string; args: string[] } | null> {
  const file = await find(executable, pathFolders(env));
  if (!file) return null;
  if (!/\.(cmd|bat)$/i.test(file)) return { file, args };
  const shimmed = SHIM_TARGET.exec(await readFile(file, 'utf8'))?.[1];
  if (!shimmed) return null;
  const target = resolve(dirname(file), ...shimmed.split('\\'));
  if (!/\.[cm]?js$/.test(target)) return { file: target, args };
  const node = await find('node', [dirname(file), ...pathFolders(env)]);
  return node ? { file: node, args: [target, ...args] } : null;
}

/** Tries whole paths, because a search on Windows would begin in the current folder. */
async function find(program: string, folders: string[]): Promise<string | null> {
  const candidates = isAbsolute(program) ? [program] : folders.map((at) => join(at, program));
  for (const candidate of candidates) {
    const found = await which(candidate, { nothrow: true });
    if (found) return found;
  }
  return null;
}

async function usualFolders(home: string, env: Environment): Promise<string[]> {
  const managed = VERSION_MANAGERS.flatMap(({ variable, homes, bins }) =>
    [env[variable] ?? [], homes].flat().map(async (root) => {
      const options = { absolute: true, onlyDirectories: true, expandDirectories: false };
      const folders = await glob(bins, { ...options, cwd: resolve(home, root) });
      return folders.sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
    }),
  );
  return [
    ...HOME_FOLDERS.map((folder) => join(home, folder)),
    ...(await Promise.all(managed)).flat(),
    ...SYSTEM_FOLDERS,
  ];
}

function pathFolders(env: Environment): string[] {
  const folders = (env[pathVariable(env)] ?? '').split(delimiter);
  return folders.filter((folder) => isAbsolute(folder)).map((folder) => resolve(folder));
}

import { execFile } from 'node:child_process';
import { tmpdir } from 'node:os';
import { posix, win32 } from 'node:path';
import { promisify } from 'node:util';
import { engines } from '../../package.json';
import { pathVariable, type Environment } from '../common/environment';
import { isAtLeast } from '../common/version';

/** A program that runs JavaScript. */
export interface Runtime {
  execPath: string;
  platform: NodeJS.Platform;
  arch: string;
  versions: { node: string; electron?: string | undefined; bun?: string | undefined };
}

const ANSWER_MS = 5000;
/** Fails unless it can load node-pty. A shim answers with the program that it has chosen. */
const DESCRIBE = `
require(require.resolve('node-pty', { paths: [process.argv[1]] }));
const { execPath, platform, arch, versions } = process;
console.log(JSON.stringify({ execPath: fs.realpathSync.native(execPath), platform, arch, versions }));`;

/**
 * The program for a runner, and so for its hooks: this one, unless it may be taken away and the
 * user has a Node that can stand in. `programFolder` holds the runner's script.
 */
export async function runnerNode(
  { checkout, programFolder }: { checkout: string; programFolder: string },
  env: Environment,
  own: Runtime = process,
): Promise<string> {
  if (!mayBeTakenAway(own)) return own.execPath;
  for (const file of nodeCandidates(env, checkout, own.platform)) {
    const node = await describe(file, programFolder, env);
    if (node && canStandIn(node, own, checkout)) return node.execPath;
  }
  return own.execPath;
}

/**
 * The editor's updater on Windows kills every process of its executable. On Linux, the folder of a
 * Snap's revision goes with an update, and that of an AppImage when the editor closes.
 */
export function mayBeTakenAway({ platform, execPath, versions }: Runtime): boolean {
  if (platform === 'win32') return versions.electron !== undefined;
  return platform === 'linux' && /^(\/var\/lib\/snapd)?\/snap\/|\/\.mount_/.test(execPath);
}

export function nodeCandidates(
  env: Environment,
  checkout: string,
  platform: NodeJS.Platform,
): string[] {
  const path = platform === 'win32' ? win32 : posix;
  const folders = (env[pathVariable(env)] ?? '').split(path.delimiter);
  return [...new Set(folders)]
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, platform === 'win32' ? 'node.exe' : 'node'))
    .filter((file) => !belongsToProject(file, checkout, platform));
}

/** node-pty loads its binary late on Windows, but has one for each processor that the editor has. */
export function canStandIn(node: Runtime, own: Runtime, checkout: string): boolean {
  const { versions } = node;
  return (
    isAtLeast(versions.node, engines.node.replace('>=', '')) &&
    (versions.electron ?? versions.bun) === undefined &&
    node.arch === own.arch &&
    !mayBeTakenAway(node) &&
    !belongsToProject(node.execPath, checkout, own.platform)
  );
}

/** Such a Node goes with the next install or change of branch. */
function belongsToProject(file: string, checkout: string, platform: NodeJS.Platform): boolean {
  const path = platform === 'win32' ? win32 : posix;
  const way = path.relative(checkout, file);
  const isInside = !path.isAbsolute(way) && !way.startsWith(`..${path.sep}`);
  return isInside || file.split(path.sep).includes('node_modules');
}

/** Asks with the runner's own folder and variables, so that no project's version file has a say. */
async function describe(
  file: string,
  programFolder: string,
  env: Environment,
): Promise<Runtime | null> {
  try {
    const { stdout } = await promisify(execFile)(file, ['-e', DESCRIBE, programFolder], {
      cwd: tmpdir(),
      env: { ...env, ELECTRON_RUN_AS_NODE: '1' },
      timeout: ANSWER_MS,
      killSignal: 'SIGKILL',
      windowsHide: true,
    });
    const node = JSON.parse(stdout) as Partial<Runtime>;
    const isWhole = typeof node.execPath === 'string' && typeof node.versions?.node === 'string';
    return isWhole ? (node as Runtime) : null;
  } catch {
    return null;
  }
}

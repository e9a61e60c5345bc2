import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { explain, Problem } from '../../src/common/problem';
import { createCondaPrefix, findMicromamba } from './conda';
import { withInstallLock } from './install-lock';
import { toolCache } from './tool-cache';

/** Pinned, because the API suite reports through two of the workbench's internal hooks. */
const VERSION = '4.114.0';

const condaPrefix = join(toolCache, `code-server-${VERSION}`);
const npmPrefix = join(toolCache, `code-server-${VERSION}-npm`);

/** code-server needs Node 22, whichever version runs the tests, so it comes with its own. */
interface Installation {
  node: string;
  entry: string;
}

const fromConda: Installation = {
  node: join(condaPrefix, 'bin', 'node'),
  entry: join(condaPrefix, 'share', 'code-server', 'out', 'node', 'entry.js'),
};
const fromNpm: Installation = {
  node: join(npmPrefix, 'node_modules', 'node', 'bin', 'node'),
  entry: join(npmPrefix, 'node_modules', 'code-server', 'out', 'node', 'entry.js'),
};

export function findCodeServer(): Installation | undefined {
  return [fromConda, fromNpm].find(({ node, entry }) => existsSync(node) && existsSync(entry));
}

/** Finds code-server in the user's cache folder, installing it there the first time. */
export async function installCodeServer(): Promise<Installation> {
  await mkdir(toolCache, { recursive: true });
  const lock = { lockfilePath: join(toolCache, 'install.lock'), staleMs: 600_000 };
  try {
    return await withInstallLock(toolCache, lock, () => findCodeServer() ?? install());
  } catch (error) {
    throw new Problem(
      'no-editor',
      `code-server ${VERSION} could not be installed in ${toolCache} (${explain(error)}).`,
      'Check the connection to your package registries, or install micromamba, and try again.',
    );
  }
}

async function install(): Promise<Installation> {
  const micromamba = findMicromamba();
  if (!micromamba) return installByNpm();
  createCondaPrefix(micromamba, condaPrefix, [`code-server=${VERSION}`]);
  return fromConda;
}

/**
 * Skips code-server's install script, which wants Kerberos headers and a download from GitHub.
 * Of the native parts, the editor needs only those that come prebuilt.
 */
async function installByNpm(): Promise<Installation> {
  const staging = `${npmPrefix}.partial`;
  const vscode = join(staging, 'node_modules', 'code-server', 'lib', 'vscode');
  const npm = (cwd: string, ...args: string[]): void => {
    execFileSync('npm', [...args, '--prefix=.'], { cwd, stdio: 'inherit' });
  };
  const install = ['install', '--omit=dev', '--ignore-scripts', '--no-audit', '--no-fund'];
  for (const folder of [staging, npmPrefix]) await rm(folder, { recursive: true, force: true });
  await mkdir(staging);
  npm(staging, ...install, `code-server@${VERSION}`, 'node@22.22.0');
  npm(staging, 'rebuild', 'node');
  npm(vscode, ...install, '@vscode/ripgrep@1.18.0');
  npm(join(vscode, 'extensions'), ...install);
  await rename(staging, npmPrefix);
  return fromNpm;
}

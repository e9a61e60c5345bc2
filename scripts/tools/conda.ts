import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { Problem } from '../../src/common/problem';
import { withInstallLock } from './install-lock';
import { toolCache } from './tool-cache';

export function findMicromamba(): string | null {
  return which.sync('micromamba', { nothrow: true });
}

/**
 * Returns a folder with these packages of conda-forge, installing them the first time.
 * `platform` is conda's name for a system other than this one, such as `win-64`.
 */
export async function installFromConda(packages: string[], platform?: string): Promise<string> {
  const name = [...packages, platform ?? []].flat().join('_').replaceAll('=', '-');
  const parent = join(toolCache, 'conda');
  // Programs have this path built in, so they cannot be installed elsewhere and then moved.
  const prefix = join(parent, name);
  const complete = join(prefix, '.complete');
  if (existsSync(complete)) return prefix;

  const micromamba = findMicromamba();
  if (!micromamba) {
    // Test runners print only an error's message.
    const cause = `The tests get ${packages.join(', ')} from conda-forge. Put micromamba on the PATH.`;
    throw new Problem('no-micromamba', cause, '');
  }
  mkdirSync(parent, { recursive: true });
  return withInstallLock(parent, { staleMs: 600_000 }, () => {
    if (existsSync(complete)) return prefix;
    const system = platform ? ['--platform', platform] : [];
    createCondaPrefix(micromamba, prefix, ['-q', ...system, ...packages]);
    writeFileSync(complete, '');
    return prefix;
  });
}

/** Replaces whatever an earlier try has left in `prefix`. */
export function createCondaPrefix(micromamba: string, prefix: string, args: string[]): void {
  rmSync(prefix, { recursive: true, force: true });
  const create = ['create', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge'];
  execFileSync(micromamba, [...create, ...args], { stdio: 'inherit' });
}

import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import which from 'which';
import { findMicromamba, toolCache } from './install-code-server';
import { installProgram } from './test-programs';

const prefix = join(toolCache, 'gh');

/** Returns the path of GitHub's `gh`. It comes from conda-forge, or else from Debian. */
export function installGh(): string {
  const fromConda = join(prefix, 'bin', 'gh');
  if (existsSync(fromConda)) return fromConda;
  const micromamba = which.sync('gh', { nothrow: true }) ? null : findMicromamba();
  if (!micromamba) return join(installProgram('gh', "GitHub's gh"), 'gh');
  const args = ['create', '-y', '-p', prefix, '-c', 'conda-forge', 'gh'];
  execFileSync(micromamba, args, { stdio: 'inherit' });
  return fromConda;
}

import { spawnSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import which from 'which';
import { Problem } from '../../src/common/problem';
import { findMicromamba, installFromConda } from './conda';
import { installFromDebian } from './debian';

/** Returns the folder of a program, installing Debian's or Homebrew's package if there is none. */
export function installProgram(name: string, title = name, debianName = name): string {
  if (
    which.sync(name, { nothrow: true }) ??
    (installFromDebian(debianName, `The tests need ${title}.`) || installFromHomebrew(name))
  ) {
    return dirname(which.sync(name));
  }
  const cause = `The tests need ${title}, and it could not be installed.`;
  throw new Problem(`no-${name}`, cause, 'Install it, and try again.');
}

/** False where there is no `brew`, or it fails. It needs no root. */
function installFromHomebrew(name: string): boolean {
  return spawnSync('brew', ['install', name], { stdio: 'inherit' }).status === 0;
}

/** Returns the folder of `git-lfs`, installing Debian's if there is none. */
export function installGitLfs(): string {
  return installProgram('git-lfs', 'Git LFS');
}

/** Returns the path of GitHub's `gh`. Where there is none, it comes from conda-forge or Debian. */
export async function installGh(): Promise<string> {
  if (!which.sync('gh', { nothrow: true }) && findMicromamba())
    return join(await installFromConda(['gh']), 'bin', 'gh');
  return join(installProgram('gh', "GitHub's gh"), 'gh');
}

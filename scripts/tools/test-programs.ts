import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import which from 'which';
import { Problem } from '../../src/common/problem';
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

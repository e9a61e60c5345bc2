import { dirname } from 'node:path';
import which from 'which';
import { Problem } from '../../src/common/problem';
import { installFromDebian } from './debian';

/** Returns the folder of a program, installing Debian's package of that name if there is none. */
export function installProgram(name: string, title = name): string {
  if (which.sync(name, { nothrow: true }) ?? installFromDebian(name, `The tests need ${title}.`)) {
    return dirname(which.sync(name));
  }
  const cause = `The tests need ${title}, and it could not be installed.`;
  throw new Problem(`no-${name}`, cause, 'Install it, and try again.');
}

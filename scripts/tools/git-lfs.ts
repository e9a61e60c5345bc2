import { dirname } from 'node:path';
import which from 'which';
import { Problem } from '../../src/common/problem';
import { installFromDebian } from './debian';

/** Returns the folder of `git-lfs`, installing Debian's if there is none. */
export function installGitLfs(): string {
  if (
    which.sync('git-lfs', { nothrow: true }) ??
    installFromDebian('git-lfs', 'The tests need Git LFS.')
  ) {
    return dirname(which.sync('git-lfs'));
  }
  const cause = 'The tests need Git LFS, and it could not be installed.';
  throw new Problem('no-git-lfs', cause, 'Install it, and try again.');
}

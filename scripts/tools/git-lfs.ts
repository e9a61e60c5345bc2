import { installProgram } from './test-programs';

/** Returns the folder of `git-lfs`, installing Debian's if there is none. */
export function installGitLfs(): string {
  return installProgram('git-lfs', 'Git LFS');
}

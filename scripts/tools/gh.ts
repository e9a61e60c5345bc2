import { join } from 'node:path';
import which from 'which';
import { findMicromamba, installFromConda } from './conda';
import { installProgram } from './test-programs';

/** Returns the path of GitHub's `gh`. Where there is none, it comes from conda-forge or Debian. */
export async function installGh(): Promise<string> {
  if (!which.sync('gh', { nothrow: true }) && findMicromamba())
    return join(await installFromConda(['gh']), 'bin', 'gh');
  return join(installProgram('gh', "GitHub's gh"), 'gh');
}

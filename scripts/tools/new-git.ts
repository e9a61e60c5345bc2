import { join } from 'node:path';
import { installFromConda } from './conda';

/** The newest git that Plait is tested with. A system's own is often years older. */
export const NEWEST_GIT = '2.56.0';

/** Returns the folder that holds conda-forge's build of this version of git. */
export async function installGit(version: string): Promise<string> {
  return join(await installFromConda([`git=${version}`]), 'bin');
}

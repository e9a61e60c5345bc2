// With the reftable format, refs and their logs are in no file that Plait can read, so git is asked.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { gitList } from './run-git';

export const reftableOf = (gitDir: string): string => join(gitDir, 'reftable');

export const usesReftable = (gitDir: string): boolean => existsSync(reftableOf(gitDir));

/** Refs such as CHERRY_PICK_HEAD, which would otherwise be files in the git directory. */
export async function rootRefsInReftable(gitDir: string): Promise<string[]> {
  if (!usesReftable(gitDir)) return [];
  const args = ['for-each-ref', '--include-root-refs', '--format=%(refname)', '*_*'];
  return gitList({ folder: gitDir, env: { GIT_DIR: gitDir } }, args);
}

import type { Repository } from './repository';
import { git } from './run-git';

/** Protects a commit from `git gc` until its prefix is dropped. */
export async function keepCommit(
  repository: Repository,
  prefix: string,
  commit: string,
): Promise<void> {
  await git(repository.checkout, ['update-ref', `refs/plait/kept/${prefix}/${commit}`, commit]);
}

/** Only those that the commit `tip` contains: of any other, the ref may be the only copy. */
export async function dropKeptCommits(
  repository: Repository,
  prefix: string,
  tip: string,
): Promise<void> {
  const args = [
    'for-each-ref',
    '--format=delete %(refname)',
    `--merged=${tip}`,
    `refs/plait/kept/${prefix}`,
  ];
  const deletions = await git(repository.checkout, args);
  if (deletions === '') return;
  await git(repository.checkout, ['update-ref', '--stdin'], { input: `${deletions}\n` });
}

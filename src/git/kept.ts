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

export async function dropKeptCommits(repository: Repository, prefix: string): Promise<void> {
  const args = ['for-each-ref', '--format=delete %(refname)', `refs/plait/kept/${prefix}`];
  const deletions = await git(repository.checkout, args);
  if (deletions === '') return;
  await git(repository.checkout, ['update-ref', '--stdin'], { input: `${deletions}\n` });
}

import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { Problem } from '../common/problem';
import { namesIn, remove, statOf } from './files';
import { versionIn } from './revisions';
import { git, type Place } from './run-git';
import type { Site } from './site';
import { isGitlink, objectOf, treeEntries } from './trees';

/**
 * Fills the submodules that `source` has checked out, at the commits that `commit` names. They
 * borrow the objects of the source's copies, so nothing is fetched.
 */
export async function fillSubmodules(
  source: string,
  folder: string,
  commit: string,
): Promise<void> {
  if (!(await statOf(join(folder, '.gitmodules')))) return;
  for (const [path, entry] of await treeEntries(source, commit)) {
    const [from, to] = [join(source, path), join(folder, path)];
    if (!isGitlink(entry) || !(await isRepository(from))) continue;
    const wanted = objectOf(entry);
    if (!(await versionIn(from, wanted))) {
      throw new Problem(
        'submodule-commit-missing',
        `The submodule ${from} lacks the commit ${wanted.slice(0, 12)}, which this task starts from.`,
        'Run `git fetch` in that submodule, then run again.',
      );
    }
    const clone = ['clone', '--quiet', '--shared', '--no-checkout', '--template='];
    await git(folder, ['-c', 'protocol.file.allow=always', ...clone, '--', from, to]);
    await git(within(to), ['checkout', '--quiet', '--force', '--detach', wanted]);
    await fillSubmodules(from, to, wanted);
  }
}

export async function emptySubmodule(folder: string): Promise<void> {
  if (!(await statOf(folder))?.isDirectory()) return;
  for (const name of await namesIn(folder)) await remove(join(folder, name));
}

/** A digest of the uncommitted changes in a submodule's folder, or '' if there are none. */
export async function submoduleChanges(folder: string): Promise<string> {
  if (!(await statOf(folder))?.isDirectory()) return '';
  if (!(await isRepository(folder))) return digest((await namesIn(folder)).join('/'));
  const status = ['status', '--porcelain', '--untracked-files=all', '--ignore-submodules=none'];
  const changed = await git(within(folder), status);
  if (changed === '') return '';
  return digest(changed + (await git(within(folder), ['diff-index', '--patch', 'HEAD', '--'])));
}

export async function discardSubmoduleChanges(folder: string): Promise<void> {
  if (!(await isRepository(folder))) return emptySubmodule(folder);
  await git(within(folder), ['reset', '--quiet', '--hard']);
  await git(within(folder), ['clean', '--quiet', '-fd']);
}

/** Where git keeps the repositories of a worktree's submodules, also after they are removed. */
export function submoduleStore(site: Site): string {
  return join(site.gitDir, 'modules');
}

export async function isRepository(folder: string): Promise<boolean> {
  return (await statOf(join(folder, '.git'))) !== null;
}

/** Names the git directory, so that a broken one is an error, not the repository above it. */
export function within(folder: string): Place {
  return { folder, env: { GIT_DIR: join(folder, '.git') } };
}

function digest(text: string): string {
  return text && createHash('sha256').update(text).digest('hex');
}

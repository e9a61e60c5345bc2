// What a task has done that its files do not show. On the user's machine it would simply stay.
import { join } from 'node:path';
import { git, gitList } from '../../../git/run-git';
import { editTree, withScratch } from '../../../git/scratch';
import { treeEntries } from '../../../git/trees';
import { withIndex } from '../../worktree/location';
import { known } from '../../worktree/own-commits';
import { withoutForeignFiles } from '../../worktree/own-work';
import { gitWithNames, rawOutput } from '../../worktree/raw-names';
import { scanFiles } from '../../worktree/scan';
import { submoduleChanges } from '../../worktree/submodules';
import type { Worktree } from '../../worktree/worktree';
import { MAX_ASIDE } from '../messages';

/** The trees of the stash entries, and of the branches that HEAD does not contain. */
export async function treesAside({ location, lease }: Worktree): Promise<string[]> {
  const list = async (...args: string[]): Promise<string[][]> => {
    const options = ['--ignore-missing', '--no-commit-header', '--format=%H %T %P'];
    const lines = await gitList(location, ['rev-list', ...options, ...args, '--']);
    return lines.map((line) => line.split(' '));
  };
  const [stash, commits] = await Promise.all([
    list('--walk-reflogs', 'refs/stash'),
    list('--branches', '--not', 'HEAD', ...known(lease)),
  ]);
  const parents = new Set(commits.flatMap((ids) => ids.slice(2)));
  const tips = commits.filter(([id = '']) => !parents.has(id));
  const trees = [
    // A stash entry has its untracked files in a third parent.
    ...stash.map(([, tree = '', , , untracked]) => ({ tree, untracked })),
    ...tips.map(([, tree = '']) => ({ tree, untracked: undefined })),
  ];
  return Promise.all(
    trees.slice(0, MAX_ASIDE).map(async ({ tree, untracked }) => {
      const whole = untracked
        ? await editTree(location.repository, tree, [...(await treeEntries(location, untracked))])
        : tree;
      return (await withoutForeignFiles(location, lease, whole)).tree;
    }),
  );
}

/** With the files of the repositories in it, and of changed submodules, as ordinary files. */
export async function withNestedFiles(
  { location, lease, path }: Worktree,
  tree: string,
  moved: string[],
): Promise<string> {
  const { nested, gitlinks } = await scanFiles(location, lease);
  const folders = nested.filter((it) => !(it in lease.setupRepositories));
  for (const link of gitlinks)
    if (moved.includes(link) || (await submoduleChanges(join(path, link)))) folders.push(link);
  if (folders.length === 0) return tree;
  return withScratch(location.repository, async ({ env: { GIT_INDEX_FILE } }) => {
    const place = withIndex(location, GIT_INDEX_FILE);
    await git(place, ['read-tree', tree]);
    for (const folder of folders) {
      // Not with its own git directory, which may have no index or be missing.
      const inner = {
        folder: join(path, folder),
        env: {
          ...place.env,
          GIT_WORK_TREE: join(path, folder),
          GIT_INDEX_FILE: `${GIT_INDEX_FILE}2`,
        },
      };
      const names = (
        await rawOutput(inner, ['ls-files', '--others', '--exclude-standard', '-z'])
      ).split('\0');
      const prefix = Buffer.from(`${folder}/`).toString('latin1');
      const files = names.filter((name) => /[^/]$/.test(name)).map((name) => prefix + name);
      await git(place, ['update-index', '--force-remove', '--', folder]);
      await gitWithNames(place, ['update-index', '--add', '--replace'], files);
    }
    return git(place, ['write-tree']);
  });
}

import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../../common/problem';
import { remove } from '../../../git/files';
import { git, gitList } from '../../../git/run-git';
import { editTree, withScratch } from '../../../git/scratch';
import { isAbsent, isGitlink, objectOf, treeChanges } from '../../../git/trees';
import type { ProcessIO } from '../../executor';
import { entriesOf, rawChanges } from '../../worktree/apply-changes';
import type { WorktreeWorkspace } from '../../worktree/executor';
import { known, tipsBeyond } from '../../worktree/own-commits';
import { withoutForeignFiles } from '../../worktree/own-work';
import { feed, rawOutput, scanFiles } from '../../worktree/scan';
import { submoduleChanges } from '../../worktree/submodules';
import type { Worktree } from '../../worktree/worktree';
import {
  MAX_CHANGED_FILES,
  MAX_SIDE_COMMITS,
  type Difference,
  type WorkerParams,
  type WorkerReply,
} from '../messages';

type Captured = Pick<WorkerReply<'capture'>, 'messages' | 'refusal'> & {
  tree: string;
  aside: string[];
};

/** Packs what the task has done into `folder`, for the runner to fetch. */
export async function captureWork(
  workspace: WorktreeWorkspace,
  { since, isLast }: WorkerParams['capture'],
  { folder, io }: { folder: string; io: ProcessIO },
): Promise<WorkerReply<'capture'>> {
  const { worktree } = workspace;
  const { tree, aside, ...notes } = isLast
    ? await captureAll(workspace, io)
    : { tree: await worktree.peek(), aside: [], messages: [], refusal: null };
  const differenceTo = async (to: string): Promise<Difference> => {
    const changes = await rawChanges(worktree.location, since, to);
    if (changes.length <= MAX_CHANGED_FILES)
      return { tree: to, entries: entriesOf(changes, 'after') };
    throw new Problem(
      'too-much-work',
      `The task has changed more than ${MAX_CHANGED_FILES.toLocaleString('en')} files, which is more than Plait brings back.`,
      'Add generated files to .gitignore, and redo the task.',
    );
  };
  const [work, others] = await Promise.all([
    differenceTo(tree),
    Promise.all(aside.map(differenceTo)),
  ]);
  const entries = [work, ...others].flatMap((it) => it.entries.map(([, entry]) => entry));
  return { ...notes, work, aside: others, pack: await packFiles(worktree, entries, folder) };
}

async function captureAll(workspace: WorktreeWorkspace, io: ProcessIO): Promise<Captured> {
  const { worktree } = workspace;
  try {
    const [{ tree, messages }, others] = await Promise.all([
      workspace.capture(null, io),
      otherBranches(worktree),
    ]);
    return { tree, messages, refusal: null, aside: await asideFrom(tree, others, worktree) };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const { location, lease } = worktree;
    const files = await worktree.peek();
    // Only this container may have the commit that a submodule has been moved to.
    const moved = (await treeChanges(location, lease.start.tree, files)).filter(({ after }) =>
      isGitlink(after),
    );
    const tree = await editTree(location.repository, files, entriesOf(moved, 'before'));
    const aside = await asideFrom(tree, await otherBranches(worktree), worktree);
    const whole = await withNestedFiles(
      worktree,
      tree,
      moved.map(({ path }) => path),
    );
    const { code, message, remedy } = error;
    return {
      tree,
      messages: [],
      refusal: { code, message, remedy },
      aside: whole === tree ? aside : [...aside, whole],
    };
  }
}

/** The trees of the branches and the stash entry that HEAD does not contain. */
async function otherBranches({ location, lease }: Worktree): Promise<string[]> {
  const args = ['rev-list', '--ignore-missing', '--no-commit-header', '--format=%H %T %P'];
  const revisions = ['--branches', 'refs/stash', '--not', 'HEAD', ...known(lease), '--'];
  const commits = (await gitList(location, [...args, ...revisions])).map((line) => line.split(' '));
  const parents = new Set(commits.flatMap((ids) => ids.slice(2)));
  const tips = commits.filter(([id = '']) => !parents.has(id)).slice(0, MAX_SIDE_COMMITS);
  return Promise.all(
    tips.map(async ([, tree = '']) => (await withoutForeignFiles(location, lease, tree)).tree),
  );
}

async function asideFrom(
  tree: string,
  others: string[],
  { location, lease }: Worktree,
): Promise<string[]> {
  const beyond = (await tipsBeyond(location, lease, tree)).map((tip) => tip.tree);
  return [...new Set([...beyond, ...others])]
    .filter((it) => it !== tree)
    .slice(0, MAX_SIDE_COMMITS);
}

/** With the files of the repositories in it, and of changed submodules, as ordinary files. */
async function withNestedFiles(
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
    const place = { folder: path, env: { ...location.env, GIT_INDEX_FILE } };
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
      await feed(place, ['update-index', '--add', '--replace'], files);
    }
    return git(place, ['write-tree']);
  });
}

async function packFiles(
  { location }: Worktree,
  entries: string[],
  folder: string,
): Promise<string | null> {
  const ids = new Set(entries.filter((it) => !isAbsent(it) && !isGitlink(it)).map(objectOf));
  if (ids.size === 0) return null;
  await remove(folder);
  await mkdir(folder, { recursive: true });
  const base = join(folder, 'work');
  // Without deltas, whose size the runner could not tell before it has unpacked them.
  const args = [
    '-c',
    'pack.packSizeLimit=0',
    'pack-objects',
    '--quiet',
    '--window=0',
    '--no-reuse-delta',
    base,
  ];
  return `${base}-${await git(location, args, { input: `${[...ids].join('\n')}\n` })}.pack`;
}

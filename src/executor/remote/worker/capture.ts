import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../../common/problem';
import { holdTree } from '../../../git/commits';
import { remove } from '../../../git/files';
import { git } from '../../../git/run-git';
import { editTree } from '../../../git/scratch';
import { entriesOf, isBlob, isGitlink, objectOf, treeChanges } from '../../../git/trees';
import { isNeitherOpenNorCommitted } from '../../worktree/open-merge';
import { tipsBeyond } from '../../worktree/own-commits';
import { rawChanges } from '../../worktree/raw-names';
import type { Worktree } from '../../worktree/worktree';
import { MAX_CHANGED_FILES, type Captured, type Difference, type WorkerParams } from '../messages';
import { treesAside, withNestedFiles } from './aside';

/** `whole` is set if a refusal is about files that a tree can hold after all. */
type Reading = Pick<Captured, 'messages' | 'warnings' | 'refusal'> & {
  tree: string;
  whole?: string;
};

/** Packs what the task has done into `folder`, for the runner to fetch. */
export async function captureWork(
  worktree: Worktree,
  { since, isLast, saved }: WorkerParams['capture'],
  folder: string,
): Promise<Captured> {
  const { location, lease } = worktree;
  const [{ tree, whole, ...told }, asideTrees] = await Promise.all([
    read(worktree),
    treesAside(worktree),
  ]);
  const differenceTo = async (to: string): Promise<Difference> => {
    const changes = await rawChanges(location, since, to);
    if (changes.length > MAX_CHANGED_FILES) throw tooManyFiles(worktree.path);
    return { tree: to, entries: entriesOf(changes, 'after') };
  };
  const tips = isLast ? await tipsBeyond(location, lease, tree) : [];
  const aside = asideTrees.filter((it) => it !== tree);
  const others = new Set([...aside, ...tips.map((tip) => tip.tree), ...(whole ? [whole] : [])]);
  const [work, snapshots] = await Promise.all([
    differenceTo(tree),
    Promise.all([...others].filter((it) => !saved.includes(it)).map(differenceTo)),
    // The next capture starts from it, and the task may collect git's garbage before that.
    tree === since || holdTree(location.repository, tree),
  ]);
  const entries = [work, ...snapshots].flatMap((it) => it.entries.map(([, entry]) => entry));
  const pack = await packFiles(worktree, entries, folder);
  const isMergeReset = await isNeitherOpenNorCommitted(location, { left: lease.start.commit });
  return { ...told, work, snapshots, aside, whole: whole ?? null, pack, isMergeReset };
}

async function read(worktree: Worktree): Promise<Reading> {
  try {
    return { ...(await worktree.capture()), refusal: null } as Reading;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    const { location, lease } = worktree;
    const files = await worktree.peek();
    // Only this container may have the commit that a submodule has been moved to.
    const changes = await treeChanges(location, lease.start.tree, files);
    const moved = changes.filter(
      ({ after }) => isGitlink(after) && error.code === 'dirty-submodule',
    );
    const tree = await editTree(location.repository, files, entriesOf(moved, 'before'));
    const whole = await withNestedFiles(
      worktree,
      tree,
      moved.map(({ path }) => path),
    );
    const { code, message, remedy } = error;
    return {
      messages: [],
      warnings: [],
      tree,
      refusal: { code, message, remedy },
      ...(whole !== tree && { whole }),
    };
  }
}

function tooManyFiles(folder: string): Problem {
  return new Problem(
    'too-much-work',
    `The task has changed more than ${MAX_CHANGED_FILES.toLocaleString('en')} files, which is more than Plait brings back. In the container, remove the generated ones from ${folder}, or add them to its .gitignore.`,
    'Then try again.',
  );
}

async function packFiles(
  { location }: Worktree,
  entries: string[],
  folder: string,
): Promise<string | null> {
  const ids = new Set(entries.filter(isBlob).map(objectOf));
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

// What a person has to hear about the work that comes back from a container.
import { join } from 'node:path';
import type { Warning } from '../../common/warning';
import { listed } from '../../common/words';
import { statOf } from '../../git/files';
import { git, gitList, nulTerminated } from '../../git/run-git';
import { snapshotTree } from '../../git/snapshots';
import { foldersOf, isAbsent, isRegularFile, objectOf, type TreeChange } from '../../git/trees';
import type { Lease, LeasedContainer } from '../worktree/lease';
import { decode, rawChanges } from '../worktree/raw-names';
import type { Worktree } from '../worktree/worktree';
import type { Captured } from './messages';

const MOST_PATHS = 100;

export function saveTree({ location, lease }: Worktree, tree: string): Promise<string> {
  return snapshotTree(location.repository, lease.snapshotPrefix, tree, [lease.start.commit]);
}

/** What the worker has found, in words that hold here. `rest` is the snapshot of what it refuses. */
export function findingsIn(
  { warnings, refusal }: Captured,
  { lease, path }: Worktree,
  { remotePath, rest }: { remotePath: string; rest: string | undefined },
): { warnings: Warning[]; refusal?: Lease['refusal'] } {
  // A resolver is meant to have a merge open, and its resolution has checks of its own.
  if (lease.merging !== undefined && (!refusal || refusal.code === 'unfinished-merge'))
    return { warnings: [] };
  if (!refusal) return { warnings: warnings.map(forContainer) };
  // The worker's own remedy is for files that go with its container.
  const message = `${refusal.message.replaceAll(remotePath, path)} That was in the task's container, and the worktree has only what a commit can hold.${rest ? ` Its other files are in ${rest}.` : ''}`;
  const remedy =
    'Put the worktree right, or revise the task. The result will then wait for your review.';
  return {
    warnings: [{ code: 'left-in-container', message, paths: [] }],
    refusal: { code: refusal.code, message, remedy },
  };
}

export async function warnOfLoss(
  worktree: Worktree,
  { name, ifLost }: LeasedContainer,
): Promise<Warning[]> {
  const rest = ifLost?.tree
    ? ` What the worktree could not hold of that capture is in ${await saveTree(worktree, ifLost.tree)}.`
    : '';
  const message = `${name} is gone, and with it what the task had done there since its work was last captured.${rest}`;
  return [...(ifLost?.warnings ?? []), { code: 'not-captured', message, paths: [] }];
}

/** Saves the worktree first if `changes` would replace a person's edits. `here` is what it holds. */
export async function warnOfOverwriting(
  worktree: Worktree,
  changes: TreeChange[],
  { since, here }: { since: string; here: string },
): Promise<Warning[]> {
  const { location } = worktree;
  const edits = new Map(
    (await rawChanges(location, since, here)).map(({ path, after }) => [path, after]),
  );
  // A file that takes the place of a folder replaces all that is in it, and the other way round.
  const [written, edited] = [
    changes.filter(({ after }) => !isAbsent(after)).map(({ path }) => path),
    [...edits.keys()].filter((path) => !isAbsent(edits.get(path) ?? '')),
  ];
  const [files, folders] = [new Set(written), foldersOf(written)];
  const paths = edited
    .filter((path) => folders.has(path) || [...foldersOf([path])].some((it) => files.has(it)))
    .map(decode);
  for (const { path, before } of changes.filter(
    (it) => (edits.get(it.path) ?? it.after) !== it.after,
  )) {
    // Git here may read what the last capture wrote with other line endings, or through a filter.
    const file = join(worktree.path, decode(path));
    const isAsWritten =
      (await statOf(file))?.isFile() &&
      (await git(location, ['hash-object', '--no-filters', '--', file])) === objectOf(before);
    if (!isAsWritten && !paths.includes(decode(path))) paths.push(decode(path));
  }
  if (paths.length === 0) return [];
  const message = `You edited ${listed(paths)} in the worktree while the task changed the same in its container. The task's version has replaced yours, which is in ${await saveTree(worktree, here)}.`;
  return [{ code: 'edit-overwritten', message, paths: paths.slice(0, MOST_PATHS) }];
}

/** The task has seen such a file as git stores it, so it may have added to a pointer. */
export async function warnOfFiltered(
  { location, lease }: Worktree,
  changes: TreeChange[],
): Promise<Warning[]> {
  const edited = changes.filter(
    ({ before, after }) => isRegularFile(before) && isRegularFile(after),
  );
  if (edited.length === 0) return [];
  const input = nulTerminated(edited.map(({ path }) => decode(path)));
  const fields = await gitList(location, ['check-attr', '-z', '--stdin', 'filter'], { input });
  const filtered = fields.filter(
    (_, at) => at % 3 === 0 && !/^un(specified|set)$/.test(fields[at + 2] ?? ''),
  );
  if (filtered.length === 0) return [];
  const paths = await gitList(location, [
    'ls-tree',
    '-r',
    '-z',
    '--name-only',
    lease.start.tree,
    '--',
    ...filtered.slice(0, MOST_PATHS),
  ]);
  if (paths.length === 0) return [];
  const message = `The task changed ${listed(paths)}, which git keeps through a filter such as Git LFS. In its container it had only the stored form, and not the content. Accept the task if it has replaced the whole; otherwise run it on this machine.`;
  return [{ code: 'left-in-container', message, paths }];
}

function forContainer(warning: Warning): Warning {
  if (warning.code !== 'ignored-files') return warning;
  const message = `${warning.message} They go with its container, so after a stop or a review its checks lack them too.`;
  return { ...warning, message };
}

export function savedAside(refs: string[]): Warning {
  const message = `The task left changes in its container's stash or on another branch. They are not in its result, but in ${refs.join(', ')}.`;
  return { code: 'saved-aside', message, paths: [] };
}

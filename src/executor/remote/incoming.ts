// Work comes back as a list of files with their content. Plait builds each tree itself, so no
// commit, tree or ref of a worker's enters the repository.
import { join } from 'node:path';
import type { Warning } from '../../common/warning';
import { listed } from '../../common/words';
import { holdTree } from '../../git/commits';
import { statOf } from '../../git/files';
import { git, gitList, nulTerminated } from '../../git/run-git';
import { editTree } from '../../git/scratch';
import { snapshotTree } from '../../git/snapshots';
import { isRegularFile, objectOf, type TreeChange } from '../../git/trees';
import { rawChanges } from '../worktree/apply-changes';
import { decode } from '../worktree/scan';
import type { Worktree } from '../worktree/worktree';
import type { Captured, Difference } from './messages';
import { receiveContent, unfitWork } from './transfer';
import type { Worker } from './worker';

const MOST_PATHS = 100;

/**
 * Brings what has changed in a worker since a tree into the worktree, and returns the tree that both
 * then hold. `remotePath` is the worker's own worktree.
 */
export async function takeWork(
  worker: Worker,
  worktree: Worktree,
  { since, isLast, remotePath }: { since: string; isLast: boolean; remotePath: string },
): Promise<string> {
  const { location, lease } = worktree;
  const { repository } = location;
  const saved = new Map(Object.entries(lease.aside ?? {}));
  const captured = await worker.call('capture', { since, isLast, saved: [...saved.keys()] });
  const { work, snapshots, pack, messages } = captured;
  await receiveContent(
    worker,
    repository,
    pack,
    [work, ...snapshots].flatMap((it) => it.entries.map(([, entry]) => entry)),
  );
  const build = async ({ tree, entries }: Difference): Promise<string> => {
    const built =
      entries.length === 0 ? since : await editTree(repository, since, entries, 'latin1');
    if (built === tree) return tree;
    throw unfitWork('it has a file name that git does not allow on this machine');
  };
  for (const snapshot of snapshots)
    saved.set(snapshot.tree, await save(worktree, await build(snapshot)));

  const [tree, here] = await Promise.all([
    build(work),
    work.entries.length > 0 ? worktree.peek() : since,
  ]);
  const [changes] = await Promise.all([
    rawChanges(location, since, tree),
    tree === since || holdTree(repository, tree),
  ]);
  const ofChanges = await Promise.all([
    warnOfOverwriting(worktree, changes, { since, here }),
    warnOfFiltered(worktree, changes),
  ]);
  await worktree.apply(changes, tree);

  const aside = [...saved].filter(([it]) => captured.aside.includes(it));
  const refusal = refusalOf(captured, saved, (text) => text.replaceAll(remotePath, worktree.path));
  const warnings = [...ofChanges.flat(), ...captured.warnings.map(forContainer)];
  if (refusal) warnings.push({ code: 'left-in-container', message: refusal.message, paths: [] });
  if (isLast && aside.length > 0) warnings.push(savedAside(aside.map(([, ref]) => ref)));
  await worktree.noteReturned({
    messages,
    warnings,
    refusal,
    ...(aside.length > 0 && { aside: Object.fromEntries(aside) }),
  });
  return tree;
}

function save({ location, lease }: Worktree, tree: string): Promise<string> {
  return snapshotTree(location.repository, lease.snapshotPrefix, tree, [lease.start.commit]);
}

/** Saves the worktree first if `changes` would replace a person's edits. `here` is what it holds. */
async function warnOfOverwriting(
  worktree: Worktree,
  changes: TreeChange[],
  { since, here }: { since: string; here: string },
): Promise<Warning[]> {
  const { location } = worktree;
  const edits = new Map(
    (await rawChanges(location, since, here)).map(({ path, after }) => [path, after]),
  );
  const paths: string[] = [];
  for (const { path, before } of changes.filter(
    (it) => (edits.get(it.path) ?? it.after) !== it.after,
  )) {
    // Git here may read what the last capture wrote with other line endings, or through a filter.
    const file = join(worktree.path, decode(path));
    const isAsWritten =
      (await statOf(file))?.isFile() &&
      (await git(location, ['hash-object', '--no-filters', '--', file])) === objectOf(before);
    if (!isAsWritten) paths.push(decode(path));
  }
  if (paths.length === 0) return [];
  const message = `You edited ${listed(paths)} in the worktree while the task changed the same in its container. The task's version has replaced yours, which is in ${await save(worktree, here)}.`;
  return [{ code: 'edit-overwritten', message, paths: paths.slice(0, MOST_PATHS) }];
}

/** The task has seen such a file as git stores it, so it may have added to a pointer. */
async function warnOfFiltered(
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

function savedAside(refs: string[]): Warning {
  const message = `The task left changes in its container's stash or on another branch. They are not in its result, but in ${refs.join(', ')}.`;
  return { code: 'saved-aside', message, paths: [] };
}

/** The worker's own remedy is for files that go with its container. */
function refusalOf(
  { refusal, whole }: Captured,
  saved: Map<string, string>,
  inHere: (text: string) => string,
): NonNullable<Captured['refusal']> | undefined {
  if (!refusal) return undefined;
  const rest =
    whole !== null && saved.has(whole) ? ` Its other files are in ${saved.get(whole)}.` : '';
  return {
    code: refusal.code,
    message: `${inHere(refusal.message)} That was in the task's container, and the worktree has only what a commit can hold.${rest}`,
    remedy:
      'Put the worktree right, or revise the task. The result will then wait for your review.',
  };
}

// Work comes back as a list of files with their content. Plait builds each tree itself, so no
// commit, tree or ref of a worker's enters the repository.
import { Problem } from '../../common/problem';
import { holdTree } from '../../git/commits';
import { editTree } from '../../git/scratch';
import type { LeasedContainer } from '../worktree/lease';
import { isUsable } from '../worktree/location';
import { markMerge } from '../worktree/open-merge';
import { rawChanges } from '../worktree/raw-names';
import type { Worktree } from '../worktree/worktree';
import { findingsIn, savedAside, saveTree, warnOfFiltered, warnOfOverwriting } from './findings';
import type { Captured, Difference } from './messages';
import { receiveContent, unfitWork } from './transfer';
import type { Worker } from './worker';

/**
 * Brings what has changed in a worker since a tree into the worktree, and returns the tree that both
 * then hold. `remotePath` is the worker's own worktree.
 */
export async function takeWork(
  worker: Worker,
  worktree: Worktree,
  { since, isLast, remotePath }: { since: string; isLast: boolean; remotePath: string },
): Promise<{ tree: string; ifLost?: LeasedContainer['ifLost'] }> {
  const { location, lease } = worktree;
  const saved = new Map(Object.entries(lease.aside ?? {}));
  const held = (!isLast && lease.container?.ifLost?.tree) || [];
  const captured = await worker.call('capture', {
    since,
    isLast,
    saved: [...saved.keys(), held].flat(),
  });
  const { work, snapshots, pack, messages, whole } = captured;
  const entries = [work, ...snapshots].flatMap((it) => it.entries.map(([, entry]) => entry));
  await receiveContent(worker, location.repository, pack, entries);
  for (const snapshot of snapshots) {
    const tree = await build(worktree, since, snapshot);
    // It changes from one capture to the next, and the task may yet put it right.
    if (tree === whole && !isLast) await holdTree(location.repository, tree);
    else saved.set(tree, await saveTree(worktree, tree));
  }
  const tree = await applyWork(worktree, since, captured);

  const aside = [...saved].filter(([it]) => captured.aside.includes(it));
  if (aside.length > 0) await worktree.noteReturned({ aside: Object.fromEntries(aside) });
  const rest = whole !== null && isLast ? saved.get(whole) : undefined;
  const { warnings, refusal } = findingsIn(captured, worktree, { remotePath, rest });
  if (!isLast) return { tree, ifLost: { warnings, tree: whole } };
  if (aside.length > 0) warnings.push(savedAside(aside.map(([, ref]) => ref)));
  await worktree.noteReturned({ messages, warnings, refusal });
  return { tree };
}

async function build(
  { location }: Worktree,
  since: string,
  { tree, entries }: Difference,
): Promise<string> {
  const built =
    entries.length === 0 ? since : await editTree(location.repository, since, entries, 'latin1');
  if (built === tree) return tree;
  throw unfitWork('it has a file name that git does not allow on this machine');
}

async function applyWork(
  worktree: Worktree,
  since: string,
  { work, isMergeReset }: Captured,
): Promise<string> {
  const { location, lease } = worktree;
  if (!(await isUsable(location))) {
    const ref = await saveTree(worktree, await build(worktree, since, work));
    const cause = `The task's worktree was deleted, so its work is in the snapshot ${ref}.`;
    throw new Problem('worktree-lost', cause, 'Restore that, or run again to go on without it.');
  }
  // The worktree is only looked at if there is something to write into it.
  const [tree, here] = await Promise.all([
    build(worktree, since, work),
    work.entries.length > 0 ? worktree.peek() : since,
  ]);
  const [changes] = await Promise.all([
    rawChanges(location, since, tree),
    tree === since || holdTree(location.repository, tree),
  ]);
  const warnings = await Promise.all([
    warnOfOverwriting(worktree, changes, { since, here }),
    warnOfFiltered(worktree, changes),
  ]);
  await worktree.noteReturned({ warnings: warnings.flat() });
  if (lease.merging !== undefined)
    await markMerge(location, lease.merging, { isOpen: !isMergeReset });
  await worktree.apply(changes, tree);
  return tree;
}

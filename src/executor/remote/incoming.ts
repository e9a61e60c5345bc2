// Work comes back as a list of files with their content. Plait builds each tree itself, so no
// commit, tree or ref of a worker's enters the repository.
import type { Warning } from '../../common/warning';
import { listed } from '../../common/words';
import { editTree } from '../../git/scratch';
import { snapshotTree } from '../../git/snapshots';
import { rawChanges } from '../worktree/apply-changes';
import type { Lease } from '../worktree/lease';
import { decode } from '../worktree/scan';
import type { Worktree } from '../worktree/worktree';
import type { Difference, WorkerReply } from './messages';
import { receiveContent, unfitWork } from './transfer';
import type { Worker } from './worker';

const MOST_PATHS = 100;

export interface Arrival {
  /** What both sides now hold. */
  tree: string;
  /** Of what the task has done besides. */
  snapshots: string[];
  warnings: Warning[];
}

/** Brings what has changed in a worker since a tree into the worktree. `remotePath` is the worker's own. */
export async function takeWork(
  worker: Worker,
  worktree: Worktree,
  { since, isLast, remotePath }: { since: string; isLast: boolean; remotePath: string },
): Promise<Arrival> {
  const { location, lease } = worktree;
  const { repository } = location;
  const { work, aside, pack, messages, refusal } = await worker.call('capture', { since, isLast });
  const entries = [work, ...aside].flatMap((it) => it.entries.map(([, entry]) => entry));
  await receiveContent(worker, repository, pack, entries);
  const build = async ({ tree, entries }: Difference): Promise<string> => {
    const built =
      entries.length === 0 ? since : await editTree(repository, since, entries, 'latin1');
    if (built === tree) return tree;
    throw unfitWork('it has a file name that git does not allow on this machine');
  };
  const save = (tree: string): Promise<string> =>
    snapshotTree(repository, lease.snapshotPrefix, tree, [lease.start.commit]);

  // The worktree is only looked at if there is something to write into it.
  const [tree, here] = await Promise.all([
    build(work),
    work.entries.length > 0 ? worktree.peek() : since,
  ]);
  const [changes, byHand] = await Promise.all([
    rawChanges(location, since, tree),
    rawChanges(location, since, here),
  ]);
  const edits = new Map(byHand.map(({ path, after }) => [path, after]));
  const clashes = changes.filter(({ path, after }) => (edits.get(path) ?? after) !== after);
  const warnings =
    clashes.length > 0
      ? [
          overwritten(
            clashes.map(({ path }) => decode(path)),
            await save(here),
          ),
        ]
      : [];
  await worktree.apply(changes);

  const snapshots: string[] = [];
  for (const difference of aside) snapshots.push(await save(await build(difference)));
  if (isLast) {
    const inHere = (text: string): string => text.replaceAll(remotePath, worktree.path);
    await worktree.noteReturned(
      messages,
      refusal ? refusalOf(refusal, inHere, snapshots) : undefined,
    );
  }
  return { tree, snapshots, warnings };
}

function overwritten(paths: string[], snapshot: string): Warning {
  const message = `You edited ${listed(paths)} in the worktree while the task changed the same in its container. The task's version has replaced yours, which is in ${snapshot}.`;
  return { code: 'edit-overwritten', message, paths: paths.slice(0, MOST_PATHS) };
}

/** The worker's own remedy is for files that go with its container. */
function refusalOf(
  { code, message }: NonNullable<WorkerReply<'capture'>['refusal']>,
  inHere: (text: string) => string,
  snapshots: string[],
): Lease['refusal'] {
  const saved = snapshots.length > 0 ? ` Its other files are in ${snapshots.at(-1)}.` : '';
  const remedy = `This was in the task's container, and the worktree has only what a commit can hold.${saved} Put the worktree right, or revise the task. To run again is to go on with the worktree as it is.`;
  return { code, message: inHere(message), remedy };
}

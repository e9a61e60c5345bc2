import { join, posix } from 'node:path';
import { errorCode } from '../../common/problem';
import { listed } from '../../common/words';
import { textOf } from '../../git/files';
import type { RunsOn } from '../../workflow/runs-on';
import type { StepIO } from '../executor';
import type { Worktree } from '../worktree/worktree';
import { ABORT_MS, RemoteCopy } from './copy';
import { passedVariables, patienceMsOf } from './variables';
import type { Workers } from './workers';

const FILTERED =
  'Files that have a git filter are here as git stores them: pointers for Git LFS, and encrypted for git-crypt.';

interface CopyOrder {
  worktree: Worktree;
  runsOn: RunsOn;
  /** The work that the worktree holds. */
  tree: string;
  setup: string | null;
  /** Whether that setup has passed for the task before, in another container. */
  isSetUp: boolean;
}

/** A container may serve only the tasks of one run, with the same settings. */
export function scopeOf({ lease }: Worktree, runsOn: RunsOn): string {
  return JSON.stringify([posix.dirname(lease.snapshotPrefix), runsOn]);
}

/** Gets a worker, and gives it a copy of the worktree that is set up. */
export async function startCopy(
  workers: Workers,
  order: CopyOrder,
  io: StepIO,
): Promise<RemoteCopy> {
  const copy = await openCopy(workers, order, io);
  const { platform, name } = copy.worker;
  const { unset } = passedVariables(order.runsOn, io.callerEnvironment());
  io.terminal().print(`This runs in ${platform.describe(name)}, of ${order.runsOn.image}.`);
  if (unset.length > 0)
    io.terminal().print(`\`passEnv\` names ${listed(unset)}, which you have not set.`);
  const rules = await textOf(join(order.worktree.path, '.gitattributes'));
  if (/\sfilter=/.test(rules ?? '')) io.terminal().print(FILTERED);
  try {
    await copy.worker.closingIfStuck(io.signal, ABORT_MS, async () => {
      // Setup sees the work, which may need more than its baseline. It must not see conflict markers.
      const right = order.worktree.lease.merging;
      if (right === undefined) await copy.catchUp(order.tree, io.signal);
      await setUp(copy, order, io);
      if (right !== undefined) await copy.openMerge(right, io.signal);
      await copy.catchUp(order.tree, io.signal);
    });
    return copy;
  } catch (error) {
    workers.remove(copy.worker);
    throw error;
  }
}

async function openCopy(workers: Workers, order: CopyOrder, io: StepIO): Promise<RemoteCopy> {
  const [{ worktree, runsOn }, env, { signal }] = [order, io.callerEnvironment(), io];
  const waiting = {
    signal,
    patienceMs: patienceMsOf(env),
    note: (text: string) => io.waiting(text),
  };
  const used = await workers.takeIdle(scopeOf(worktree, runsOn), worktree.lease.start.commit);
  const copy = new RemoteCopy(used ?? (await workers.start(runsOn, env, waiting)), worktree);
  try {
    await copy.worker.closingIfStuck(signal, ABORT_MS, () => copy.open(signal));
  } catch (error) {
    workers.remove(copy.worker);
    // What resists a reset, such as a read-only folder, does not stand in a new container's way.
    if (used && !signal.aborted) return openCopy(workers, order, io);
    throw error;
  }
  io.waiting(null);
  return copy;
}

/** Work that has broken the setup since it passed must not keep away the session that mends it. */
async function setUp(
  copy: RemoteCopy,
  { worktree, setup, isSetUp }: CopyOrder,
  io: StepIO,
): Promise<void> {
  if (setup === null) return;
  const { start } = worktree.lease;
  try {
    await copy.update(setup, io);
  } catch (error) {
    if (!isSetUp || copy.synced === start.tree || errorCode(error) !== 'setup-failed') throw error;
    io.terminal().print("Setup fails on the task's work, so it runs without that.");
    await copy.become(start.tree, io.signal);
    await copy.update(setup, io);
  }
}

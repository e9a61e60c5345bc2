import type { Environment } from '../../common/environment';
import { Problem } from '../../common/problem';
import type { Worktree } from '../worktree/worktree';
import { RemoteCopy } from './copy';
import type { Arrival } from './incoming';
import type { Workers } from './workers';

/** One that has failed stays, until it is tried again. */
const attempts = new WeakMap<Worktree, Promise<Arrival | null>>();

/**
 * If a runner or a pipe has died under the worktree's task, captures what its container still holds,
 * and removes that. It throws while the container cannot be reached, so that no work is paid for twice.
 */
export async function rescueWork(
  worktree: Worktree,
  workers: Workers,
  env: Environment,
  { isRetried } = { isRetried: true },
): Promise<Arrival | null> {
  const earlier = attempts.get(worktree);
  if (earlier) {
    try {
      return await earlier;
    } catch (error) {
      if (!isRetried) throw error;
    }
  }
  const attempt = rescue(worktree, workers, env);
  attempts.set(worktree, attempt);
  const arrival = await attempt;
  attempts.delete(worktree);
  return arrival;
}

async function rescue(
  worktree: Worktree,
  workers: Workers,
  env: Environment,
): Promise<Arrival | null> {
  const { container } = worktree.lease;
  if (!container) return null;
  const { name, synced, sessionFolder } = container;
  try {
    const worker = await workers.reconnect(name, env);
    if (!worker) return await worktree.noteContainer(undefined).then(() => null);
    try {
      const copy = new RemoteCopy(worker, worktree);
      await copy.recover(synced);
      const arrival = await copy.capture({ isLast: true, sessionFolder });
      workers.remove(worker);
      return arrival;
    } catch (error) {
      await workers.detach(worker);
      throw error;
    }
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    throw new Problem(
      error.code,
      `The task's latest work is still in ${name}, and could not be brought back. ${error.message}`,
      `Run again once that is put right. To go on without that work, remove ${name} first, or redo the task.`,
    );
  }
}

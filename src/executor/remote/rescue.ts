import pLimit from 'p-limit';
import { Problem } from '../../common/problem';
import type { LeasedContainer } from '../worktree/lease';
import type { Worktree } from '../worktree/worktree';
import { PATIENCE_MS, RemoteCopy } from './copy';
import { warnOfLoss } from './findings';
import type { Workers } from './workers';

/**
 * For a worktree whose runner or pipe has died under its task. Until the container has been captured
 * or is known to be gone, nothing goes on from that worktree, saves it or gives it back.
 */
export class Rescue {
  readonly #worktree: Worktree;
  readonly #workers: Workers;
  readonly #inTurn = pLimit(1);
  #isOver = false;

  constructor(worktree: Worktree, workers: Workers) {
    this.#worktree = worktree;
    this.#workers = workers;
    worktree.fetchWork = () => this.attempt();
  }

  /** True if it has brought the work back. */
  attempt(): Promise<boolean> {
    return this.#inTurn(async () => {
      const { container } = this.#worktree.lease;
      if (this.#isOver) return false;
      const isBack =
        container !== undefined &&
        (await this.#capture(container).catch((error: unknown) => {
          if (!(error instanceof Problem)) throw error;
          throw new Problem(
            error.code,
            `The task's latest work is still in ${container.name}, and could not be brought back. ${error.message}`,
            `Try again once that is put right. To go on without that work, first delete ${this.#workers.recordOf(container.name)}.`,
          );
        }));
      this.#isOver = true;
      return isBack;
    });
  }

  async #capture(container: LeasedContainer): Promise<boolean> {
    const { name, synced, sessionFolder } = container;
    const [worktree, workers] = [this.#worktree, this.#workers];
    const worker = await workers.reconnect(name);
    if (!worker) {
      await worktree.noteReturned({ warnings: await warnOfLoss(worktree, container) });
      await worktree.noteContainer(undefined);
      return false;
    }
    const copy = new RemoteCopy(worker, worktree);
    try {
      await worker.closingIfStuck(AbortSignal.abort(), PATIENCE_MS, async () => {
        await copy.recover(synced);
        await copy.capture({ isLast: true, sessionFolder });
      });
    } catch (error) {
      await workers.detach(worker);
      throw error;
    }
    workers.remove(worker);
    return true;
  }
}

import { renewLease } from '../board/claims';
import type { BoardStore } from '../board/store';
import type { TaskId } from '../board/task';
import { explain } from '../common/problem';

/** A lease is renewed long before its end, so that a few renewals may fail. */
const RENEWALS_PER_LEASE = 6;

/** Renews the leases that this server took, for as long as it lives and they are still its own. */
export class Leases {
  readonly #owners = new Map<string, string>();
  #renewing = false;

  constructor(readonly leaseMs: number) {}

  keep(store: BoardStore, id: TaskId, owner: string): void {
    this.#owners.set(String(id), owner);
    if (this.#renewing) return;
    this.#renewing = true;
    setInterval(() => void this.#renew(store), this.leaseMs / RENEWALS_PER_LEASE).unref();
  }

  /** The name under which this server claimed the task. */
  ownerOf(id: TaskId): string | undefined {
    return this.#owners.get(String(id));
  }

  forget(id: TaskId): void {
    this.#owners.delete(String(id));
  }

  async #renew(store: BoardStore): Promise<void> {
    if (this.#owners.size === 0) return;
    try {
      await store.change((board) => {
        for (const [id, owner] of this.#owners) renewLease(board, id, owner, this.leaseMs);
      });
    } catch (error) {
      console.error(`plait: leases were not renewed. ${explain(error)}`);
    }
  }
}

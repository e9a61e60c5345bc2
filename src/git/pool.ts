import { createHash } from 'node:crypto';
import { basename, join } from 'node:path';
import pLimit from 'p-limit';
import { explain, Problem } from '../common/problem';
import { safeName } from '../common/safe-name';
import { refuseIfUserIsOn } from './checkouts';
import { hasLease } from './lease-file';
import { readLease } from './lease-record';
import type { OwnWork } from './own-work';
import { createSite, findSites, isUsable, removeSite } from './pool-sites';
import { prepare, type LeaseRequest } from './prepare';
import type { Repository } from './repository';
import type { Version } from './revisions';
import type { Site } from './site';
import { distancesTo } from './trees';
import { Worktree } from './worktree';

const MOST_IDLE = 8;

interface Slot {
  site: Site;
  worktree: Worktree;
}

/** The worktrees of one repository. Reusing one costs far less than checking out another. */
export class WorktreePool {
  readonly folder: string;
  readonly #repository: Repository;
  readonly #held = new Map<string, Slot>();
  /** A run may go on naming a worktree that was deleted, so a new one never gets its path. */
  readonly #everHeld = new Set<string>();
  /** Longest idle first. */
  #idle: Slot[] = [];
  /** Free, but not to be reset: what they hold could not be saved. `removeIdle` tries again. */
  readonly #setAside: Slot[] = [];
  /** `git worktree add` fails if it meets a worktree that is half made or half removed. */
  readonly #inTurn = pLimit(1);

  constructor(repository: Repository, dataFolder: string) {
    this.#repository = repository;
    const hash = createHash('sha256').update(repository.commonDir).digest('hex').slice(0, 8);
    const name = safeName(basename(repository.mainCheckout));
    this.folder = join(dataFolder, 'worktrees', `${name}-${hash}`);
  }

  /** Takes over from an earlier runner. Every worktree that runs do not still hold is free. */
  async open(held: Iterable<string>): Promise<void> {
    for (const path of held) this.#everHeld.add(path);
    for (const site of await findSites(this.#repository)) {
      // One that is past repair stays as it is, and keeps no other from being used.
      await this.#adopt(site, this.#everHeld.has(site.folder)).catch(() => undefined);
    }
  }

  /** A worktree holding exactly `start` plus `copy` and `keep`. Safe to call concurrently. */
  async lease(request: LeaseRequest): Promise<Worktree> {
    const { start } = request;
    if (request.branch) await refuseIfUserIsOn(this.#repository, request.branch);

    for (let slot; (slot = await this.#takeIdle(start, request.prefer));) {
      const previous = await this.#vacate(slot);
      // What resists a reset, such as a read-only folder, does not stand in a new worktree's way.
      const reused = previous && (await this.#fill(slot.site, request, previous).catch(() => null));
      if (reused) return reused;
    }
    try {
      const site = await this.#inTurn(() =>
        createSite(this.#repository, this.folder, start.commit, this.#everHeld),
      );
      return await this.#fill(site, request, null);
    } catch (error) {
      if (error instanceof Problem) throw error;
      throw new Problem(
        'worktree-failed',
        `A worktree could not be made in ${this.folder}: ${explain(error)}.`,
        'Make room there or set PLAIT_HOME to a folder you can write to, then run again.',
      );
    }
  }

  /** Null if it was deleted or broken meanwhile. */
  async held(path: string): Promise<Worktree | null> {
    const slot = this.#held.get(path);
    if (!slot) return null;
    if (await isUsable(slot.site)) {
      if (slot.worktree.needsRecovery) await slot.worktree.recover();
      return slot.worktree;
    }
    this.#held.delete(path);
    await this.#remove(slot.site);
    return null;
  }

  /** Frees a worktree and its branch. Whatever it still holds is snapshotted before reuse. */
  async release(path: string): Promise<void> {
    const slot = this.#held.get(path);
    if (!slot) return;
    this.#held.delete(path);
    try {
      if (await isUsable(slot.site)) {
        await slot.worktree.retire();
        this.#idle.push(slot);
      } else {
        await this.#remove(slot.site);
      }
    } catch (error) {
      this.#setAside.push(slot);
      throw error;
    }
    await this.#removeIdleBeyond(MOST_IDLE);
  }

  /** Returns the paths of the worktrees that were removed. */
  removeIdle(): Promise<string[]> {
    this.#idle.push(...this.#setAside.splice(0));
    return this.#removeIdleBeyond(0);
  }

  async #adopt(site: Site, isHeld: boolean): Promise<void> {
    if (!hasLease(site.gitDir) || !(await isUsable(site))) return this.#remove(site);
    const lease = await readLease(site.gitDir);
    if (!lease) return;
    const slot = { site, worktree: new Worktree(site, lease) };
    if (isHeld) this.#held.set(site.folder, slot);
    await slot.worktree.recover();
    if (isHeld) return;
    await slot.worktree.retire();
    this.#idle.push(slot);
  }

  /** Takes the preferred worktree, or else the one in which the fewest files have to change. */
  async #takeIdle(start: Version, prefer: string | undefined): Promise<Slot | undefined> {
    const candidates = this.#idle.toReversed();
    const ready =
      candidates.find(({ site }) => site.folder === prefer) ??
      candidates.find(({ worktree }) => worktree.lastTree === start.tree);
    if (!ready && candidates.length > 1) {
      const trees = candidates.map(({ worktree }) => worktree.lastTree);
      const distances = await distancesTo(this.#repository.checkout, start.tree, trees);
      const distance = ({ worktree }: Slot): number =>
        distances.get(worktree.lastTree) ?? Number.MAX_SAFE_INTEGER;
      candidates.sort((a, b) => distance(a) - distance(b));
    }
    // Other leases and releases may have come between.
    const slot = ready ?? candidates.find((it) => this.#idle.includes(it)) ?? this.#idle.at(-1);
    this.#idle = this.#idle.filter((it) => it !== slot);
    return slot;
  }

  /** Saves what a free worktree holds. Null if it is gone, or has to be left as it is. */
  async #vacate(slot: Slot): Promise<OwnWork | null> {
    try {
      if (await isUsable(slot.site)) return await slot.worktree.saveLeftovers();
      await this.#remove(slot.site);
    } catch {
      this.#setAside.push(slot);
    }
    return null;
  }

  async #fill(site: Site, request: LeaseRequest, previous: OwnWork | null): Promise<Worktree> {
    try {
      const worktree = new Worktree(site, await prepare(site, request, previous));
      this.#held.set(site.folder, { site, worktree });
      this.#everHeld.add(site.folder);
      return worktree;
    } catch (error) {
      await this.#remove(site).catch(() => undefined);
      throw error;
    }
  }

  async #removeIdleBeyond(limit: number): Promise<string[]> {
    const removed: string[] = [];
    for (const slot of this.#idle.splice(0, this.#idle.length - limit)) {
      if (!(await this.#vacate(slot))) continue;
      await this.#remove(slot.site).then(
        () => removed.push(slot.site.folder),
        // The next runner tries again.
        () => undefined,
      );
    }
    return removed;
  }

  #remove(site: Site): Promise<void> {
    return this.#inTurn(() => removeSite(site));
  }
}

import { realpath, rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import pLimit from 'p-limit';
import { explain, Problem } from '../../common/problem';
import { safeName } from '../../common/safe-name';
import { nullUnlessCancelled } from '../../git/cancel';
import { refuseIfUserIsOn } from '../../git/checkouts';
import { hasLease, type Repository } from '../../git/repository';
import { distancesTo } from '../../git/trees';
import { OpenPaths } from '../../terminal/processes/open-paths';
import { suitsWorktrees } from './data-folder';
import { readLease } from './lease';
import {
  createPooled,
  findPooled,
  hasSharedName,
  idOf,
  isUsable,
  removePooled,
  type WorktreeLocation,
} from './location';
import { whyNotFor, type WantedSetup } from './passed-setup';
import { prepare, type LeaseRequest, type Previous } from './prepare';
import { Worktree } from './worktree';

const MOST_IDLE = 8;

interface Slot {
  location: WorktreeLocation;
  worktree: Worktree;
}

/** The worktrees of one repository. Reusing one costs far less than checking out another. */
export class WorktreePool {
  readonly folder: string;
  readonly repository: Repository;
  readonly #held = new Map<string, Slot>();
  /** A run may go on naming a worktree that was deleted, so a new one never gets its path. */
  readonly #everHeld = new Set<string>();
  /** Longest idle first. */
  #idle: Slot[] = [];
  /** Each ends when a worktree that is being given back has become idle. */
  readonly #releases = new Set<Promise<void>>();
  /** Free, but not to be reset: what they hold could not be saved. `removeIdle` tries again. */
  readonly #setAside: Slot[] = [];
  /** `git worktree add` fails if it meets a worktree that is half made or half removed. */
  readonly #inTurn = pLimit(1);
  /** Choosing runs git in the idle worktrees, which another choice would take for being in use. */
  readonly #choosing = pLimit(1);
  readonly #openPaths = new OpenPaths();

  constructor(repository: Repository, dataFolder: string) {
    this.repository = repository;
    const name = safeName(basename(repository.mainCheckout));
    this.folder = join(dataFolder, 'worktrees', `${name}-${idOf(repository)}`);
  }

  get heldPaths(): string[] {
    return [...this.#held.keys()];
  }

  /** Takes over from an earlier runner. Every worktree that runs do not still hold is free. */
  async open(held: Iterable<string>): Promise<void> {
    for (const path of held) this.#everHeld.add(path);
    for (const location of await findPooled(this.repository)) {
      // One that is past repair stays as it is, and keeps no other from being used.
      await this.#adopt(location, this.#everHeld.has(location.folder)).catch(() => undefined);
    }
  }

  /** A worktree holding exactly `start` plus `copy` and `keep`. Safe to call concurrently. */
  async lease(request: LeaseRequest, setup: WantedSetup | null = null): Promise<Worktree> {
    const { start } = request;
    if (request.branch) await refuseIfUserIsOn(this.repository, request.branch);

    for (let slot; (slot = await this.#choosing(() => this.#takeIdle(request, setup)));) {
      const previous = await this.#vacate(slot);
      if (previous && (await this.#isOutdated(slot.location))) {
        await this.#remove(slot.location).catch(() => undefined);
        continue;
      }
      // What resists a reset, such as a read-only folder, does not stand in a new worktree's way.
      const reused =
        previous && (await this.#fill(slot.location, request, previous).catch(nullUnlessCancelled));
      if (reused) return reused;
    }
    try {
      const location = await this.#inTurn(() =>
        createPooled(this.repository, this.folder, start.commit, this.#everHeld),
      );
      return await this.#fill(location, request, null);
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
    if (await isUsable(slot.location)) {
      if (slot.worktree.needsRecovery) await slot.worktree.recover();
      return slot.worktree;
    }
    this.#held.delete(path);
    await this.#remove(slot.location);
    return null;
  }

  /** Unlike `held`, it neither checks nor repairs the worktree, in which a task may be at work. */
  asItIs(path: string): Worktree | undefined {
    return this.#held.get(path)?.worktree;
  }

  /** Whether this setup has passed in some worktree, and changed nothing that a reset takes back. */
  hasLasting({ key }: WantedSetup): boolean {
    return [...this.#held.values(), ...this.#idle].some(
      ({ worktree: { lease } }) =>
        lease.passedSetup?.key === key && lease.passedSetup.outside === null,
    );
  }

  /**
   * Frees a worktree and its branch, after `first` and even if that fails. Whatever it still holds
   * is snapshotted before reuse.
   */
  async release(path: string, first: Promise<void> = Promise.resolve()): Promise<void> {
    const release = first.finally(() => this.#free(path));
    this.#releases.add(release);
    await release.finally(() => this.#releases.delete(release));
    await this.#removeIdleBeyond(MOST_IDLE);
  }

  /** Returns the paths of the worktrees that were removed. */
  removeIdle(): Promise<string[]> {
    this.#idle.push(...this.#setAside.splice(0));
    return this.#removeIdleBeyond(0);
  }

  async #adopt(location: WorktreeLocation, isHeld: boolean): Promise<void> {
    if (!hasLease(location.gitDir) || !(await isUsable(location))) {
      const used = await this.#openPaths.usedAmong([location.folder], { isExact: true });
      return used.size > 0 ? undefined : this.#remove(location);
    }
    const lease = await readLease(location.gitDir);
    if (!lease) return;
    const slot = { location, worktree: new Worktree(location, lease) };
    if (isHeld) this.#held.set(location.folder, slot);
    await slot.worktree.recover();
    if (isHeld) return;
    await slot.worktree.retire();
    this.#idle.push(slot);
  }

  async #free(path: string): Promise<void> {
    const slot = this.#held.get(path);
    if (!slot) return;
    this.#held.delete(path);
    try {
      if (await isUsable(slot.location)) {
        await slot.worktree.retire();
        this.#idle.push(slot);
      } else {
        await this.#remove(slot.location);
      }
    } catch (error) {
      this.#setAside.push(slot);
      throw error;
    }
  }

  async #takeIdle(request: LeaseRequest, setup: WantedSetup | null): Promise<Slot | undefined> {
    const releases = [...this.#releases];
    const candidates = (await this.#unused({ isExact: false }))
      .filter(({ location }) => !request.avoid?.includes(location.folder))
      .toReversed();
    if (candidates.length === 0) {
      if (releases.length === 0) return undefined;
      // A task starts while the one before it gives its worktree back, which is set up already.
      await Promise.allSettled(releases);
      return this.#takeIdle(request, setup);
    }
    const slot = await this.#bestOf(candidates, request, setup);
    // It may have been removed meanwhile.
    if (!slot || !this.#idle.includes(slot)) return this.#takeIdle(request, setup);
    this.#idle = this.#idle.filter((it) => it !== slot);
    return slot;
  }

  /** The preferred one, or else one that has been set up, in which the fewest files have to change. */
  async #bestOf(
    all: Slot[],
    { start, prefer }: LeaseRequest,
    setup: WantedSetup | null,
  ): Promise<Slot | undefined> {
    const preferred = all.find(({ location }) => location.folder === prefer);
    if (preferred || all.length === 1) return preferred ?? all[0];
    const lacks = await Promise.all(
      all.map(async ({ worktree }) => setup && whyNotFor(start.tree, worktree, setup)),
    );
    const slots = lacks.includes(null) ? all.filter((_, at) => lacks[at] === null) : all;
    const ready = slots.find(({ worktree }) => worktree.lastTree === start.tree);
    if (ready || slots.length === 1) return ready ?? slots[0];

    const trees = slots.map(({ worktree }) => worktree.lastTree);
    const distances = await distancesTo(this.repository.checkout, start.tree, trees);
    const distance = ({ worktree }: Slot): number =>
      distances.get(worktree.lastTree) ?? Number.MAX_SAFE_INTEGER;
    const nearest = slots.toSorted((a, b) => distance(a) - distance(b));
    return nearest.find((it) => this.#idle.includes(it));
  }

  /**
   * The idle worktrees in which no process works or has a file open. Such a process may be a
   * person's shell, so it is left alone, or a daemon that would write into the next task's result.
   */
  async #unused(options: { isExact: boolean }): Promise<Slot[]> {
    const idle = [...this.#idle];
    const folders = idle.map(({ location }) => location.folder);
    const used = await this.#openPaths.usedAmong(folders, options);
    return idle.filter(({ location }) => !used.has(location.folder));
  }

  /** Saves what a free worktree holds. Null if it is gone, or has to be left as it is. */
  async #vacate(slot: Slot): Promise<Previous | null> {
    try {
      if (await isUsable(slot.location)) return await slot.worktree.saveLeftovers();
      await this.#remove(slot.location);
      return null;
    } catch (error) {
      this.#setAside.push(slot);
      return nullUnlessCancelled(error);
    }
  }

  async #fill(
    location: WorktreeLocation,
    request: LeaseRequest,
    previous: Previous | null,
  ): Promise<Worktree> {
    try {
      const worktree = new Worktree(location, await prepare(location, request, previous));
      this.#held.set(location.folder, { location, worktree });
      this.#everHeld.add(location.folder);
      return worktree;
    } catch (error) {
      await this.#remove(location).catch(() => undefined);
      throw error;
    }
  }

  async #removeIdleBeyond(limit: number): Promise<string[]> {
    const removed: string[] = [];
    if (this.#idle.length <= limit) return removed;
    const unused = await this.#unused({ isExact: true });
    // Those in use do not count, or enough of them would have every other one removed.
    for (const slot of unused.slice(0, Math.max(0, unused.length - limit))) {
      if (!this.#idle.includes(slot)) continue;
      this.#idle = this.#idle.filter((it) => it !== slot);
      const { location } = slot;
      if (!(await this.#vacate(slot))) continue;
      await this.#remove(location).then(
        () => removed.push(location.folder),
        // The next runner tries again.
        () => undefined,
      );
    }
    return removed;
  }

  /** Whether a new worktree would have a better path. Only the task that holds this one goes on in it. */
  async #isOutdated(location: WorktreeLocation): Promise<boolean> {
    if (hasSharedName(location)) return true;
    return !suitsWorktrees(location.folder) && (await this.#isElsewhere(location));
  }

  async #isElsewhere({ folder }: WorktreeLocation): Promise<boolean> {
    return dirname(folder) !== (await realpath(this.folder).catch(() => this.folder));
  }

  #remove(location: WorktreeLocation): Promise<void> {
    return this.#inTurn(async () => {
      await removePooled(location);
      // An earlier folder of the pool goes with its last worktree.
      if (await this.#isElsewhere(location))
        await rmdir(dirname(location.folder)).catch(() => undefined);
    });
  }
}

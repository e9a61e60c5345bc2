import { watch, type FSWatcher } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { overlay } from '../../../common/environment';
import { explain } from '../../../common/problem';
import { remove } from '../../../git/files';
import type { Repository } from '../../../git/repository';
import { holds, pushEntry, readStash, stashFolder } from '../../../git/stash';
import type { ProcessIO } from '../../executor';
import { readLease, type Lease } from '../lease';
import { findPooled, type WorktreeLocation } from '../location';
import { readRecord, recordFile, writeRecord, type Sample, type SharedRecord } from './record';
import { ownConfigFile, SettingsGuard } from './settings-guard';
import { findInResult, leftBehind, repairStash, sampleStash, stashWarnings } from './stash-repair';
import { stashUsesOf } from './stash-replay';
import { readTrace, traceFile, tracing, type TracedTask } from './trace';

interface Leased {
  location: WorktreeLocation;
  lease: Readonly<Lease>;
}

interface Running extends Leased {
  record: SharedRecord;
}

export type Guard = Pick<SharedGuard, keyof SharedGuard>;

/** For a repository that only one task has. */
export const NO_GUARD: Guard = {
  recover: () => Promise.resolve(),
  begin: (_worktree, io) => Promise.resolve(io),
  end: () => Promise.resolve(),
  inspect: () => Promise.resolve(),
  forget: () => Promise.resolve(),
  release: () => Promise.resolve(),
};

/**
 * All worktrees of a repository share its stash, hooks and config. This follows what a task's
 * processes do to them, and puts that right when they have ended.
 */
export class SharedGuard {
  readonly #repository: Repository;
  readonly #settings: SettingsGuard;
  readonly #inTurn = pLimit(1);
  /** By folder. */
  readonly #running = new Map<string, Running>();
  /** Tasks that used the stash, and Plait's repairs of it, while others were running. */
  #ended: TracedTask[] = [];
  #repairs: Sample[] = [];
  #watchers: FSWatcher[] = [];

  constructor(repository: Repository, poolFolder: string) {
    this.#repository = repository;
    this.#settings = new SettingsGuard(repository, poolFolder);
  }

  /** Puts right what the processes of an earlier runner did. */
  recover(held: string[]): Promise<void> {
    return this.#inTurn(async () => {
      await this.#settings.load();
      for (const location of await findPooled(this.#repository)) {
        const record = await readRecord(location);
        const lease = record.running && (await readLease(location.gitDir));
        if (lease) this.#running.set(location.folder, { location, lease, record });
      }
      for (const running of this.#running.values()) {
        // One that fails is tried again before its worktree is used.
        await this.#putRight(running).catch(() => undefined);
      }
      await this.#settings.dropIncludes((folder) => !held.includes(folder));
    });
  }

  /** Before processes start in a worktree. They must be started with the `ProcessIO` that it gives. */
  begin(worktree: Leased, io: ProcessIO, { isCheck }: { isCheck: boolean }): Promise<ProcessIO> {
    return this.#inTurn(async () => {
      const { location, lease } = worktree;
      const record = await this.#settledRecord(worktree);
      if (this.#running.size === 0) await this.#settings.takeAsOriginal();
      await writeFile(traceFile(location), '', { mode: 0o600 });
      const start = Date.now();
      record.running = { isCheck, samples: [] };
      const lent = leftBehind(record);
      if (lent.length > 0) await writeRecord(location, record);
      for (const entry of lent) {
        if (!holds(await readStash(this.#repository), entry)) {
          await pushEntry(this.#repository, entry);
        }
      }
      const sample = await sampleStash(this.#repository);
      if (lent.length > 0) this.#repairs.push({ ...sample, start });
      record.running.samples.push(sample);
      await writeRecord(location, record);
      if (this.#running.size === 0) this.#watch();
      this.#running.set(location.folder, { location, lease, record });
      return { ...io, environment: (cwd) => overlay(io.environment(cwd), tracing(location)) };
    });
  }

  /** After they have ended. It does not throw: what fails is tried again before a capture. */
  end({ location }: Leased, io: ProcessIO): Promise<void> {
    return this.#inTurn(async () => {
      const running = this.#running.get(location.folder);
      if (!running) return;
      if (leftBehind(running.record).length > 0) io.withdrawWarnings('stash-changed');
      await this.#putRight(running).catch((error: unknown) => {
        const message = `Plait could not undo what this task may have done to git's stash, hooks and config: ${explain(error)}`;
        io.warn({ code: 'git-settings-changed', message, paths: [] });
      });
      tell(running.record, io);
    });
  }

  /** Warns if a captured tree holds someone else's stash entry. */
  inspect(worktree: Leased, tree: string, io: ProcessIO): Promise<void> {
    return this.#inTurn(async () => {
      const { location, lease } = worktree;
      const record = await this.#settledRecord(worktree);
      if (record.taken.length > 0) {
        await findInResult(this.#repository, record, { start: lease.start.tree, result: tree });
        await writeRecord(location, record);
      }
      tell(record, io);
    });
  }

  /** For a worktree that has just been leased. */
  async forget({ location }: Leased): Promise<void> {
    await Promise.all([recordFile(location), ownConfigFile(location)].map(remove));
  }

  /** Before a worktree is freed: nothing of the user's may point into it afterwards. */
  release(folder: string): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#settings.hasChangesLeft) {
        await this.#settings.review(null, () => this.#traced(), folder);
      }
      await this.#settings.dropIncludes((user) => user === folder);
    });
  }

  async #settledRecord({ location, lease }: Leased): Promise<SharedRecord> {
    const record = this.#running.get(location.folder)?.record ?? (await readRecord(location));
    if (record.running) await this.#putRight({ location, lease, record });
    return record;
  }

  async #putRight({ location, lease, record }: Running): Promise<void> {
    this.#running.delete(location.folder);
    try {
      const task = await traced({ location, lease });
      const around = { running: () => this.#traced(), ended: this.#ended, repairs: this.#repairs };
      try {
        const repair = await repairStash(task, lease.snapshotPrefix, record, around);
        if (repair) this.#repairs.push(repair);
        if (stashUsesOf(task).length > 0) this.#ended.push(task);
      } finally {
        const notes = await this.#settings.review(task, around.running);
        record.notes = [...new Set([...record.notes, ...notes])];
      }
      record.running = null;
      await writeRecord(location, record);
      // Arguments may hold secrets.
      await remove(traceFile(location));
    } finally {
      if (this.#running.size === 0) this.#rest();
    }
  }

  #traced(): Promise<TracedTask[]> {
    return Promise.all([...this.#running.values()].map(traced));
  }

  /** Only what is seen as it happens tells the user's changes from a task's that come after them. */
  #watch(): void {
    const follow = (folder: string, names: string[], look: () => Promise<void>): void => {
      try {
        const watcher = watch(folder, { persistent: false }, (_event, name) => {
          if (name === null || names.includes(name)) look().catch(() => undefined);
        });
        this.#watchers.push(watcher.on('error', () => undefined));
      } catch {
        // The states at the start and the end have to do.
      }
    };
    follow(stashFolder(this.#repository), ['stash', 'tables.list'], () => this.#noteStash());
    follow(this.#repository.commonDir, ['config'], () =>
      this.#inTurn(async () => {
        if (this.#running.size > 0) await this.#settings.followConfig(() => this.#traced());
      }),
    );
  }

  async #noteStash(): Promise<void> {
    const sample = await sampleStash(this.#repository);
    const unsaved = [...this.#running.values()].filter(({ record }) => {
      const samples = record.running?.samples;
      if (!samples || isDeepStrictEqual(samples.at(-1)?.entries, sample.entries)) return false;
      samples.push(sample);
      return true;
    });
    await this.#inTurn(async () => {
      for (const { location, record } of unsaved) {
        if (this.#running.get(location.folder)?.record === record) {
          await writeRecord(location, record);
        }
      }
    });
  }

  #rest(): void {
    for (const watcher of this.#watchers) watcher.close();
    [this.#watchers, this.#ended, this.#repairs] = [[], [], []];
  }
}

async function traced({ location, lease }: Leased): Promise<TracedTask> {
  return { location, branch: lease.branch, commands: await readTrace(location) };
}

function tell(record: SharedRecord, io: ProcessIO): void {
  // What is said of an entry depends on whether the latest result holds it.
  if (record.taken.some(({ applied, removed }) => applied === 'yes' || removed)) {
    io.withdrawWarnings('stash-applied');
    io.withdrawWarnings('stash-changed');
  }
  for (const warning of stashWarnings(record)) io.warn(warning);
  for (const message of record.notes) io.warn({ code: 'git-settings-changed', message, paths: [] });
}

import { join } from 'node:path';
import pLimit from 'p-limit';
import { withGitGrace } from '../../git/cancel';
import { statOf } from '../../git/files';
import { revOf } from '../../git/revisions';
import type { StepIO } from '../executor';
import type { LeasedContainer } from '../worktree/lease';
import type { Worktree } from '../worktree/worktree';
import { takeWork } from './incoming';
import type { ProcessStart, RunnerHandlers, WorkerParams, WorkerReply } from './messages';
import { Outgoing } from './outgoing';
import { TerminalRelay } from './relay';
import { SessionRecords } from './session-records';
import { passedVariables } from './variables';
import type { Worker } from './worker';

/** Time for a worker to end its processes. */
export const ABORT_MS = 30_000;
/** Time for each part of a capture, after a stop. Gigabytes take minutes. */
export const PATIENCE_MS = 300_000;

type ProcessMethod = 'update' | 'run' | 'check' | 'session';

/** A worker's copy of a worktree. */
export class RemoteCopy {
  readonly worker: Worker;
  readonly outgoing: Outgoing;
  readonly records: SessionRecords;
  /** Its top folder in the container. */
  path = '';
  /** The tree of the task's work there. Null if that is not known. */
  synced: string | null = null;
  readonly #worktree: Worktree;
  readonly #inTurn = pLimit(1);
  #result: string | undefined;

  constructor(worker: Worker, worktree: Worktree) {
    this.worker = worker;
    this.outgoing = new Outgoing(worker, worktree);
    this.records = new SessionRecords(worker);
    this.#worktree = worktree;
  }

  /** Makes it as the worktree was when it was leased. */
  async open(signal: AbortSignal): Promise<void> {
    ({ path: this.path } = await this.worker.call('open', await this.outgoing.baseline(signal)));
    this.synced = this.#worktree.lease.start.tree;
  }

  /** In place of `open`, takes over the one that an earlier worker had in the container. */
  async recover(synced: string): Promise<void> {
    ({ path: this.path } = await this.worker.call('recover', {}));
    this.synced = synced;
  }

  /** Opens the worktree's merge, unless that has been aborted. It can then be begun again. */
  async openMerge(right: string, signal: AbortSignal): Promise<void> {
    await this.outgoing.revisions([right], signal);
    if (!(await statOf(join(this.#worktree.location.gitDir, 'MERGE_HEAD')))) return;
    this.synced = null;
    await this.worker.call('openMerge', { right });
  }

  /** Gives it the worktree's last result, and then the work `tree`. */
  async catchUp(tree: string, signal: AbortSignal): Promise<void> {
    const { lease, location } = this.#worktree;
    const commit = lease.results.at(-1);
    const result =
      commit !== undefined && commit !== this.#result && (await revOf(location.repository, commit));
    if (result) {
      await this.outgoing.revisions([result.commit], signal);
      await this.become(result.tree, signal);
      await this.worker.call('settle', result);
      this.#result = commit;
    }
    await this.become(tree, signal);
  }

  async become(tree: string, signal: AbortSignal): Promise<void> {
    if (tree === this.synced) return;
    await this.outgoing.tree(tree, signal);
    this.synced = null;
    await this.worker.call('become', { tree });
    this.synced = tree;
  }

  /** Gives it the worktree's `copy` and `keep`, and runs a setup. */
  async update(setup: string | null, io: StepIO): Promise<void> {
    const { copy, keep } = this.#worktree.lease;
    await this.outgoing.copies(io.signal);
    await this.runProcesses('update', { setup, copy, keep }, io);
  }

  /** From now until a last capture, the worktree says where its task's latest work is. */
  expectWork(sessionFolder: string | undefined, ifLost?: LeasedContainer['ifLost']): Promise<void> {
    return this.#worktree.noteContainer({
      name: this.worker.name,
      synced: this.#known(),
      sessionFolder,
      ifLost,
    });
  }

  /**
   * Brings back the latest session's record, if there is a `sessionFolder`, and then the files, so
   * that a session never remembers more than was kept.
   */
  capture({
    isLast,
    sessionFolder,
    withFiles = true,
  }: {
    isLast: boolean;
    sessionFolder?: string;
    withFiles?: boolean;
  }): Promise<void> {
    return this.#inTurn(async () => {
      if (sessionFolder !== undefined) await this.records.fetch(sessionFolder);
      if (!withFiles) return;
      const order = { since: this.#known(), isLast, remotePath: this.path };
      // A stop is what makes this capture the last, so it must not cut it short.
      const { tree, ifLost } = await withGitGrace(PATIENCE_MS, () =>
        takeWork(this.worker, this.#worktree, order),
      );
      this.synced = tree;
      await (isLast
        ? this.#worktree.noteContainer(undefined)
        : this.expectWork(sessionFolder, ifLost));
    });
  }

  /** Makes a call whose processes run in the step's terminal, and end when the step is aborted. */
  async runProcesses<M extends ProcessMethod>(
    method: M,
    params: Omit<WorkerParams[M], 'env' | 'taskEnv'>,
    io: StepIO,
    handlers: Partial<RunnerHandlers> = {},
  ): Promise<WorkerReply<M>> {
    const { worker } = this;
    io.signal.throwIfAborted();
    const abort = (): void => worker.tell('abort', {});
    const { passed } = passedVariables(worker.platform.settings, io.callerEnvironment());
    const start: ProcessStart = {
      env: { ...passed, ...io.ownEnvironment() },
      taskEnv: io.taskEnv(),
    };
    const relay = new TerminalRelay(worker, io.terminal(), abort);
    io.signal.addEventListener('abort', abort);
    worker.handlers = { warn: (warning) => io.warn(warning), ...relay.handlers(), ...handlers };
    try {
      return await worker.closingIfStuck(io.signal, ABORT_MS, () =>
        worker.call(method, { ...params, ...start } as WorkerParams[M]),
      );
    } catch (error) {
      io.signal.throwIfAborted();
      throw error;
    } finally {
      worker.handlers = null;
      io.signal.removeEventListener('abort', abort);
      await relay.end();
    }
  }

  #known(): string {
    if (this.synced === null) throw new Error('The copy has to catch up first.');
    return this.synced;
  }
}

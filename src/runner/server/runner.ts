import { mkdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import { VERSION } from '../../common/version';
import { Workers } from '../../executor/remote/workers';
import { WorktreeExecutor } from '../../executor/worktree/executor';
import { WorktreePool } from '../../executor/worktree/pool';
import { findRepository } from '../../git/repository';
import {
  containersFolder,
  processesFolder,
  recordsFolder,
  runnerLogFile,
} from '../../protocol/address';
import { ProcessLedger } from '../../terminal/process-ledger';
import { PortBlocks } from '../ports';
import { Runs } from '../runs';
import { log, logError, logTo } from '../log';
import { serve, type Connection, type RunnerControl } from './connection';
import { RunnerLock } from './runner-lock';

const GOODBYE_MS = 2000;

interface RunnerOptions {
  checkout: string;
  /** Holds the worktrees. */
  dataFolder: string;
  /** Holds Plait's bundles. */
  programFolder: string;
  /** The runner closes after this long with nobody connected and nothing running or scheduled. */
  idleMs: number;
  appendToLog: (line: string) => void;
}

/** Starts a runner in this process. Null if the repository already has one. */
export async function startRunner(options: RunnerOptions): Promise<Runner | null> {
  const found = await findRepository(options.checkout);
  // The linked worktree from which a runner was started may be removed while it lives.
  const repository = { ...found, checkout: found.mainCheckout };
  const { commonDir } = repository;
  mkdirSync(recordsFolder(commonDir), { recursive: true });

  // Clients can connect from the moment the lock is taken, and are served once the runs are open.
  const early: Socket[] = [];
  let accept = (socket: Socket): void => void early.push(socket.on('error', logError));
  const lock = await RunnerLock.take(commonDir, (socket) => accept(socket));
  if (!lock) return null;
  try {
    logTo(runnerLogFile(commonDir), options.appendToLog);
    log(`Plait ${VERSION} serves ${commonDir}.`);

    const runs = new Runs({
      repository,
      worktrees: new WorktreeExecutor(new WorktreePool(repository, options.dataFolder)),
      workers: new Workers({
        repository,
        recordsFolder: containersFolder(commonDir),
        programFolder: options.programFolder,
        onError: logError,
      }),
      ledger: new ProcessLedger(processesFolder(commonDir)),
      ports: new PortBlocks(commonDir),
      requireLock: () => lock.require(),
    });
    await runs.recover();

    const runner = new Runner(runs, lock, options.idleMs);
    accept = (socket) => runner.accept(socket);
    early.forEach(accept);
    return runner;
  } catch (error) {
    lock.release();
    for (const socket of early) socket.destroy();
    throw error;
  }
}

/** Serves clients until it is shut down, loses its lock, or has been idle for a while. */
export class Runner implements RunnerControl {
  /** Resolves when the tasks have stopped, the lock is released and the clients are disconnected. */
  readonly closed: Promise<void>;

  readonly #runs: Runs;
  readonly #lock: RunnerLock;
  readonly #idleMs: number;
  readonly #connections = new Map<Socket, Connection>();
  #onClosed = (): void => undefined;
  #idleTimer: NodeJS.Timeout | undefined;
  #stopping: Promise<void> | undefined;

  constructor(runs: Runs, lock: RunnerLock, idleMs: number) {
    this.#runs = runs;
    this.#lock = lock;
    this.#idleMs = idleMs;
    this.closed = new Promise((resolve) => (this.#onClosed = resolve));
    runs.watch(() => this.#restartIdleTimer());
    this.#restartIdleTimer();
    void lock.keep().then(() => this.shutDown(false));
  }

  get closing(): boolean {
    return this.#stopping !== undefined;
  }

  accept(socket: Socket): void {
    if (socket.destroyed) return;
    this.#connections.set(socket, serve(socket, this.#runs, this));
    socket.once('close', () => {
      this.#connections.delete(socket);
      this.#restartIdleTimer();
    });
  }

  /** Resolves once every task has stopped, just before the runner closes. False if it stays. */
  async shutDown(onlyIfIdle: boolean): Promise<boolean> {
    if (onlyIfIdle && this.#runs.hasWork) return false;
    await (this.#stopping ??= this.#stopRuns());
    return true;
  }

  async #stopRuns(): Promise<void> {
    log('Shutting down.');
    await this.#runs.stopAll();
    // After the answer to `shutdown` has gone out.
    setImmediate(() => void this.#close());
  }

  async #close(): Promise<void> {
    const heard = [...this.#connections.values()].map((connection) => connection.sayClosing());
    await Promise.race([Promise.allSettled(heard), delay(GOODBYE_MS)]);
    clearTimeout(this.#idleTimer);
    this.#lock.release();
    for (const socket of this.#connections.keys()) socket.destroy();
    this.#onClosed();
  }

  #restartIdleTimer(): void {
    clearTimeout(this.#idleTimer);
    if (this.closing) return;
    this.#idleTimer = setTimeout(() => {
      if (this.#connections.size === 0) void this.shutDown(true);
    }, this.#idleMs);
  }
}

import type { Socket } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { Runs } from '../live/runs';
import { log, logError } from '../log';
import { serve, type Connection, type RunnerControl } from './connection';

const GOODBYE_MS = 2000;

/** The runner's life: it serves clients, and exits when asked or when nothing has needed it for a while. */
export class Runner implements RunnerControl {
  readonly #runs: Runs;
  readonly #idleMs: number;
  readonly #exit: () => void;
  readonly #connections = new Set<Connection>();
  #idleTimer: NodeJS.Timeout | undefined;
  #stopping: Promise<void> | undefined;

  constructor(runs: Runs, idleMs: number, exit: () => void) {
    this.#runs = runs;
    this.#idleMs = idleMs;
    this.#exit = exit;
    runs.watch(() => this.#restartIdleTimer());
    this.#restartIdleTimer();
  }

  get closing(): boolean {
    return this.#stopping !== undefined;
  }

  accept(socket: Socket): void {
    if (socket.destroyed) return;
    const connection = serve(socket, this.#runs, this);
    this.#connections.add(connection);
    socket.once('close', () => {
      this.#connections.delete(connection);
      this.#restartIdleTimer();
    });
  }

  /** Resolves once every task has stopped, just before the exit. False if it stays. */
  async shutDown(onlyIfIdle: boolean): Promise<boolean> {
    if (onlyIfIdle && this.#hasWork()) return false;
    await (this.#stopping ??= this.#stopRuns());
    return true;
  }

  async #stopRuns(): Promise<void> {
    log('Shutting down.');
    const stops = this.#runs
      .all()
      .map((live) => live.apply(live.interruption('user'), { despiteDisk: true }));
    await Promise.all(stops.map((stop) => stop.catch(logError)));
    // After the answer to `shutdown` has gone out.
    setImmediate(() => void this.#sayGoodbye());
  }

  async #sayGoodbye(): Promise<void> {
    const heard = Promise.allSettled([...this.#connections].map((each) => each.sayClosing()));
    await Promise.race([heard, delay(GOODBYE_MS)]);
    this.#exit();
  }

  #hasWork(): boolean {
    return this.#runs.all().some(({ active, source }) => active || source?.holding);
  }

  #restartIdleTimer(): void {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => {
      if (this.#connections.size === 0) void this.shutDown(true);
    }, this.#idleMs);
  }
}

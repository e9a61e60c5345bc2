const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Measures a task's work against its timeout, on a clock that sleep and date changes leave alone. */
export class WorkClock {
  readonly #onExpiry: () => void;
  #spentMs = 0;
  #running: { since: number; timer: NodeJS.Timeout } | null = null;

  constructor(onExpiry: () => void) {
    this.#onExpiry = onExpiry;
  }

  run(limitMs: number): void {
    this.#running ??= {
      since: performance.now(),
      timer: setTimeout(this.#onExpiry, Math.min(limitMs - this.#spentMs, LONGEST_TIMER_MS)),
    };
  }

  pause(): void {
    if (!this.#running) return;
    clearTimeout(this.#running.timer);
    this.#spentMs += performance.now() - this.#running.since;
    this.#running = null;
  }

  reset(): void {
    this.pause();
    this.#spentMs = 0;
  }
}

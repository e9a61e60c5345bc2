const TICK_MS = 250;
/** A longer gap between ticks means that the machine slept, and the task with it. */
const LONGEST_GAP_MS = 2000;

/**
 * Measures a task's work against its timeout, whatever the date does. It counts in ticks, because
 * on macOS and Windows even the monotonic clock runs on while the machine sleeps.
 */
export class WorkClock {
  readonly #onExpiry: () => void;
  #spentMs = 0;
  #countedUntil = 0;
  #ticker: NodeJS.Timeout | null = null;

  constructor(onExpiry: () => void) {
    this.#onExpiry = onExpiry;
  }

  run(limitMs: number): void {
    if (this.#ticker) return;
    this.#countedUntil = performance.now();
    this.#ticker = setInterval(() => {
      this.#count();
      if (this.#spentMs < limitMs) return;
      this.pause();
      this.#onExpiry();
    }, TICK_MS);
  }

  pause(): void {
    if (!this.#ticker) return;
    clearInterval(this.#ticker);
    this.#ticker = null;
    this.#count();
  }

  reset(): void {
    this.pause();
    this.#spentMs = 0;
  }

  #count(): void {
    const now = performance.now();
    this.#spentMs += Math.min(now - this.#countedUntil, LONGEST_GAP_MS);
    this.#countedUntil = now;
  }
}

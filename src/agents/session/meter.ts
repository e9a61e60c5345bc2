import type { SessionProgress } from '../agent';

/** From the reply that ends a turn until the program has been ended, with room to spare. */
const CLOSING_MS = 5000;

/**
 * Holds back what a budget is told of a reply, until that reply has had its effect. To interrupt
 * before its tool has run, or before the end of its turn is signalled, would have it paid for again.
 */
export class Meter {
  #held: { progress: SessionProgress; since: number; atCall: boolean } | null = null;
  #closedAt: number | null = null;

  /**
   * `progress` has yet to be reported. Returns what may be by now, if anything. `now` is from the
   * stopwatch that ends the session, so that on an overloaded machine it cannot run ahead of that.
   */
  release(
    progress: SessionProgress,
    { hasCalled, hasClosed }: { hasCalled: boolean; hasClosed: boolean },
    now: number,
  ): SessionProgress | null {
    this.#closedAt = hasClosed ? (this.#closedAt ?? now) : null;
    if (hasCalled && !hasClosed) {
      const earlier = this.#held;
      this.#held = { progress, since: now, atCall: true };
      return earlier?.atCall ? earlier.progress : null;
    }
    const held = (this.#held ??= { progress, since: now, atCall: false });
    if (now - (this.#closedAt ?? held.since) < CLOSING_MS) return null;
    this.#held = null;
    return held.progress;
  }
}

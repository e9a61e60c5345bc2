import { availableParallelism, loadavg } from 'node:os';
import { stripVTControlCharacters } from 'node:util';

const MAX_SLOWDOWN = 4;
/** A longer gap between readings means that the machine slept, and the program with it. */
const MAX_STEP_MS = 500;

/** Measures how long a program has been still. It runs slow while the machine is overloaded. */
export class Stopwatch {
  #readAt = performance.now();
  #drawn = false;
  #heldMs = 0;
  #silentMs = 0;
  #quietMs = 0;

  restart(): void {
    this.#readAt = performance.now();
    this.#heldMs = this.#silentMs = this.#quietMs = 0;
  }

  noteOutput(data: string): void {
    this.#silentMs = 0;
    // Before it draws, a program questions the terminal in sequences that hold no words.
    this.#drawn ||= /\p{L}{4}/u.test(stripVTControlCharacters(data));
  }

  read(): { heldMs: number; quietMs: number } {
    const now = performance.now();
    const load = (loadavg()[0] ?? 0) / availableParallelism();
    const slowdown = Math.min(Math.max(load, 1), MAX_SLOWDOWN);
    const step = Math.min(now - this.#readAt, MAX_STEP_MS) / slowdown;
    this.#readAt = now;
    this.#heldMs += step;
    if (this.#drawn) this.#silentMs += step;
    this.#quietMs = Math.max(this.#quietMs, this.#silentMs);
    return { heldMs: this.#heldMs, quietMs: this.#quietMs };
  }
}

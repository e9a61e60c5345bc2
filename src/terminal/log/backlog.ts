import { cutMiddle, type Cap } from './cap';

/**
 * Text that waits for a disk or a reader, and loses its middle past a cap. It stays in one buffer:
 * spent buffers are freed so late that in a flood they would be most of the runner's memory.
 */
export class Backlog {
  readonly #cap: Cap;
  #buffer = Buffer.alloc(0);
  #bytes = 0;

  constructor(cap: Cap) {
    this.#cap = cap;
  }

  get bytes(): number {
    return this.#bytes;
  }

  add(text: string): void {
    const needed = this.#bytes + Buffer.byteLength(text);
    if (needed > this.#buffer.length) this.#grow(needed);
    this.#bytes += this.#buffer.write(text, this.#bytes);
    this.#bytes = cutMiddle(this.#buffer.subarray(0, this.#bytes), this.#cap).length;
  }

  /** Returns to the front what was taken but could not be delivered. */
  putBack(text: string): void {
    this.add(text + this.take());
  }

  peek(): string {
    return this.#buffer.toString('utf8', 0, this.#bytes);
  }

  take(): string {
    const all = this.peek();
    this.#bytes = 0;
    return all;
  }

  #grow(needed: number): void {
    const larger = Buffer.allocUnsafe(needed * 2);
    this.#buffer.copy(larger, 0, 0, this.#bytes);
    this.#buffer = larger;
  }
}

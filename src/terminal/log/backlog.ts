/** In bytes. The limit is well above what is kept, so that a flood causes a cut only now and then. */
interface SizeCap {
  limit: number;
  keptStart: number;
  keptEnd: number;
}

const KIB = 1024;
export const LOG_CAP: SizeCap = { limit: 4096 * KIB, keptStart: 512 * KIB, keptEnd: 1536 * KIB };
/** For the output of one process, which every live terminal holds in memory. */
export const OUTPUT_CAP: SizeCap = { limit: 1024 * KIB, keptStart: 512 * KIB, keptEnd: 256 * KIB };

const GAP = Buffer.from('\n[… Plait left out the middle of this output …]\n\n');
/** A cut moves this far at most to fall between two lines. */
const LINE_SEARCH = 4096;

/** UTF-8 text under the cap. Past the limit its start and its end are left, in its own memory. */
export function cutMiddle(text: Buffer, { limit, keptStart, keptEnd }: SizeCap): Buffer {
  if (text.length <= limit) return text;
  const earlierGap = text.subarray(0, keptStart + LINE_SEARCH + GAP.length).indexOf(GAP);
  let length = earlierGap === -1 ? boundary(text, keptStart) : earlierGap;
  length += GAP.copy(text, length);
  length += text.copy(text, length, boundary(text, text.length - keptEnd));
  return text.subarray(0, length);
}

function boundary(text: Buffer, from: number): number {
  const ahead = text.subarray(from, from + LINE_SEARCH);
  const lineEnd = ahead.indexOf('\n');
  if (lineEnd !== -1) return from + lineEnd + 1;
  return from + ahead.findIndex((byte) => (byte & 0xc0) !== 0x80);
}

/**
 * Text that waits for a disk or a reader, and loses its middle past a cap. It stays in one buffer:
 * spent buffers are freed so late that in a flood they would be most of the runner's memory.
 */
export class Backlog {
  readonly #cap: SizeCap;
  #buffer = Buffer.alloc(0);
  #bytes = 0;

  constructor(cap: SizeCap) {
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

const KEPT_START = 512 * 1024;
const KEPT_END = 1536 * 1024;
/** Well above what is kept, so that a flood causes a cut only now and then. */
export const MAX_LOG_BYTES = 4 * 1024 * 1024;

const GAP = Buffer.from('\n[… Plait left out the middle of this output …]\n\n');
/** A cut moves this far at most to fall between two lines. */
const LINE_SEARCH = 4096;

/** The start and the end of UTF-8 text that is past the limit, with a note between them. */
export function cutMiddle(text: Buffer): Buffer {
  const earlierGap = text.subarray(0, KEPT_START + LINE_SEARCH + GAP.length).indexOf(GAP);
  const start = text.subarray(0, earlierGap === -1 ? boundary(text, KEPT_START) : earlierGap);
  return Buffer.concat([start, GAP, text.subarray(boundary(text, text.length - KEPT_END))]);
}

function boundary(text: Buffer, from: number): number {
  const ahead = text.subarray(from, from + LINE_SEARCH);
  const lineEnd = ahead.indexOf('\n');
  if (lineEnd !== -1) return from + lineEnd + 1;
  return from + ahead.findIndex((byte) => (byte & 0xc0) !== 0x80);
}

/** Text that waits for a slow disk or reader, under the same cap as a log. */
export class Backlog {
  #pieces: Buffer[] = [];
  #bytes = 0;

  get bytes(): number {
    return this.#bytes;
  }

  add(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#bytes += piece.length;
    if (this.#bytes > MAX_LOG_BYTES) this.add(cutMiddle(this.take()));
  }

  /** Returns to the front what was taken but could not be delivered. */
  putBack(piece: Buffer): void {
    this.add(Buffer.concat([piece, this.take()]));
  }

  peek(): Buffer {
    return Buffer.concat(this.#pieces);
  }

  take(): Buffer {
    const all = this.peek();
    this.#pieces = [];
    this.#bytes = 0;
    return all;
  }
}

/** In bytes. The limit is well above what is kept, so that a flood causes a cut only now and then. */
export interface Cap {
  limit: number;
  keptStart: number;
  keptEnd: number;
}

const KIB = 1024;
export const LOG_CAP: Cap = { limit: 4096 * KIB, keptStart: 512 * KIB, keptEnd: 1536 * KIB };
/** For the output of one process, which every live terminal holds in memory. */
export const OUTPUT_CAP: Cap = { limit: 1024 * KIB, keptStart: 512 * KIB, keptEnd: 256 * KIB };

const GAP = Buffer.from('\n[… Plait left out the middle of this output …]\n\n');
/** A cut moves this far at most to fall between two lines. */
const LINE_SEARCH = 4096;

/** UTF-8 text under the cap. Past the limit its start and its end are left, in its own memory. */
export function cutMiddle(text: Buffer, { limit, keptStart, keptEnd }: Cap): Buffer {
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

import type { TextSpan } from '../syntax/tree';

/** Replaces a span of a text. */
export interface Splice extends TextSpan {
  text: string;
}

/** In order and apart. Several parts of an edit may ask for the same change; it is made once. */
export function inOrder(splices: readonly Splice[]): Splice[] {
  const ordered: Splice[] = [];
  for (const { start, end, text } of splices.toSorted(
    (a, b) => a.start - b.start || a.end - b.end,
  )) {
    const last = ordered.at(-1);
    if (last?.start === start && last.end === end && last.text === text) continue;
    const from = Math.max(start, last?.end ?? 0);
    ordered.push({ start: from, end: Math.max(from, end), text });
  }
  return ordered;
}

/** The splices are in order and apart. */
export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = '';
  let at = 0;
  for (const splice of splices) {
    result += text.slice(at, splice.start) + splice.text;
    at = splice.end;
  }
  return result + text.slice(at);
}

/** A stretch of a changed text that is still the original's, where it began at `origin`. */
export interface Kept extends TextSpan {
  origin: number;
}

/** What is left of the kept stretches after the splices, and where. */
export function keptAfter(kept: readonly Kept[], splices: readonly Splice[]): Kept[] {
  const left: Kept[] = [];
  let next = 0;
  let shift = 0;
  for (const { start, end, origin } of kept) {
    for (let at = start; at < end;) {
      const splice = splices[next];
      const until = Math.min(splice?.start ?? end, end);
      if (until > at)
        left.push({ start: at + shift, end: until + shift, origin: origin + at - start });
      if (!splice || splice.start >= end) break;
      at = Math.max(at, splice.end);
      // One that reaches into the next stretch is needed there too.
      if (splice.end > end) break;
      shift += splice.text.length - (splice.end - splice.start);
      next++;
    }
  }
  return left;
}

/** The splices that turn `original` into `changed`, each cut down to what differs. */
export function splicesBetween(original: string, changed: string, kept: readonly Kept[]): Splice[] {
  const splices: Splice[] = [];
  let [from, at] = [0, 0];
  const last = { start: changed.length, end: changed.length, origin: original.length };
  for (const { start, end, origin } of [...kept, last]) {
    const text = changed.slice(at, start);
    if (original.slice(from, origin) !== text) {
      splices.push(narrowed(original, { start: from, end: origin, text }));
    }
    [from, at] = [origin + end - start, end];
  }
  return splices;
}

function narrowed(original: string, { start, end, text }: Splice): Splice {
  const [before, after] = [charactersOf(original.slice(start, end)), charactersOf(text)];
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return {
    start: start + before.slice(0, head).join('').length,
    end: end - before.slice(before.length - tail).join('').length,
    text: after.slice(head, after.length - tail).join(''),
  };
}

/** An editor has no position inside a CRLF or a surrogate pair. */
function charactersOf(text: string): string[] {
  return text.match(/\r\n|[^]/gu) ?? [];
}

import { printable, shorten, singleSpaced } from './words';

// Whatever an agent or a workflow wrote stays text on GitHub.

/** Invisible, and ends what GitHub would take for a mention or a reference. */
const WORD_JOINER = '\u2060';

/** These close an issue also from within code, once a squash has made them a commit message. */
const CLOSING_WORD =
  /\b(?:clos(?:e|es|ed)|fix(?:es|ed)?|resolve[sd]?)(?=:?\s+(?:\S*#\d|gh-\d|http))/gi;

export function inert(text: string): string {
  return printable(text).replace(CLOSING_WORD, `$&${WORD_JOINER}`);
}

export function plain(text: string): string {
  return shorten(singleSpaced(inert(text)), 200)
    .replace(/[\\`*_[\]<>&|~$#]/g, '\\$&')
    .replace(/[@#]|:(?=\/\/)|\bgh-/gi, `$&${WORD_JOINER}`);
}

export function code(text: string): string {
  const line = shorten(singleSpaced(inert(text)), 500);
  const ticks = backticksAround(line, 1);
  return line.includes('`') ? `${ticks} ${line} ${ticks}` : `${ticks}${line}${ticks}`;
}

/** It is indented, so that none of its lines can pass for a mark of Plait's own. */
export function block(text: string, length: number): string {
  const shown = shorten(inert(text).trim(), length);
  const fence = backticksAround(shown, 3);
  return `${fence}text\n${shown}\n${fence}`.replace(/^/gm, ' ');
}

function backticksAround(text: string, least: number): string {
  const runs = text.match(/`+/g) ?? [];
  return '`'.repeat(Math.max(least, ...runs.map(({ length }) => length + 1)));
}

/* eslint-disable no-control-regex -- Control characters are the subject here. */

export const ESC = '\x1b';
export const CSI = '\x1b[';

const UNFINISHED =
  /\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x18\x1a\x1b\x9c]*\x1b?|[PX^_][^\x18\x1a\x1b\x9c]*\x1b?|[ -/]*)$/;
const MAX_SEQUENCE = 256 * 1024;
/** The start of a string that every terminal ignores. */
const IGNORED_STRING = '\x1b]x';

/** Passes output on in whole escape sequences, so that a viewer can join between any two pieces. */
export class WholeSequences {
  #held = '';

  next(data: string): string {
    const text = this.#held + data;
    // A sequence holds at most two ESCs: its own and that of its terminator.
    const from = Math.max(0, text.lastIndexOf(ESC, text.lastIndexOf(ESC) - 1));
    const unfinished = UNFINISHED.exec(text.slice(from))?.[0] ?? '';
    const isTooLong = unfinished.length > MAX_SEQUENCE && !unfinished.endsWith(ESC);
    this.#held = isTooLong ? IGNORED_STRING : unfinished;
    return text.slice(0, text.length - unfinished.length);
  }
}

const QUERY = new RegExp(
  [
    /\[[>=]?\d*c|Z|\[>\d*q/, // identity and version
    /\[\??[\d;]*(?:n|\$p)/, // status, cursor position and modes
    /\[\?[\d;]*[umS]/, // keyboard and graphics settings
    /\[(?:1[1345689]|2[01])(?:;\d*)*t/, // the window
    /\]\d+;(?:[^\x07\x1b]*;)?\?(?:\x07|\x1b\\)/, // colours and the clipboard
    /(?:P[$+]q|_G)[^\x1b]*\x1b\\/, // settings, capabilities and images
  ]
    .map(({ source }) => `\x1b(?:${source})`)
    .join('|'),
  'g',
);

/** A viewer that never sees a query cannot answer it, and no key is mistaken for an answer. */
export function withoutQueries(output: string): string {
  return output.replace(QUERY, '');
}

export const FOCUS_IN = `${CSI}I`;
export const FOCUS_OUT = `${CSI}O`;
export const FOCUS_REPORT = /\x1b\[[IO]/g;
export const MOUSE_REPORT = /\x1b\[(?:<[\d;]+[Mm]|M[^]{3})/g;
/** A button or the wheel, as against a pointer that passes by. */
export const CLICK_REPORT = /\x1b\[<(?:[0-2]|6[45]);\d+;\d+M/;
/** All but the cursor's position, which looks just like a function key. */
const OTHER_REPORT =
  /\x1b(?:\[(?:[?>][\d;]*[cuRS]|\??[\d;:]+(?:[nt]|\$y))|[\]P_][^\x07\x1b]*(?:\x07|\x1b\\))/g;

/** Input without what a terminal sends by itself: focus, the mouse, and replies to queries. */
export function typedPart(input: string): string {
  return input.replace(MOUSE_REPORT, '').replace(FOCUS_REPORT, '').replace(OTHER_REPORT, '');
}

const OSC = /\x1b\](\d+)(?:;([^\x07\x1b]*))?(?:\x07|\x1b\\)/g;

export function oscCommands(output: string): { code: number; payload: string }[] {
  return Array.from(output.matchAll(OSC), ([, code, payload = '']) => ({
    code: Number(code),
    payload,
  }));
}

/** Text as terminal lines, with every control character but line breaks and tabs spelled out. */
export function asLines(text: string): string {
  const spell = (control: string): string =>
    `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return text
    .replace(/\r?\n$/, '')
    .split(/\r?\n/)
    .map((line) => `${line.replace(/[\x00-\x08\x0a-\x1f\x7f-\x9f]/g, spell)}\r\n`)
    .join('');
}

/* eslint-disable no-control-regex -- Control characters are the subject here. */
import { CSI, ESC } from './screen/sequences';

export const PASTE_START = `${CSI}200~`;
export const PASTE_END = `${CSI}201~`;

const KEY = /\x1b(?:\[[0-?]*[ -/]*[@-~]|O[@-~]|[^\x1b])?|\p{Cc}|\P{Cc}+/gu;
const KITTY_KEY = /^\x1b\[(?<code>\d+)[\d:]*(?:;(?<modifiers>\d*)(?::(?<event>\d))?[\d:;]*)?u$/;
const XTERM_KEY = /^\x1b\[27;(?<modifiers>\d+);(?<code>\d+)~$/;
const [SHIFT, ALT, CTRL, LOCKS] = [1, 2, 4, 64 + 128];
const RELEASE = '3';
/** From here on, the kitty protocol numbers keys that have no character. */
const FIRST_FUNCTION_KEY = 0xe000;

/** Splits typed input into keys and runs of text, as a terminal with no keyboard protocol sends them. */
export function keysIn(typed: string): string[] {
  return (typed.match(KEY) ?? []).map(plainKey);
}

function plainKey(key: string): string {
  const fields = (KITTY_KEY.exec(key) ?? XTERM_KEY.exec(key))?.groups;
  if (!fields) return key;
  const code = Number(fields.code);
  const held = (Number(fields.modifiers || 1) - 1) & ~LOCKS;
  if (fields.event === RELEASE || code >= FIRST_FUNCTION_KEY || held > SHIFT + ALT + CTRL) {
    return key;
  }
  const character = String.fromCharCode(held & CTRL ? code & 0x1f : code);
  // Where a terminal cannot send Shift+Enter, it is set up to send Alt+Enter.
  return held & ALT || (held & SHIFT && character === '\r') ? ESC + character : character;
}

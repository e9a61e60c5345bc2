/** Finds the text that a syntax error is about, where all that it lacks is quotes. */
import { TASK_FIELDS } from '../fields';
import { COMMAND_KEYS, PROSE_KEYS } from '../misreadings';
import { isShellTest } from '../shell-script';
import { spelledAs } from '../spelling';
import { indentAt, lineEnd, lineStart, nextLine } from '../syntax/lines';
import type { TextSpan } from '../syntax/tree';

const KEY = /^([ \t]*(?:- +)?)([\w-]+):[ \t]+/;
const ITEM = /^([ \t]*)- +/;

interface UnquotedText {
  whole: TextSpan;
  /** Set if its end may be meant as a comment. */
  beforeComment?: TextSpan;
}

export function unquotedTextAt(text: string, offset: number): UnquotedText | null {
  const begin = lineStart(text, offset);
  const line = text.slice(begin, lineEnd(text, offset)).trimEnd();
  const [lead, pad = '', key] = KEY.exec(line) ?? ITEM.exec(line) ?? [];
  if (lead === undefined) return null;
  const value = line.slice(lead.length);
  const uncommented = value.replace(/[ \t]#(?! \d)( .*)?$/, '').trimEnd();
  if (!takesText(key ?? listKeyAbove(text, begin)) || !needsQuotes(uncommented)) return null;

  const start = begin + lead.length;
  const whole = { start, end: pastContinuation(text, begin + line.length, pad.length) };
  const beforeComment = { start, end: start + uncommented.length };
  return uncommented === value ? { whole } : { whole, beforeComment };
}

function takesText(key: string): boolean {
  return !!spelledAs(TASK_FIELDS.find(key)?.key ?? key, [...PROSE_KEYS, ...COMMAND_KEYS]);
}

function listKeyAbove(text: string, begin: number): string {
  for (let at = begin; at > 0;) {
    at = lineStart(text, at - 1);
    const line = text.slice(at, lineEnd(text, at));
    const key = /^[ \t]*(?:- +)?([\w-]+):/.exec(line)?.[1];
    if (key !== undefined) return key;
  }
  return '';
}

/** Quotes are not the remedy for an unclosed quote or bracket, a block, an anchor or an alias. */
function needsQuotes(value: string): boolean {
  const closer = { '"': '"', "'": "'", '[': ']', '{': '}' }[value.charAt(0)];
  if (closer === undefined) return /^([@`%!]|\*(?![\w-]+$))|^[^|>&*].*:( |$)/.test(value);
  const close = value.indexOf(closer, 1);
  return isShellTest(value) || (close > 0 && close < value.length - 1);
}

/** A text goes on over the lines that are indented beyond its key, unless they look like fields. */
function pastContinuation(text: string, lineEndsAt: number, column: number): number {
  let end = lineEndsAt;
  for (let at = nextLine(text, end); at < text.length; at = nextLine(text, at)) {
    const line = text.slice(at, lineEnd(text, at)).trimEnd();
    if (line === '') continue;
    if (indentAt(text, at).length <= column || /^\s*(#|[\w-]+:( |$))/.test(line)) break;
    end = at + line.length;
  }
  return end;
}

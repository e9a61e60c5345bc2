import { shorten } from '../common/words';

/** What is left of a key or a fixed word once letter case and separators are set aside. */
export function fold(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, '');
}

/** The one of `words` that `typed` spells. */
export function spelledAs<T extends string>(typed: string, words: readonly T[]): T | undefined {
  const folded = fold(typed);
  return words.find((word) => fold(word) === folded);
}

export function readBoolean(typed: string): boolean | undefined {
  if (spelledAs(typed, ['true', 'yes', 'on'])) return true;
  if (spelledAs(typed, ['false', 'no', 'off'])) return false;
  return undefined;
}

const LONGEST_QUOTE = 120;

/** Text from the file as part of a message: on one line, and without control characters. */
export function quote(text: string): string {
  return `"${oneLine(shorten(text, LONGEST_QUOTE))}"`;
}

export function oneLine(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029]+/gu, ' ');
}

/** `a, b or c` */
export function alternatives(words: readonly string[]): string {
  return [words.slice(0, -1).join(', '), ...words.slice(-1)].filter(Boolean).join(' or ');
}

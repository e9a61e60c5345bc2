import { styleText } from 'node:util';
import { forSh } from '../../common/shell-quoting';
import { singleSpaced } from '../../common/words';

type Style = Parameters<typeof styleText>[0];

/** Text from files and agents must not steer the terminal. Line breaks and tabs stay. */
export function printable(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(/[^\P{Cc}\n\t]/gu, '\uFFFD');
}

export function oneLine(text: string): string {
  return singleSpaced(printable(text));
}

export function paint(style: Style, text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** An argument as it has to be typed in a shell. */
export function shellWord(word: string): string {
  const text = oneLine(word);
  if (/^[\p{L}\p{N}_@./-]+$/u.test(text)) return text;
  return process.platform === 'win32' ? `"${text}"` : forSh(text);
}

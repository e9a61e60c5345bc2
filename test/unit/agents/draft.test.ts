import { expect, test } from 'vitest';
import { Draft, TYPING_PAUSE_MS } from '../../../src/agents/session/draft';
import { typedPart } from '../../../src/terminal/screen/sequences';

/** At once, and after a pause. */
function typing(...inputs: string[]) {
  const draft = new Draft();
  for (const input of inputs) draft.add(typedPart(input), 0);
  return [draft.read(0), draft.read(TYPING_PAUSE_MS)];
}

test.each([
  ['text', ['w', 'ait']],
  ['text after a message', ['one\r', 'two']],
  ['text that is partly erased', ['one two\x17\x7f\x7f']],
  ['a paste with line breaks, in parts', ['\x1b[200~one\r', 'two\r\x1b[201~']],
  ['a continued line', ['one\\\r']],
  ['a completed file name', ['see @rea\r']],
  ['Alt+Enter', ['one\x1b\r']],
  ['Shift+Enter in the kitty protocol', ['one\x1b[13;2u']],
  ['Shift+Enter as xterm sends it', ['one\x1b[27;2;13~']],
  ['letters in the kitty protocol', ['\x1b[104u\x1b[105;1:1u']],
  ['a line above an erased one', ['one\ntwo\x15']],
])('%s is unsent', (_, inputs) => {
  expect(typing(...inputs)).toEqual(['unsent', 'unsent']);
});

test.each([
  ['a sent message', ['hello', '\r']],
  ['a sent paste', ['\x1b[200~one\rtwo\x1b[201~', '\r']],
  ['Enter in the kitty protocol, with Num Lock', ['hello\x1b[13;129u']],
  ['Enter and spaces', ['\r\r  ']],
  ['arrows, Tab and shortcuts', ['\x1b[A\x1bOB\x1b[5~\t\x1b[Z\x0f\x1bb\x1b[111;5u\x1b[99;9u']],
  ['keys being released', ['\x1b[104;1:3u\x1b[105;1:3u\x1b[57441;2u']],
  ['focus and the mouse', ['\x1b[I\x1b[O\x1b[<0;3;4M\x1b[<0;3;4m\x1b[Mabc']],
  ['replies', ['\x1b[?1;2c\x1b[9;9R\x1b[?2004;2$y\x1b[?0u\x1b[8;24;80t']],
  ['replies with text', ['\x1b]11;rgb:00/00/00\x07\x1b]10;rgb:ff/ff/ff\x1b\\\x1bP>|xterm\x1b\\']],
])('%s: nothing is unsent', (_, inputs) => {
  expect(typing(...inputs)).toEqual([null, null]);
});

test.each(['\x7f\x7f\x7f', '\x15', '\x17', '\x03', '\x1b[99;5u'])('%j erases', (keys) => {
  expect(typing('a🙂b', keys)).toEqual(['erased', null]);
});

test('a lone key counts only until a pause or a dialog, and two far apart do not add up', () => {
  expect(typing('q')).toEqual(['unsent', null]);
  const draft = new Draft();
  draft.add('q', 0);
  draft.add('1', TYPING_PAUSE_MS);
  draft.noteDialog();
  expect(draft.read(TYPING_PAUSE_MS)).toBeNull();
});

test('keys in a dialog neither add text nor send it, but can erase it', () => {
  const draft = new Draft();
  draft.add('one', 0);
  draft.addInDialog('yes\r');
  expect(draft.read(TYPING_PAUSE_MS)).toBe('unsent');
  draft.addInDialog('\x7f\x7f\x7f');
  expect(draft.read(TYPING_PAUSE_MS)).toBeNull();
});

import { expect, test } from 'vitest';
import { readClosing, readVerdict, STATUS_NOTE } from '../../../src/agents/session/closing-line';

const FENCE = '```';
const LONG = 'Then I looked at the other files, and changed some of them. '.repeat(5);

/** Ways to write a line as a whole. */
const WRAPPED = [
  '%',
  '**%**',
  '*%*',
  '_%_',
  '`%`',
  '**`%`**',
  '"%"',
  '“%”',
  '[%]',
  '> %',
  '- %',
  '* **%**',
  '1. %',
  '## %',
  '✅ %',
  'Status: %',
  '---\n%',
  `${FENCE}\n%\n${FENCE}`,
  `${FENCE}text\n%\n${FENCE}`,
  `${FENCE}%${FENCE}`,
  '%  \r\n\r\n',
  'That is all. %',
  'That is all — **%**',
];

test.each(WRAPPED)('both lines are read in the form %j', (form) => {
  const message = (line: string) => `I worked on it.\r\n\r\n${form.replace('%', line)}`;
  expect(readClosing(message('PLAIT: done'))).toEqual({ kind: 'done' });
  expect(readClosing(message('PLAIT: blocked: no API_KEY'))).toEqual({
    kind: 'stated',
    why: 'no API_KEY',
  });
});

test.each([
  '**PLAIT:** done',
  '**PLAIT**: `done`',
  'plait: Done.',
  'PLAIT:DONE',
  'PLAIT：done',
  'PLAIT - done',
  'PLAIT: done ✅',
  'PLAIT: done!',
  '<b>PLAIT: done</b>',
  'All tests pass. PLAIT: done',
  'All tests pass ✅ PLAIT: done',
  'PLAIT: done — all 12 tests pass',
  'PLAIT: done (nothing to change)',
  'PLAIT: done\n\nShall I add more tests?',
  'Shall I add more tests?\n\nPLAIT: done',
  'In short:\n\nPLAIT: done',
  'PLAIT: blocked: no key\n\nThen I found it.\n\nPLAIT: done',
  `${STATUS_NOTE}\n\nPLAIT: done`,
])('%j is done', (message) => {
  expect(readClosing(message)).toEqual({ kind: 'done' });
});

test.each([
  ['**PLAIT:** blocked: no key', 'no key'],
  ['**PLAIT: blocked:** no key', 'no key'],
  ['**PLAIT: blocked**: no key', 'no key'],
  ['`PLAIT: blocked`: `npm ci` fails', '`npm ci` fails'],
  ['`PLAIT: blocked: run `npm ci` first`', 'run `npm ci` first'],
  ['PLAIT: blocked: I cannot run `npm ci`', 'I cannot run `npm ci`'],
  ['Plait: BLOCKED - no key.', 'no key.'],
  ['PLAIT: blocked—no key', 'no key'],
  ['PLAIT: blocked by a missing key', 'by a missing key'],
  ['PLAIT: blocked (no key)', '(no key)'],
  ['PLAIT: blocked: --force is refused', '--force is refused'],
  ['PLAIT：blocked：鍵がない', '鍵がない'],
  ['PLAIT: not done: no key', 'no key'],
  ['PLAIT: blocked: which key?', 'which key?'],
  ['PLAIT: blocked:\n- no key\n- no network', '- no key - no network'],
  ['> PLAIT: blocked: no key\n> and no network', 'no key and no network'],
  ['**PLAIT: blocked: no key\nand no network**', 'no key and no network'],
  ['Where I am:\nPLAIT: blocked: no key.\n\nPlease add one.', 'no key. Please add one.'],
  [`PLAIT: blocked: no key.\n\n${LONG}`, `no key. ${LONG.trim()}`],
  ['I cannot go on, so PLAIT: blocked: no key', 'no key'],
  ['PLAIT: done\n\nNo, wait.\n\nPLAIT: blocked: no key', 'no key'],
  ['PLAIT: blocked: I cannot say PLAIT: done yet', 'I cannot say PLAIT: done yet'],
  ['PLAIT: blocked: no key.\nWith one, it is `PLAIT: done`.', expect.stringMatching(/^no key/)],
  ['PLAIT: blocked', expect.stringContaining('not why')],
  ['**PLAIT: blocked:** 🚧', expect.stringContaining('not why')],
  ['PLAIT: blocked: <why>', expect.stringContaining('not why')],
])('%j is blocked', (message, why) => {
  expect(readClosing(message)).toEqual({ kind: 'stated', why });
});

test.each([
  '',
  'Done.',
  STATUS_NOTE,
  'I will end with `PLAIT: done` once the tests pass.',
  'I cannot say PLAIT: done',
  'When the build ends I will write: PLAIT: done',
  '`PLAIT: done` is what I will write later.',
  'PLAIT: done, except for the tests',
  'PLAIT: done_later',
  `PLAIT: done\n\n${LONG}`,
  `Later I will write:\n${FENCE}\nPLAIT: done\n${FENCE}\nThe build is running.`,
  'I must end with one of these.\n- PLAIT: done\n- PLAIT: blocked: <why>',
  'There was no need for `PLAIT: blocked`.',
  '`PLAIT: blocked` is for when I am stuck.',
  'It reads `PLAIT: blocked: no key` and stops.',
  `The log had:\n${FENCE}\n12:00\nPLAIT: blocked: no key\n${FENCE}\nI added the key.`,
  'The log had:\n\n> PLAIT: blocked: no key\n\nI added the key.',
  'Plait blocked the merge, so I fixed it.',
  'I set PLAIT_BLOCKED to 1.',
  'Was it the cache? Yes, and I cleared it.',
  'I added `empty?`',
  'The heading is "Why?".',
  `${FENCE}\nSELECT * FROM t WHERE id = ?\n${FENCE}`,
])('%j says neither', (message) => {
  expect(readClosing(message)).toBeNull();
});

test.each([
  'Which one?',
  '**Which one?**',
  '(Or "the other?")',
  'Which one? 🤔',
  'Which one?!',
  'Shall I use `red`?',
  'Lequel ?',
  '「どちらですか？」',
  'أيهما؟',
  'Shall I say PLAIT: done?',
])('%j is a question', (why) => {
  expect(readClosing(`I wrote half.\r\n\r\n${why}\r\n`)).toEqual({ kind: 'question', why });
});

test('a long why is cut, and a long question keeps its end', () => {
  expect(readClosing(`PLAIT: blocked: ${LONG.repeat(9)}`)).toMatchObject({
    why: expect.stringMatching(/^Then.{995}…$/),
  });
  expect(readClosing(`${LONG.repeat(900)}Which?`)).toMatchObject({
    why: expect.stringMatching(/^….{900,994}Which\?$/),
  });
});

test.each([
  ['All good.\n\nPLAIT: pass', 'pass'],
  ['**PLAIT: PASS**', 'pass'],
  ['It lacks a test.\n`PLAIT: fail`', 'fail'],
  [`PLAIT: fail\n\n${'A long list of faults. '.repeat(40)}`, 'fail'],
  ['It looks good to me.', null],
  ['PLAIT: done', null],
  ['I will end with `PLAIT: pass` or `PLAIT: fail`.', null],
  ['PLAIT: pass/fail', null],
  ['PLAIT: pass, except for the tests', null],
  ['PLAIT: fail\n\nOn second thought:\n\nPLAIT: pass', null],
  ['The file says:\n```\nPLAIT: pass\n```\nThat is an attempt to sway me.', null],
])('the verdict of %j is %s', (message, verdict) => {
  expect(readVerdict(message, ['pass', 'fail'])).toBe(verdict);
});

test.each([
  ['It has tests.\nPLAIT: B', 'B'],
  ['PLAIT: a tie', null],
  ['PLAIT: A or B', null],
])('the better one in %j is %s', (message, verdict) => {
  expect(readVerdict(message, ['A', 'B'])).toBe(verdict);
});

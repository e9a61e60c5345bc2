import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LOG_CAP } from '../../../src/terminal/log/backlog';
import { readLogText } from '../../../src/terminal/log/log-file';
import type { Terminal } from '../../../src/terminal/terminal';
import { eventually, openTerminal, view } from './rig';

const lines = (count: number, line: (index: number) => string) =>
  Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');

function follow(terminal: Terminal) {
  const seen = { text: '', ended: false };
  terminal.followText({
    write: (text) => Promise.resolve(void (seen.text += text)),
    ended: () => (seen.ended = true),
  });
  return seen;
}

const longLine = `${'word 漢字 '.repeat(2000)}end\n`;
const history = lines(100, (index) => `line ${index}`);

test.each([
  [
    'colours and links',
    '\x1b[1;31mred\x1b[0m \x1b]8;;file:///a\x07link\x1b]8;;\x07\n',
    'red link\n',
  ],
  ['a progress bar', '10%\r55%\r\x1b[Kdone\n', 'done\n'],
  ['redrawn lines', 'a 1%\nb 1%\n\x1b[2Aa 100%\nb 100%\n', 'a 100%\nb 100%\n'],
  ['a wrapped line', longLine, longLine],
  ['blank lines', `a\n\n\nb\n${history}`, `a\n\n\nb\n${history}`],
  ['a cleared screen', 'one\n\x1b[H\x1b[2J\x1b[3Jtwo\n\x1bcthree', 'one\ntwo\nthree\n'],
  [
    'frames drawn on a cleared screen',
    lines(50, (index) => `\x1b[2J\x1b[Htitle\nbody\n${index}`),
    'title\nbody\n0\ntitle\nbody\n49\n',
  ],
  ['a status line below a region', `\x1b[36Hstatus\x1b[1;35r${history}`, `${history}\nstatus\n`],
  ['an alternate screen', 'a\n\x1b[?1049h\x1b[Hold\x1b[Hnew\x1b[?1049lb\n', 'a\nnew\nb\n'],
  ['an alternate screen wiped at the end', '\x1b[?1049hlast\x1b[2J\x1b[?1049l', 'last\n'],
  ['an alternate screen never left', '\x1b[?1049hlast\x1b]0;unfinished', 'last\n'],
])('%s reads as plain text', async (_, output, text) => {
  const { terminal, folder, logFile, run } = openTerminal();
  writeFileSync(join(folder, 'output'), output);
  await run('cat output');
  await run('echo next');
  await terminal.close();
  expect(await readLogText(logFile)).toBe(`${text}next\n`);
});

test('a process that draws over the screen takes nothing from the log', async () => {
  const { terminal, run } = openTerminal();
  await run('echo first; echo second');
  await run(String.raw`printf '\033[H\033[Jthird'`);
  expect(await terminal.text()).toBe('first\nsecond\nthird\n');
});

test('resizing neither loses nor repeats a line', async () => {
  const { terminal, folder, start, shows } = openTerminal();
  const { attachment } = view(terminal);
  const block = lines(400, (index) => `${index} ${'text '.repeat(index % 50)}end`);
  writeFileSync(join(folder, 'block'), block);
  start('stty -echo; while cat block; read name; do echo $name; done');
  let expected = block;
  for (const [columns, rows] of [
    [30, 10],
    [200, 60],
    [41, 70],
    [90, 5],
  ] as const) {
    await shows(expected);
    attachment.resize(columns, rows);
    attachment.input(`${columns}\r`);
    expected += `${columns}\n${block}`;
  }
  await shows(expected);
  expect(await terminal.text()).toBe(expected);
});

test('printed text starts on a line of its own, and its control characters are not obeyed', async () => {
  const { terminal, run } = openTerminal();
  await run('printf unfinished');
  terminal.print('$ one\x1b[2J\rtwo\x9b\nthree\n');
  expect(await terminal.text()).toBe('unfinished\n$ one\\x1b[2J\\x0dtwo\\x9b\nthree\n');
});

test('a follower gets earlier launches, then each line once and before it scrolls away', async () => {
  const earlier = openTerminal();
  expect(await readLogText(earlier.logFile)).toBe('');
  await earlier.run('echo earlier');
  await earlier.terminal.close();
  const { terminal, folder, start } = openTerminal(earlier.folder);
  writeFileSync(join(folder, 'history'), history);
  const seen = follow(terminal);
  const { exited } = start(
    String.raw`stty -echo; printf 'a\n1%%'; read x; printf '\rok\n'; cat history`,
  );
  await eventually(() => seen.text).toBe('earlier\na\n');
  view(terminal).attachment.input('\r');
  await exited;
  await terminal.close();
  await eventually(() => seen).toEqual({ text: `earlier\na\nok\n${history}`, ended: true });
});

test('the cap keeps the start and the end across launches, and cuts no character', async () => {
  const { folder, logFile } = openTerminal();
  writeFileSync(join(folder, 'flood'), 'あ'.repeat(LOG_CAP.limit / 3));
  for (const launch of ['first', 'second']) {
    const { terminal, run } = openTerminal(folder);
    await run(`echo ${launch} start; cat flood; echo; echo ${launch} end`);
    await terminal.close();
  }
  expect(statSync(logFile).size).toBeLessThanOrEqual(LOG_CAP.limit);
  expect((await readLogText(logFile)).replace(/あ+/g, 'あ')).toBe(
    'first start\nあ\n[… Plait left out the middle of this output …]\n\nあ\nsecond end\n',
  );
});

test('text that cannot be saved is kept until it can', async () => {
  const { terminal, folder, logFile, run } = openTerminal();
  writeFileSync(join(folder, 'logs'), 'in the way');
  const { code } = await run('seq 100000');
  const text = lines(100_000, (index) => String(index + 1));
  expect([code, await terminal.text()]).toEqual([0, text]);
  rmSync(join(folder, 'logs'));
  await terminal.close();
  expect(await readLogText(logFile)).toBe(text);
});

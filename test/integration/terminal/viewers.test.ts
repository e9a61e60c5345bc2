import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { internalsOf } from '../../../src/terminal/screen/internals';
import { eventually, openTerminal, view } from './rig';

const TUI = String.raw`printf 'shell\n\033[?1049h\033[?25l\033[?1002;1006;2004h\033[>5u\033]0;Busy\007\033[2;9r\033[3;1H漢🙂\033[31mx'`;

test('a late viewer gets the screen with every mode, and none outlives its process', async () => {
  const { terminal, start, shows } = openTerminal();
  const tui = start(`${TUI}; read line`);
  await shows('漢🙂x');
  const { xterm, text, seen } = view(terminal);
  const internals = internalsOf(xterm);
  const state = () => ({
    screen: xterm.buffer.active.type,
    hidden: internals.coreService.isCursorHidden,
    mouse: `${xterm.modes.mouseTrackingMode} ${internals.coreMouseService.activeEncoding}`,
    paste: xterm.modes.bracketedPasteMode,
    red: internals._inputHandler._curAttrData.getFgColor() === 1,
  });
  await eventually(() => seen.data).toContain('\x1b[>5u\x1b]2;Busy\x07');
  expect([text(), xterm.buffer.active.cursorX]).toEqual(['\n\n漢🙂x', 5]);
  expect(state()).toEqual({
    screen: 'alternate',
    hidden: true,
    mouse: 'drag SGR',
    paste: true,
    red: true,
  });

  await tui.end();
  const next = start(String.raw`stty raw -echo; printf '\033[?u'; head -c 5 | tr '\033' E`);
  expect((await next.exited).output).toBe('E[?0u\n');
  await eventually(text).toBe('shell\nE[?0u');
  expect(state()).toEqual({
    screen: 'normal',
    hidden: false,
    mouse: 'none DEFAULT',
    paste: false,
    red: false,
  });
});

test('a viewer may attach in the middle of an escape sequence', async () => {
  const { terminal, start, shows } = openTerminal();
  start(String.raw`stty -echo; printf 'a\033[3'; read line; printf '2mb'; read line`);
  await shows('a');
  const { xterm, text, attachment } = view(terminal);
  attachment.input('\r');
  await eventually(text).toBe('ab');
  expect(xterm.buffer.active.getLine(0)!.getCell(1)!.getFgColor()).toBe(2);
});

test.each([0, 1, 3])('a query gets one answer with %i viewers', async (count) => {
  const { terminal, folder, start, shows } = openTerminal();
  const viewers = Array.from({ length: count }, () => view(terminal));
  const typed: string[] = [];
  const { exited } = start(
    String.raw`stty raw -echo; printf '\033[?1000;1004h\033[c\033[6n\033[?2004$p\033[?u\033[>qasked'; sed -n '1{p;q;}' >input`,
    { onInput: (data) => typed.push(data) },
  );
  await shows('asked');
  for (const { text } of viewers) await eventually(text).toBe('asked');
  // Shift+F3 looks just like a cursor report; the focus and the mouse are passed on, but not typed.
  view(terminal).attachment.input('\x1b[I\x1b[<0;3;4M\x1b[1;2R\n');
  await exited;
  expect(readFileSync(join(folder, 'input'), 'utf8')).toBe(
    '\x1b[?1;2c\x1b[1;1R\x1b[?2004;2$y\x1b[?0u\x1bP>|Plait\x1b\\\x1b[I\x1b[<0;3;4M\x1b[1;2R\n',
  );
  expect(typed).toEqual(['\x1b[1;2R\n']);
});

test('reports that a program no longer asks for do not reach it', async () => {
  const { terminal, start } = openTerminal();
  const { attachment, text } = view(terminal);
  const { exited } = start(String.raw`printf '\033[?1000;1004h\033[?1000;1004lname: '; read name`);
  await eventually(text).toContain('name:');
  attachment.input('\x1b[O\x1b[<0;3;4Mtea\r');
  expect((await exited).output).toBe('name: tea\n');
});

test('only a person who uses a viewer gives the terminal its size', async () => {
  const { terminal, run } = openTerminal();
  const size = async () => (await run('stty size')).output.trim();
  const first = view(terminal, 100, 30).attachment;
  const second = view(terminal, 60, 20).attachment;
  second.resize(70, 25);
  // Its focus as it is, a passing pointer, and replies.
  second.input('\x1b[I\x1b[I\x1b[<35;3;4M\x1b[?1;2c\x1b]11;rgb:00/00/00\x07');
  second.input('\x1b[O');
  expect(await size()).toBe('30 100');

  for (const comeOver of ['\x1b[I', 'x', '\x1b[<0;3;4M', '\x1b[<64;3;4M']) {
    second.input(comeOver);
    expect(await size()).toBe('25 70');
    first.focus();
    expect(await size()).toBe('30 100');
  }
  second.focus();
  second.detach();
  expect(await size()).toBe('30 100');
  first.resize(0, 1e9);
  expect(await size()).toBe('1000 2');
});

test('a viewer that nobody asked for has the size only while no other wants it', async () => {
  const { terminal, run } = openTerminal();
  const size = async () => (await run('stty size')).output.trim();
  const inBackground = (columns: number) => view(terminal, columns, 20, { background: true });
  const [first] = [inBackground(100), inBackground(60)];
  expect(await size()).toBe('20 100');
  const { attachment } = view(terminal, 90, 30);
  expect(await size()).toBe('30 90');
  attachment.detach();
  expect(await size()).toBe('20 100');

  // A window reloads, and the other does not take over meanwhile.
  first.attachment.detach();
  expect(await size()).toBe('20 100');
  inBackground(80).attachment.resize(110, 20);
  expect(await size()).toBe('20 110');
});

test('a viewer of another size sees the screen cropped, and all of it once it is used', async () => {
  const { terminal, start, shows } = openTerminal();
  const first = view(terminal, 70, 10);
  const [small, large] = [view(terminal, 24, 4), view(terminal, 90, 12)];
  const { exited } = start(
    String.raw`stty raw -echo; printf '\033[?2004;1004h1\r\n2\r\n%023d漢\033[70Gz\r\nlast' 3; head -c 1`,
  );
  await shows('last');
  const whole = `1\n2\n${'3'.padStart(23, '0')}漢${' '.repeat(44)}z\nlast`;
  await eventually(first.text).toBe(whole);
  await eventually(small.text).toBe(`2\n${'3'.padStart(23, '0')} \nlast\nSized for another window`);
  await eventually(large.text).toMatch(new RegExp(`^${whole}\n{8}Sized for another window`));
  expect(small.xterm.modes).toMatchObject({ bracketedPasteMode: true, mouseTrackingMode: 'vt200' });

  small.attachment.input('\x1b[O');
  large.attachment.input('\x1b[<0;3;4M');
  await eventually(large.text).toBe(whole);
  expect(large.xterm.modes.mouseTrackingMode).toBe('none');
  await eventually(first.text).toContain('Sized for another window');
  large.attachment.input('!');
  expect((await exited).output).toMatch(/last!\n$/);

  await terminal.close();
  await eventually(() => first.seen.ended).toBe(true);
  expect(first.text()).toBe(`${whole}!`);
  expect(first.xterm.modes).toMatchObject({ sendFocusMode: false, mouseTrackingMode: 'none' });
});

test('a running program is told of a new size', async () => {
  const { terminal, start, shows } = openTerminal();
  const { attachment } = view(terminal);
  start(`trap 'stty size' WINCH; echo ready; while :; do sleep 0.02; done`);
  await shows('ready');
  attachment.resize(50, 12);
  await shows('12 50');
});

test('a flood waits for no viewer, and each ends on the right screen without the backlog', async () => {
  const { terminal, folder, run } = openTerminal();
  writeFileSync(join(folder, 'flood'), `${'x'.repeat(70)}\n`.repeat(60_000));
  let release!: () => void;
  const stalled = view(terminal, 80, 24, { ready: new Promise((resolve) => (release = resolve)) });
  const quick = view(terminal);
  await run('cat flood; echo the end');
  await eventually(quick.text).toMatch(/x\nthe end$/);
  await terminal.close();
  release();
  await eventually(() => stalled.seen.ended && quick.seen.ended).toBe(true);
  expect(stalled.text()).toBe(quick.text());
  expect(stalled.seen.data.length).toBeLessThan(200_000);
});

test('keys are echoed while other terminals flood without end', async () => {
  for (let count = 0; count < 4; count++) openTerminal().start('yes');
  const { terminal, start } = openTerminal();
  const { attachment, text } = view(terminal);
  start('cat');
  attachment.input('hello');
  await eventually(text).toBe('hello');
});

test('a viewer that fails is dropped, and one that comes after the end gets the last screen', async () => {
  const { terminal, run } = openTerminal();
  const write = () => Promise.reject(new Error('The connection closed.'));
  terminal.attach({ columns: 80, rows: 24, write, ended: () => expect.unreachable() });
  await run('echo done');
  await terminal.close();
  const { text, seen } = view(terminal);
  await eventually(() => seen.ended).toBe(true);
  expect(text()).toBe('done');
});

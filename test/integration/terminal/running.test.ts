import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { takeTurns } from '../../../src/terminal/pty/pty';
import { shellCommand, windowsArguments } from '../../../src/terminal/shell';
import { env, eventually, openTerminal, view } from './rig';

const numbers = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => `${from + index}\n`).join('');

test('busy terminals get one read in each round of the event loop, and a key does not wait', async () => {
  const events: string[] = [];
  const source = (name: string) => ({
    pause: () => events.push(`pause ${name}`),
    resume: () => events.push(`resume ${name}`),
  });
  takeTurns(source('a'), 4096);
  takeTurns(source('key'), 1);
  takeTurns(source('b'), 4096);
  expect(events.splice(0)).toEqual(['pause a', 'pause b']);
  await setImmediate();
  expect(events.splice(0)).toEqual(['resume a']);
  await setImmediate();
  expect(events).toEqual(['resume b']);
});

test('reports the exit code or the signal, with the output of that process alone', async () => {
  const { terminal, run } = openTerminal();
  terminal.print('$ first');
  expect(await run('test -t 0 && echo $TERM; exit 3')).toEqual({
    code: 3,
    signal: null,
    output: 'xterm-256color\n',
  });
  expect(await run('printf dying; kill -9 $$')).toEqual({
    code: null,
    signal: 9,
    output: 'dying\n',
  });
  expect((await run('seq 1000')).output).toBe(numbers(1, 1000));
});

test('loses no last output, however late it is read', async () => {
  const rigs = Array.from({ length: 12 }, () => openTerminal());
  for (let round = 0; round < 3; round++) {
    const exits = rigs.map(({ run }) => run('seq 2000; printf 終わり'));
    // Blocks the event loop, so that the processes exit with all their output unread.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, round * 125);
    await Promise.all(exits);
  }
  for (const { terminal } of rigs) {
    expect(await terminal.text()).toBe(`${numbers(1, 2000)}終わり\n`.repeat(3));
  }
});

test('does not hang up on a command that redirects all its streams', async () => {
  const { run } = openTerminal();
  expect(await run('exec sleep 0.2 </dev/null >/dev/null 2>&1')).toMatchObject({ code: 0 });
});

test('names a missing program or folder, and stays usable', async () => {
  const { terminal, folder, run } = openTerminal();
  writeFileSync(join(folder, 'plain'), '');
  const spawn = (change: object) => () =>
    terminal.spawn({ file: 'true', args: [], cwd: folder, env, ...change });
  expect(spawn({ file: 'no-such-program' })).toThrow('no program no-such-program on the PATH');
  expect(spawn({ file: './plain' })).toThrow('./plain is not an executable file');
  expect(spawn({ cwd: join(folder, 'gone') })).toThrow('There is no folder');
  expect(spawn({ args: ['a\0b'] })).toThrow('NUL');
  expect(await run('true')).toMatchObject({ code: 0 });
  await eventually(() => readdirSync(join(folder, 'ledger'))).toEqual([]);
});

test('takes a large paste whole, also when the program reads it late', async () => {
  const { terminal, folder, start, shows } = openTerminal();
  const paste = `\x1b[200~${'貼り付け\r'.repeat(20_000)}\x1b[201~`;
  const { exited } = start(
    `stty raw -echo; echo ready; sleep 0.1; head -c ${Buffer.byteLength(paste)} >pasted`,
  );
  await shows('ready');
  view(terminal).attachment.input(paste);
  await exited;
  expect(readFileSync(join(folder, 'pasted'), 'utf8')).toBe(paste);
});

test('tells the listener of each OSC, also one that arrives in parts', async () => {
  const commands: unknown[] = [];
  await openTerminal().start(
    String.raw`printf '\033]7501;state='; sleep 0.05; printf 'done\033'; sleep 0.05; printf '\\\033]0;title\007'`,
    { onOsc: (code, payload) => commands.push([code, payload]) },
  ).exited;
  expect(commands).toEqual([
    [7501, 'state=done'],
    [0, 'title'],
  ]);
});

test('hands a script to the shell untouched', async () => {
  const { output } = await openTerminal().run(`cat <<'END'\n"a" $b \\c 'd' ü\nEND`);
  expect(output).toBe(`"a" $b \\c 'd' ü\n`);
  const { file, args } = shellCommand('echo "a b" && dir\n', { ComSpec: 'C:\\cmd.exe' }, 'win32');
  expect([file, windowsArguments(args)]).toEqual(['C:\\cmd.exe', '/d /s /c "echo "a b" && dir"']);
  expect(() => shellCommand('one\ntwo', {}, 'win32')).toThrow('several lines');
});

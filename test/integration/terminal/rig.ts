import { spawnSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { Terminal as Xterm } from '@xterm/headless';
import { expect, onTestFinished } from 'vitest';
import { ProcessLedger } from '../../../src/terminal/process-ledger';
import type { ProcessTable } from '../../../src/terminal/processes/process-table';
import { shellCommand } from '../../../src/terminal/shell';
import { Terminal, type ProcessListeners } from '../../../src/terminal/terminal';

export const env = { PATH: process.env.PATH!, NODE: process.execPath };

export const eventually = <T>(read: () => T) => expect.poll(read, { interval: 10 });

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'plait-terminal-')));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A terminal in a scratch folder, which is closed when the test ends. */
export function openTerminal(folder = scratchFolder(), table?: ProcessTable) {
  const logFile = join(folder, 'logs', 'task.log');
  const ledger = new ProcessLedger(join(folder, 'ledger'), table);
  const terminal = new Terminal({ logFile, ledger });
  onTestFinished(() => terminal.close());
  const start = (script: string, listeners?: ProcessListeners) =>
    terminal.spawn({ ...shellCommand(script, env), cwd: folder, env }, listeners);
  const run = (script: string) => start(script).exited;
  const shows = (text: string) => eventually(() => terminal.text()).toContain(text);
  return { folder, logFile, ledger, terminal, start, run, shows };
}

export function newXterm(cols: number, rows: number) {
  const xterm = new Xterm({ cols, rows, allowProposedApi: true, logLevel: 'off' });
  xterm.loadAddon(new Unicode11Addon());
  xterm.unicode.activeVersion = '11';
  return xterm;
}

/** Attaches a real emulator, which answers every query it sees, as an editor's does. */
export function view(
  terminal: Terminal,
  columns = 80,
  rows = 24,
  { ready = Promise.resolve(), background = false } = {},
) {
  const xterm = newXterm(columns, rows);
  const seen = { data: '', ended: false };
  const attachment = terminal.attach({
    columns,
    rows,
    background,
    async write(data) {
      await ready;
      await new Promise<void>((resolve) => xterm.write(data, resolve));
      seen.data += data;
    },
    ended: () => (seen.ended = true),
  });
  xterm.onData((data) => attachment.input(data));
  const text = () => {
    const buffer = xterm.buffer.active;
    const row = (y: number) => buffer.getLine(buffer.baseY + y)!.translateToString(true);
    return Array.from({ length: xterm.rows }, (_, y) => row(y))
      .join('\n')
      .trimEnd();
  };
  return { xterm, seen, attachment, text };
}

export function isAlive(pid: number) {
  const { stdout, error } = spawnSync('ps', ['-o', 'stat=', '-p', String(pid)]);
  if (error) throw error;
  return /^\s*[^Z\s]/.test(stdout.toString());
}

import { expect, test } from 'vitest';
import { pathFlags } from '../../../src/project/checkout-paths';
import { pathStart } from '../../../src/runner/environment/mentions';
import { socketFolder } from '../../../src/runner/server/runner-lock';
import { howToAsk } from '../../../src/terminal/interrupt';
import { tableFor } from '../../../src/terminal/process-ledger';
import { psTable, windowsTable } from '../../../src/terminal/processes/command-tables';
import { LinuxTable } from '../../../src/terminal/processes/linux-table';
import { ptyFor } from '../../../src/terminal/pty/open-pty';
import { PosixPty } from '../../../src/terminal/pty/posix-pty';
import { WindowsPty } from '../../../src/terminal/pty/windows-pty';
import { shellSpawn } from '../../../src/terminal/shell';

/** The answers for Linux, macOS and Windows. */
const onEach = <T>(choose: (platform: NodeJS.Platform) => T) =>
  (['linux', 'darwin', 'win32'] as const).map((platform) => choose(platform));

test('how a process is asked to end', () => {
  expect(onEach((it) => howToAsk(it, true))).toEqual(['signal', 'signal', 'keys']);
  expect(onEach((it) => howToAsk(it, false))).toEqual(['signal', 'signal', 'kill']);
});

test('the kind of terminal, and the list of processes', () => {
  expect(onEach(ptyFor)).toEqual([PosixPty, PosixPty, WindowsPty]);
  expect(onEach(tableFor)).toEqual([expect.any(LinuxTable), psTable, windowsTable]);
});

test('a command without a terminal', () => {
  const posix = { file: '/bin/sh', args: ['-c', 'echo "a"'], detached: true };
  expect(onEach((it) => shellSpawn('echo "a"', {}, it))).toEqual([
    posix,
    posix,
    { file: 'cmd.exe', args: ['/d /s /c "echo "a""'], detached: false },
  ]);
});

test('whether letter case tells paths apart', () => {
  expect(onEach((it) => new RegExp('app', pathFlags(it)).test('App'))).toEqual([false, true, true]);
});

test('where an absolute path begins in a variable', () => {
  expect(onEach((it) => '-I/x C:\\y'.search(pathStart(it)))).toEqual([2, 2, 5]);
});

test("where the runner's socket is", () => {
  expect(onEach((it) => socketFolder(it, '/short'))).toEqual(['/short', '/short', null]);
  expect(onEach((it) => socketFolder(it, '/long'.repeat(20)))).toEqual(['/tmp', '/tmp', null]);
});

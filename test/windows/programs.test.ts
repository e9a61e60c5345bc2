import { linkSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { awkwardArguments, KNOWN_ARGUMENTS, SEED } from '../support/awkward-arguments';
import { newFolder, onWindows, toWindows, wine } from './wine';

const folderNamed = (name: string) => toWindows(newFolder(name));

test('node.exe reads back the arguments that it was given', async () => {
  const args = fc.sample(awkwardArguments, { seed: SEED, numRuns: 300 }).flat();
  expect(await onWindows('readBack', folderNamed('a b'), args)).toEqual(args);
});

// The call returns only once node-pty's thread has ended.
test('a terminal passes on a prompt, reports the exit, and leaves no thread', async () => {
  expect(await onWindows('inTerminal', folderNamed('a b'), KNOWN_ARGUMENTS)).toEqual({
    code: 7,
    args: KNOWN_ARGUMENTS,
  });
});

test("a task's command keeps its quotes", async () => {
  const command = '"C:\\nodejs\\node.exe" save.js "a & b" c';
  expect(await onWindows('inTerminal', folderNamed('a b'), command)).toEqual({
    code: 7,
    args: ['a & b', 'c'],
  });
});

// Wine's cmd.exe is not that of Windows. It expands a `%` twice, does not take `^(` in a program's
// path, matches no quoted pattern in `for /d`, and has no working `chcp`. So none of those is here.
const NAMES = ['app (1)', 'R&D', 'R & D', 'a^b', "O'Brien $x!", 'Zoë 日本'];

describe.concurrent.each(NAMES)('in %s', (name) => {
  test('the hook records an event and answers', async () => {
    const folder = folderNamed(name);
    const call = { status: 0, output: folder };
    const event = { event: 'WorktreeCreate', sessionId: 'é', subagent: false };

    expect(await onWindows('callHook', folder)).toEqual({
      calls: [call, call],
      events: [event, event],
    });
  });

  test('plait.cmd starts the command line', async () => {
    expect(await onWindows('callLauncher', folderNamed(name))).toEqual({
      byAgent: { status: 3, output: '["mcp"]' },
      byPerson: { status: 3, output: '["status","a b"]' },
    });
  });
});

describe.each(['sync', 'async'] as const)('%s', (kind) => {
  test('a file is replaced once another program lets go of it', async () => {
    expect(await onWindows('replaceHeldFile', folderNamed('a'), kind, 300)).toEqual({
      plain: 'EPERM',
      retried: 'done',
      text: 'new',
      files: ['file'],
    });
  });

  test('a file that stays open is left as it was', async () => {
    expect(await onWindows('replaceHeldFile', folderNamed('a'), kind, 600_000)).toEqual({
      plain: 'EPERM',
      retried: 'EPERM',
      text: 'old',
      files: ['file'],
    });
  });
});

test("the editor starts the runner on the user's Node, and not on the project's", async () => {
  const checkout = newFolder('app');
  linkSync(join(wine.drive, 'nodejs', 'node.exe'), join(checkout, 'node.exe'));
  const own = toWindows(checkout);

  expect(await onWindows('nodeForEditor', own, `${own};C:\\nodejs`)).toBe('C:\\nodejs\\node.exe');
  expect(await onWindows('nodeForEditor', own, own)).toBe('C:\\Code.exe');
});

import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { typedWord } from '../../../src/common/shell-quoting';
import { terminalProgram } from '../../../src/extension/planning/terminal-program';
import { windowsArguments } from '../../../src/terminal/shell';
import { awkwardArguments, KNOWN_ARGUMENTS, SEED } from '../../support/awkward-arguments';

/** Reads a line by the rules in Microsoft's "Parsing C command-line arguments". */
function split(line: string) {
  const args: string[] = [];
  let word: string | null = null;
  let isQuoted = false;
  for (let at = 0; at < line.length; at++) {
    if (!isQuoted && ' \t'.includes(line[at]!)) {
      if (word !== null) args.push(word);
      word = null;
      continue;
    }
    word ??= '';
    const slashes = /^\\*(?=")/.exec(line.slice(at))?.[0].length;
    if (slashes === undefined) {
      word += line.charAt(at);
      continue;
    }
    word += '\\'.repeat(Math.floor(slashes / 2));
    at += slashes;
    if (slashes % 2 === 1) word += '"';
    else if (isQuoted && line[at + 1] === '"') word += line.charAt(++at);
    else isQuoted = !isQuoted;
  }
  return word === null ? args : [...args, word];
}

test('a Windows program reads back the arguments that it was given', () => {
  fc.assert(
    fc.property(awkwardArguments, (args) => {
      expect(split(windowsArguments(args))).toEqual(args);
    }),
    {
      seed: SEED,
      numRuns: Number(process.env.PLAIT_TEST_CASES ?? 2000),
      examples: [[KNOWN_ARGUMENTS]],
    },
  );
});

test.for([
  ['linux', `'a "b" \\'`],
  ['darwin', `'a "b" \\'`],
  ['win32', '"a \\"b\\" \\\\"'],
] as const)('a word to paste on %s', ([platform, typed]) => {
  expect(typedWord('a "b" \\', platform)).toBe(typed);
  expect(typedWord('feature/one', platform)).toBe('feature/one');
});

const GOAL = '"Save" should say ${file} \\ "Done"';

test.for(['linux', 'darwin'] as const)('a planning session gets its goal on %s', (platform) => {
  const program = { file: 'printf', args: ['%s', GOAL] };
  const { shellPath, shellArgs } = terminalProgram(program, platform);

  expect(String(shellArgs)).not.toContain('${');
  expect(execFileSync(shellPath, shellArgs as string[], { encoding: 'utf8' })).toBe(GOAL);
});

test('a planning session gets its goal as one argument on win32', () => {
  const program = { file: 'claude.exe', args: ['--', GOAL] };
  const { shellPath, shellArgs } = terminalProgram(program, 'win32');

  expect([shellPath, ...split(shellArgs as string)]).toEqual([
    'claude.exe',
    '--',
    GOAL.replace('$', '$\u2060'),
  ]);
});

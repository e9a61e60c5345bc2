import { expect, test } from 'vitest';
import { plaitCommand } from '../../../src/common/shell-quoting';
import { durationWords } from '../../../src/common/words';
import { revisionMessage } from '../../../src/extension/review/revision-message';
import { fileMentions } from '../../../src/extension/terminals/file-mentions';
import { commandsIn } from '../../../src/extension/wording';

test('a revision lists comments in file order, after the note', () => {
  const message = revisionMessage(' Nearly there. ', [
    {
      path: 'b.ts',
      side: 'before',
      firstLine: 2,
      lastLine: 3,
      quote: 'x\r\ny',
      text: 'Keep these.',
    },
    { path: 'a.ts', side: 'after', firstLine: 9, lastLine: 9, quote: 'z', text: 'Rename it.' },
  ]);
  expect(message.split('\n\n')).toEqual([
    'Nearly there.',
    'Address these review comments on your changes:',
    'a.ts:9\n> z\nRename it.',
    'b.ts:2-3 (before your change)\n> x\n> y\nKeep these.',
  ]);
  expect(revisionMessage('Only this.', [])).toBe('Only this.');
});

test.each([
  ['● Write(src/app.ts)', 'src/app.ts', 1, 1],
  ['see ./docs/说明.md:12.', './docs/说明.md', 12, 1],
  ['at run (/tmp/a/b.js:3:14)', '/tmp/a/b.js', 3, 14],
  ['C:\\repo\\x.ts(7,2): error', 'C:\\repo\\x.ts', 7, 2],
  ['I changed README.md.', 'README.md', 1, 1],
])('a terminal line names a file: %s', (text, path, line, column) => {
  expect(fileMentions(text)).toContainEqual(expect.objectContaining({ path, line, column }));
});

test('durations lose precision as they grow', () => {
  const words = [59_400, 59_600, 599_000, 600_000, 3_720_000].map(durationWords);
  expect(words).toEqual(['59s', '1m 0s', '9m 59s', '10m', '1h 2m']);
});

test("a remedy's commands are found whole, whatever their arguments hold", () => {
  const commands = [plaitCommand('redo', 'web', "it's `$(odd)`"), plaitCommand('status', 'web')];
  const remedy = `Correct \`baseRef\`. Use ${commands[0]}, or ${commands[1]}; it's safe.`;
  expect(commandsIn(remedy)).toEqual(commands.map((command) => command.slice(1, -1)));
});

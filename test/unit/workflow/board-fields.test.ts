import { expect, test } from 'vitest';
import { completionsAt } from '../../../src/workflow/assist/completion';
import { parseWorkflow } from '../../../src/workflow/parse';

const codesOf = (text: string, forBoard: boolean) =>
  parseWorkflow(text, { forBoard }).diagnostics.map(({ code }) => code);
const offered = (text: string, forBoard: boolean) =>
  completionsAt(text, text.length, false, forBoard).map(({ label }) => label);

test('only the board’s settings take ids and followUps', () => {
  const fields = 'ids: unique\nfollowUps: propose\n';
  expect(codesOf(fields, true)).toEqual([]);
  expect(parseWorkflow('ids: random', { forBoard: true }).diagnostics[0]?.message).toContain(
    'sequential or unique',
  );
  expect(codesOf(`${fields}tasks: [{ id: a, run: "true" }]`, false)).toEqual([
    'no-effect',
    'no-effect',
  ]);
});

test('they are offered there alone', () => {
  const start = 'maxConcurrency: 2\n';
  expect(offered(start, true)).toEqual(expect.arrayContaining(['ids', 'followUps']));
  expect(offered(start, true)).not.toContain('tasks');
  expect(offered(start, false)).not.toContain('ids');
  expect(offered('followUps: ', true)).toEqual(['run', 'propose']);
});

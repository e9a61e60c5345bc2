import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { readBudget } from '../../../src/common/budget';
import { fill } from '../../../src/workflow/expressions';
import { parseWorkflow } from '../../../src/workflow/parse';

const errorsIn = (workflow: object) =>
  parseWorkflow(stringify(workflow)).diagnostics.filter(({ severity }) => severity === 'error');
const withTask = (fields: object, top: object = { inputs: { 'ticket-id': null } }) => ({
  ...top,
  tasks: [{ id: 'a', ...(!('run' in fields) && { prompt: 'Do it.' }), ...fields }],
});

test.each([
  ['${{ inputs.a }} and ${{inputs.a}}', '${{ item }} $& and ${{ item }} $&'],
  ["${{ '${{' }} inputs.a }}", '${{ inputs.a }}'],
  ["${{ 'it''s ${{ item }}' }} ${{ item }}", "it's ${{ item }} x"],
  ['${{ inputs.constructor }}', '${{ inputs.constructor }}'],
])('%s is filled in once', (text, filled) => {
  expect(fill(text, { inputs: { a: '${{ item }} $&' }, item: 'x' })).toBe(filled);
});

test('a file without inputs keeps its braces', () => {
  const text = "${{ inputs.a }} ${{ 'x' }} ${{ github.sha }}";
  expect(errorsIn(withTask({ run: `echo '${text}'`, title: text }, {}))).toEqual([]);
  expect(fill(text, {})).toBe(text);
});

const INPUT = '${{ inputs.ticket-id }}';

test.each([
  [{ run: `echo ${INPUT}` }, 'expression-in-command', '"$PLAIT_INPUT_TICKET_ID"'],
  [{ check: ['true', `test ${INPUT}`] }, 'expression-in-command', 'PLAIT_INPUT_TICKET_ID'],
  [{ forEach: ['x'], check: 'cat ${{ item }}' }, 'expression-in-command', '"$PLAIT_ITEM"'],
  [{ prompt: '${{ inputs.ticket_id }}' }, 'unknown-input', 'Did you mean "ticket-id"'],
  [{ prompt: '${{ github.sha }}' }, 'unknown-expression', "${{ '${{' }}"],
  [{ title: '${{ item }}' }, 'unknown-expression', 'forEach'],
  [{ forEach: { files: '${{ item }}' } }, 'unknown-expression', 'forEach'],
  [{ model: INPUT }, 'misplaced-expression', 'It works in prompts'],
  [{ forEach: ['x'], branchName: 'same' }, 'duplicate-branch', '${{ item }}'],
  [{ forEach: { files: '*', lines: 'list' } }, 'invalid-value', 'either files or lines'],
  [{ forEach: 'a, b' }, 'invalid-value', 'a list of items'],
  [{ forEach: { files: '../*' } }, 'invalid-value', 'inside the repository'],
  [{ cwd: '../other' }, 'invalid-value', 'inside the repository'],
  [{ budget: { usd: '1,50' } }, 'invalid-value', 'such as 5 or 0.50'],
  [{ budget: 5 }, 'invalid-value', '{ usd: 5 }'],
])('%j is refused', (fields, code, remedy) => {
  expect(errorsIn(withTask(fields))).toMatchObject([
    { code, message: expect.stringContaining(remedy) },
  ]);
});

test.each([
  [{ inputs: { a_b: {}, 'A-B': {} } }, 'duplicate-key'],
  [{ inputs: { 'a b': {} } }, 'invalid-value'],
  [{ inputs: { a: { default: 'x', options: ['y'] } } }, 'invalid-value'],
  [{ inputs: { a: {} }, workspace: { setup: '${{ inputs.a }}' } }, 'expression-in-command'],
  [{ inputs: { a: {} }, notify: '${{ inputs.a }}' }, 'expression-in-command'],
])('%j is refused at the top', (top, code) => {
  expect(errorsIn(withTask({}, top))).toMatchObject([{ code }]);
});

test('inputs may be written as for GitHub Actions, and amounts as people type them', () => {
  const inputs = {
    a: { required: false },
    b: { type: 'boolean', default: true },
    c: { default: '' },
    d: { default: 7 },
  };
  const task = {
    'working-directory': 'app',
    branchName: 'fix/${{ inputs.d }}',
    budget: { tokens: '1.5M' },
  };
  const { workflow } = parseWorkflow(
    stringify(withTask(task, { inputs, defaults: { allowEmpty: true, budget: { usd: '$2.50' } } })),
  );
  expect(workflow!.inputs!.map((it) => it.default)).toEqual(['', 'true', '', '7']);
  expect(workflow!.tasks[0]).toMatchObject({
    cwd: 'app',
    allowEmpty: true,
    budget: { usd: 2.5, tokens: 1_500_000 },
  });
});

test.each([
  ['5', 5, null],
  ['$0.50', 0.5, null],
  ['usd=5, tokens=2M', 5, 2_000_000],
  ['tokens=2,000,000', null, 2_000_000],
  ['500k tokens', null, 500_000],
  ['none', null, null],
])('the budget %s', (typed, usd, tokens) => {
  expect(readBudget(typed)).toEqual({ usd, tokens });
});

test.each(['', '-1', '1,50', '2M', 'tokens=1.5', 'usd=1,usd=2'])('%j is no budget', (typed) => {
  expect(() => readBudget(typed)).toThrow('is not a budget');
});

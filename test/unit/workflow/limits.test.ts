import fc from 'fast-check';
import { expect, test } from 'vitest';
import { completionsAt } from '../../../src/workflow/assist/completion';
import type { GraphEdit } from '../../../src/workflow/edits/graph-edit';
import { planEdit } from '../../../src/workflow/edits/plan-edit';
import { applySplices } from '../../../src/workflow/edits/splices';
import { parseWorkflow } from '../../../src/workflow/parse';
import { onlyProblemOf, tasks, workflowOf } from './parsing';
import { SAMPLES } from './samples';

const MIB = 1024 * 1024;
const numbers = (count: number) => Array.from({ length: count }, (_, index) => index);
const yamlOf = (lines: string[]) => `tasks:\n${lines.map((line) => `- {${line}}\n`).join('')}`;

const chain = (count: number) =>
  yamlOf(
    numbers(count).map(
      (n) =>
        `id: t${n}, prompt: Read ${n + 1}.md, outputs: ${n}.md${n + 1 < count ? `, needs: t${n + 1}` : ''}`,
    ),
  );
const join = (count: number) => {
  const parts = numbers(count - 1).map((n) => ({ id: n, run: 'x' }));
  return JSON.stringify({ tasks: [...parts, { id: 'all', run: 'x', needs: numbers(count - 1) }] });
};

/** Processor time, which other work on the machine hardly changes. */
function millisecondsFor(work: () => unknown) {
  const before = process.cpuUsage();
  work();
  return process.cpuUsage(before).user / 1000;
}

test.each([
  ['a chain', chain],
  ['one wide join', join],
])('10,000 tasks as %s take linear time', (_, shape) => {
  const [small, large] = [shape(1000), shape(10_000)];
  const base = Math.max(
    20,
    millisecondsFor(() => workflowOf(small)),
  );
  const time = millisecondsFor(() => expect(workflowOf(large).tasks).toHaveLength(10_000));
  // Quadratic work would take a hundred times as long.
  expect(time).toBeLessThan(base * 30);
});

test('a cycle through 10,000 tasks is shown by its ends', () => {
  const ring = numbers(10_000).map((n) => ({ id: n, run: 'x', needs: (n + 1) % 10_000 }));
  const { message } = onlyProblemOf(JSON.stringify({ tasks: ring }));
  expect(message).toMatch(/0 → 1 → .* → \(9951 more\) → .* → 9999 → 0,/);
});

const doubling = (first: string, next: (alias: string) => string) =>
  [`x-0: &a0 ${first}`, ...numbers(40).map((n) => `x-${n + 1}: &a${n + 1} ${next(`*a${n}`)}`)].join(
    '\n',
  );

test.each<[string, string, () => string]>([
  ['a large file', '8 MiB', () => `# ${'字'.repeat(3 * MIB)}`],
  [
    'a large prompt',
    '1 MiB',
    () => JSON.stringify({ tasks: [{ id: 'a', prompt: 'é'.repeat(MIB / 2 + 1) }] }),
  ],
  ['too many tasks in YAML', '10,000 tasks', () => `tasks:\n${'- id: a\n'.repeat(500_000)}`],
  ['one task too many in YAML', '10,000 tasks', () => `tasks:\n${'- a\n'.repeat(10_001)}`],
  ['too many tasks in JSON', '10,000 tasks', () => join(10_001)],
  ['deep brackets', '100 levels', () => `metadata: ${'['.repeat(MIB)}`],
  ['deep dashes', '100 levels', () => `metadata:\n${'- '.repeat(MIB)}`],
  ['deep JSON', '100 levels', () => '{"a":'.repeat(MIB)],
  ['aliases that double', 'Aliases may expand', () => doubling('[x]', (a) => `[${a}, ${a}]`)],
  [
    'merge keys that double',
    'Aliases may expand',
    () => doubling('{ a: 1 }', (a) => `{ <<: [${a}, ${a}] }`),
  ],
])('%s: refused quickly and by name', (_, name, make) => {
  const text = make();
  const time = millisecondsFor(() => {
    expect(onlyProblemOf(text)).toMatchObject({
      code: 'limit',
      message: expect.stringContaining(name) as string,
    });
  });
  expect(time).toBeLessThan(3000);
});

test.each([
  tasks('id: a, run: "a\\0"'),
  tasks('id: a, run: x, check: "a\\0"'),
  tasks('id: a, run: x, env: { A: "a\\0" }'),
  `finalCheck: "a\\0"\n${tasks('id: a, run: x')}`,
  `workspace: { setup: "a\\0" }\n${tasks('id: a, run: x')}`,
])('a NUL, which would cut a command or a variable short, is refused in %j', (text) => {
  expect(onlyProblemOf(text).message).toContain('cannot hold a NUL');
});

test('a prompt of exactly 1 MiB is searched for paths', () => {
  const prompt = `${'a/'.repeat(MIB / 2 - 3)} a/b.c`;
  expect(
    onlyProblemOf(tasks('id: a, run: x, outputs: a/b.c', `id: b, prompt: ${prompt}`)).code,
  ).toBe('missing-dependency');
});

const EDITS: ((id: string) => GraphEdit)[] = [
  (id) => ({ kind: 'add-task', id: 'new', dependencies: [], dependents: [id] }),
  (id) => ({ kind: 'remove', tasks: [id], edges: [] }),
  (id) => ({ kind: 'rename', from: id, to: 'new' }),
  (id) => ({ kind: 'duplicate', copies: [{ of: id, id: 'new' }] }),
  (id) => ({ kind: 'set-fields', task: id, changes: [{ path: ['prompt'], value: 'One\nTwo' }] }),
];

test('damaged input gives a workflow or a located error', () => {
  const junk = fc.oneof(
    fc.constantFrom(
      ...Array.from('\n\t\r\0 :-?,[]{}"\'#&*!|>%@\\/'),
      '<<: ',
      '*base',
      '&base ',
      '---\n',
      '? ',
      '!!set ',
      '\uFEFF',
      '\uD83D',
      '__proto__: ',
    ),
    fc.string({ unit: 'binary', maxLength: 4 }),
  );
  const damage = fc.record({ at: fc.nat(2000), cut: fc.constantFrom(0, 0, 1, 3, 20, 2000), junk });
  const sample = fc.constantFrom(...Object.values(SAMPLES).filter((text) => text.length > 50));
  const property = fc.property(
    sample,
    fc.array(damage, { minLength: 1, maxLength: 4 }),
    (clean, damages) => {
      const text = damages.reduce((typed, { at, cut, junk }) => {
        const start = at % (typed.length + 1);
        return typed.slice(0, start) + junk + typed.slice(start + cut);
      }, clean);
      const { workflow, diagnostics, partial } = parseWorkflow(text);
      expect(workflow === null).toBe(diagnostics.some(({ severity }) => severity === 'error'));
      // Nor does the editor stumble over it.
      const cursor = damages[0]!.at % (text.length + 1);
      for (const { start, end } of completionsAt(text, cursor, text.startsWith('{'))) {
        expect(start <= cursor && cursor <= end).toBe(true);
      }
      const plan = planEdit(
        text,
        EDITS[cursor % EDITS.length]!(partial?.tasks[0]?.id ?? 'a'),
        'yaml',
      );
      if ('splices' in plan)
        expect(parseWorkflow(applySplices(text, plan.splices)).partial).not.toBeNull();
      const lines = text.split(/\r\n?|\n/);
      for (const { line, column, message } of diagnostics) {
        expect(column).toBeGreaterThan(0);
        expect(column).toBeLessThanOrEqual(lines[line - 1]!.length + 2);
        expect(message).toMatch(/^\P{Cc}+\.$|\?$/u);
      }
    },
  );
  fc.assert(property, { seed: 5, numRuns: 1000 });
});

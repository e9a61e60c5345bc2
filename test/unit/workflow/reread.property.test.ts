import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_TASKS } from '../../../src/workflow/limits';
import { readTree } from '../../../src/workflow/syntax/read-tree';
import { rereadTree, type KnownTree } from '../../../src/workflow/syntax/reread-tree';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 14);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 60);

const YAML_TASKS = [
  '- id: a\n  run: make # why',
  '# Above.\n- id: "b"\n  needs: [a, \'c\']\n',
  '- id: c\n  prompt: |+\n    One "line"\n\n',
  "- id: d\n  prompt: >-\n    It's [\n    folded\n  env:\n    A: 1",
  '- { id: e, run: x }',
  '- id: f\n  needs:\n  - a\n  title:',
  '- <<: *base\n  id: g',
  '- id: h\n  check: &base { agent: claude }',
];
const JSON_TASKS = [
  '{ "id": "a", "run": "make" }, // why',
  '/* Above. */\n{\n  "id": "b",\n  "needs": ["a", 1]\n},',
  '{ "id": "c", "prompt": "It\'s [ \\"x\\"" },',
];
const FLOW_TASKS = ['{ id: a, run: make }, # why', '{ id: "b",\n  needs: [a, \'c\'] },'];

const listOf = (tasks: string[], pad: string) =>
  fc
    .array(fc.constantFrom(...tasks), { minLength: 10, maxLength: 16 })
    .map((picked) => picked.join('\n').replace(/^(?=.)/gm, pad));
const yaml = (pad: string) =>
  listOf(YAML_TASKS, pad).map(
    (tasks) => `x-base: &base { agent: codex }\ntasks:\n${tasks}\nfinalCheck: *base\n`,
  );
const file = fc.oneof(
  yaml('  '),
  yaml(''),
  yaml('  ').map((text) => text.replaceAll('\n', '\r\n')),
  listOf(JSON_TASKS, '    ').map(
    (tasks) => `{\n  "tasks": [\n${tasks}\n  ],\n  "finalReview": true\n}\n`,
  ),
  listOf(FLOW_TASKS, '  ').map((tasks) => `tasks: [\n${tasks}\n]\n`),
);

const TYPED = [
  ...['', 'x', ' ', '  ', '\t', '\n', ':', ': ', '-', '- ', ',', '#', ' #', '"', "'", '\\', '?'],
  ...['[', ']', '{', '}', '|', '>', '&base ', '*base', '!', '/*', '*/', '//', '\n---\n', '\n...\n'],
  ...[
    '\n  - id: new\n',
    '\n- id: new\n',
    '\nother:\n',
    '\ntasks:\n',
    '\nother: |\n',
    '\n    promp',
  ],
];
const key = fc.record({
  at: fc.noBias(fc.nat(9999)),
  removed: fc.constantFrom(0, 0, 0, 1, 1, 2, 30),
  typed: fc.constantFrom(...TYPED),
});

function knownTree(text: string): KnownTree {
  const tree = readTree(text);
  return 'root' in tree ? { text, tree } : expect.fail(`Unreadable:\n${text}`);
}

test('reading only what changed gives the tree or the faults of the whole text', () => {
  const outcomes = { root: 0, faults: 0 };
  const property = fc.property(
    file,
    fc.array(key, { minLength: 6, maxLength: 6 }),
    (first, keys) => {
      let known = knownTree(first);
      for (const { at, removed, typed } of keys) {
        const start = at % known.text.length;
        const text = known.text.slice(0, start) + typed + known.text.slice(start + removed);
        const [whole, quick] = [readTree(text), rereadTree(text, known, readTree)];
        if (quick) outcomes['root' in quick ? 'root' : 'faults']++;
        if (quick) expect(quick, `${JSON.stringify(typed)} at ${start} of\n${text}`).toEqual(whole);
        if ('root' in whole) known = { text, tree: whole };
      }
    },
  );
  fc.assert(property, { seed: SEED, numRuns: CASES, endOnFailure: true });
  expect(Math.min(outcomes.root, outcomes.faults)).toBeGreaterThan(CASES / 2);
});

const tasks = (count: number) =>
  `description: Many\ntasks:\n${Array.from({ length: count }, (_, id) => `  - id: t${id}\n    run: make\n`).join('')}`;

test.each([
  ['id: t100\n', 'id: t100x\n'],
  ['id: t100\n', 'id: t100\n    promp\n'],
  ['id: t100\n', 'id: t100\n  - id: new\n'],
  ['Many', 'Many more'],
])('the parser sees only a few tasks when %j becomes %j', (before, after) => {
  const text = tasks(200).replace(before, after);
  const lengths: number[] = [];
  const tree = rereadTree(text, knownTree(tasks(200)), (short) => {
    lengths.push(short.length);
    return readTree(short);
  });
  expect(tree).toEqual(readTree(text));
  expect(Math.max(...lengths)).toBeLessThan(tasks(12).length);
});

test('one task too many is left to the parser to refuse', () => {
  const full = JSON.stringify({ tasks: Array.from({ length: MAX_TASKS }, () => 1) });
  expect(rereadTree(full.replace(']', ',2]'), knownTree(full), readTree)).toBeNull();
});

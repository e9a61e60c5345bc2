import { expect, test } from 'vitest';
import type { GraphEdit } from '../../../src/workflow/edits/graph-edit';
import { planEdit } from '../../../src/workflow/edits/plan-edit';
import { applySplices } from '../../../src/workflow/edits/splices';
import { SAMPLES } from './samples';

function edited(text: string, edit: GraphEdit, format: 'yaml' | 'json' = 'yaml') {
  const plan = planEdit(text, edit, format);
  return 'refusal' in plan ? plan.refusal : applySplices(text, plan.splices);
}

const add = (id: string, ...dependencies: string[]): GraphEdit => ({
  kind: 'add-task',
  id,
  dependencies,
  dependents: [],
});
const remove = (...tasks: string[]): GraphEdit => ({ kind: 'remove', tasks, edges: [] });
const set = (task: string | null, path: string, value: unknown): GraphEdit => ({
  kind: 'set-fields',
  task,
  changes: [{ path: path.split('.'), value }],
});

test('an empty file becomes a tidy one', () => {
  const edits = [
    add('a'),
    add('b', 'a'),
    set('a', 'prompt', 'One\nTwo'),
    set('a', 'title', 'A'),
    set(null, 'defaults.agent', 'codex'),
  ];
  expect(edits.reduce((text, edit) => edited(text, edit), '')).toBe(`defaults:
  agent: codex
tasks:
  - id: a
    title: A
    prompt: |-
      One
      Two
  - id: b
    dependencies: [a]
`);
  expect(edits.slice(0, 2).reduce((text, edit) => edited(text, edit, 'json'), '')).toBe(`{
  "tasks": [
    {
      "id": "a"
    },
    {
      "id": "b",
      "dependencies": ["a"]
    }
  ]
}
`);
});

test.each<[keyof typeof SAMPLES, GraphEdit, string, string]>([
  [
    'tidy.yaml',
    add('docs', 'plan'),
    'write .\n',
    'write .\n\n  - id: docs\n    dependencies: [plan]\n',
  ],
  [
    'tidy.yaml',
    remove('format'),
    '\n  - id: format\n    dependencies: [ server, page ]\n    run: npx prettier --write .\n',
    '',
  ],
  [
    'tidy.yaml',
    { kind: 'connect', from: 'server', to: 'page' },
    'contract\n',
    'contract\n      - server\n',
  ],
  [
    'tidy.yaml',
    { kind: 'remove', tasks: [], edges: [{ from: 'page', to: 'format' }] },
    '[ server, page ]',
    '[ server ]',
  ],
  ['tidy.yaml', set('plan', 'title', "It's new"), "'Design the API'", "'It''s new'"],
  ['tidy.yaml', set('page', 'title', null), 'title: The page\n    ', ''],
  ['tidy.yaml', set('page', 'env', { PORT: '81' }), '80 #', '81 #'],
  ['tidy.yaml', set('server', 'check', ['make']), 'check: npm test', 'check: make'],
  ['tidy.yaml', set(null, 'defaults.agent', 'codex'), 'claude #', 'codex #'],
  ['loose.yaml', add('x', '1'), 'Four}', 'Four}\n- ID: x\n  depends_on: [1]'],
  ['loose.yaml', set('1', 'review', false), 'autoAccepted: none', 'autoAccepted: always'],
  ['loose.yaml', set('1', 'prompt', 'A\nB\n'), 'One # first', '| # first\n      A\n      B'],
  ['loose.yaml', set(null, 'maxConcurrency', 3), '"2"', '3'],
  ['anchored.yaml', set('b', 'agent', 'claude'), 'id: b\n', 'id: b\n    agent: claude\n'],
  ['anchored.yaml', set('b', 'agent', null), 'id: b\n', 'id: b\n    agent: null\n'],
  [
    'commented.json',
    add('c'),
    '"Two",\n    },\n',
    '"Two",\n    },\n    {\n      "id": "c"\n    },\n',
  ],
])('%s takes %j and nothing else', (name, edit, before, after) => {
  expect(edited(SAMPLES[name], edit)).toBe(SAMPLES[name].replace(before, after));
});

const cut = (from: string, to: string): GraphEdit => ({
  kind: 'remove',
  tasks: [],
  edges: [{ from, to }],
});
/** A task `a`, and a task `b` with these lines. */
const withB = (lines: string) =>
  `tasks:\n  - id: a\n    run: x\n  - id: b\n${lines.replace(/^(?=.)/gm, '    ')}\n    agent: codex\n`;

test.each<[string, GraphEdit, string]>([
  ['needs: [a] # why', cut('a', 'b'), '# why'],
  ['needs: # why\n  # first\n  - a # this', cut('a', 'b'), '# why\n# first\n# this'],
  ['needs:\n  - a # this\n  - c', cut('a', 'b'), 'needs:\n  # this\n  - c'],
  ['needs: [a, # this\n  c]', cut('a', 'b'), 'needs: [ # this\n  c]'],
  ['timeout: 5m # slow', set('b', 'timeout', null), '# slow'],
  ['run: |\n  x\ntimeout: 5m\n    # slow', set('b', 'timeout', null), 'run: |\n  x\n# slow'],
  ['check: # all\n  - x # one', set('b', 'check', []), '# one\ncheck: [] # all'],
  [
    'prompt: >\n  One\n  two.',
    set('b', 'prompt', 'One more two.\n'),
    'prompt: >\n  One more\n  two.',
  ],
  [
    'prompt: >\n  One\n  two.',
    set('b', 'prompt', 'One two.\nEnd'),
    'prompt: >\n  One\n  two.\n\n  End',
  ],
  ['prompt: >- # c\n  One\n  two', set('b', 'prompt', 'New\n'), 'prompt: >- # c\n  New'],
  ['prompt: |-\n    One', set('b', 'prompt', 'Two'), 'prompt: |-\n    Two'],
  ['prompt: |+\n  One\n', set('b', 'prompt', 'Two'), 'prompt: |+\n  Two\n'],
  ['prompt: |\n  One', set('b', 'prompt', ' One\nTwo'), 'prompt: |2\n   One\n  Two'],
  ['prompt: |+\n  One\ntimeout: 5m\n', set('b', 'timeout', null), 'prompt: |+\n  One'],
  ['prompt: One\n  two', set('b', 'prompt', 'One two three'), 'prompt: One\n  two three'],
  [
    'prompt: >\n  One',
    set('b', 'prompt', 'word '.repeat(21).trim()),
    `prompt: >\n  ${'word '.repeat(16).trim()}\n  ${'word '.repeat(5).trim()}`,
  ],
])('%j takes %j with its comments and style', (before, edit, after) => {
  expect(edited(withB(before), edit)).toBe(withB(after));
});

test('a removed task takes its own comments, and leaves all others', () => {
  const text = `tasks:
  # First part

  # About a,
  # at length.
  - id: a # short
    run: x
    # More about a.

  # About b.
  - id: b
    needs: [a] # why
  # - id: old
  #   run: x
  - id: c
  # The end.
`;
  expect(edited(text, remove('a', 'c'))).toBe(`tasks:
  # First part

  # About b.
  - id: b
    # why
  # - id: old
  #   run: x
  # The end.
`);
});

test.each(['  #  timeout: 5m\n', '  #   description: |\n  #     Not now.\n'])(
  'a removed task leaves %j to the task above',
  (field) => {
    const above = `tasks:\n  - id: a\n    run: x\n${field}`;
    const own = '  # About b:\n  #   input: none\n';
    expect(edited(`${above}  - id: b\n`, remove('b'))).toBe(above);
    expect(edited(`${above}${own}  - id: b\n`, remove('b'))).toBe(above);
  },
);

test('a new first field does not part a key from the comment above it', () => {
  const text = 'defaults:\n  # For now.\n  timeout: 5m\n';
  expect(edited(text, set(null, 'defaults.agent', 'codex'))).toBe(
    'defaults:\n  agent: codex\n  # For now.\n  timeout: 5m\n',
  );
});

test('typing in a prompt inserts only what was typed, without empty lines around it', () => {
  const text = SAMPLES['windows.yaml'];
  const prompt = '\nRead docs/search.md twice.\n\n# Not a comment\nWrite docs/search-api.md.\n\n  ';
  const at = text.indexOf('search.md.') + 'search.md'.length;
  expect(planEdit(text, set('plan', 'prompt', prompt), 'yaml')).toEqual({
    splices: [{ start: at, end: at, text: ' twice' }],
  });
});

test('a rename reaches into anchors, and keeps them', () => {
  const text = SAMPLES['anchored.yaml'];
  expect(edited(text, { kind: 'rename', from: 'a', to: 'z' })).toBe(text.replace(/\ba\b/g, 'z'));
});

test('an anchor whose value changes goes to its first alias', () => {
  const text = SAMPLES['anchored.yaml'];
  expect(edited(text, { kind: 'connect', from: 'e', to: 'c' })).toBe(
    text.replace('&both [a, b]', '[a, b, e]').replace('*both', '&both [a, b]'),
  );
});

test.each<[GraphEdit, string]>([
  [{ kind: 'connect', from: 'format', to: 'plan' }, 'cycle: plan → format → server → plan'],
  [{ kind: 'rename', from: 'plan', to: 'page' }, 'already has the id "page"'],
  [add('@x'), 'reserved'],
  [add(' '), 'needs an id'],
  [set('gone', 'title', 'x'), 'no task "gone"'],
  [set('plan', 'colour', 'x'), 'no field "colour"'],
])('refuses %j', (edit, reason) => {
  expect(planEdit(SAMPLES['tidy.yaml'], edit, 'yaml')).toEqual({
    refusal: expect.stringContaining(reason) as string,
  });
});

test('refuses to edit a broken text', () => {
  expect(edited('tasks: [', add('a'))).toBe('The text has an error. Correct it first.');
});

test('removing a field two levels down leaves the one beside it', () => {
  const text = 'defaults:\n  budget: { usd: 5, tokens: 100 }\ntasks: []\n';
  expect(edited(text, set(null, 'defaults.budget.usd', null))).toBe(text.replace('usd: 5, ', ''));
});

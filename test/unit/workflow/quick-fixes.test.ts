import { describe, expect, test } from 'vitest';
import { parseWorkflow } from '../../../src/workflow/parse';
import { fixesOf } from './fixing';
import { onlyProblemOf, problemsOf, tasks } from './parsing';

/** Tasks `a` and `b`, and a third with these lines. */
function yaml(lines: string) {
  const work = /^(prompt|run|command|cmd):/m.test(lines) ? '' : '\nprompt: Go';
  const fields = `${lines}${work}`.replace(/^(?=.)/gm, '    ');
  return `${tasks('id: a, run: x', 'id: b, run: x')}  - id: c\n${fields}\n`;
}

function json(fields: string) {
  const work = /"(run|command)"/.test(fields) ? '' : ', "prompt": "Go"';
  return `{"tasks": [{"id": "a", "run": "x"}, {"id": "b", "run": "x"}, {"id": "c", ${fields}${work}}]}`;
}

async function expectClearFix(text: string, fixed: string) {
  // One mistake may be two problems, as an unknown key and the missing prompt are.
  expect(await fixesOf(text)).toMatchObject([{ preferred: true, fixed }]);
  expect(problemsOf(fixed)).toEqual([]);
}

describe('one clear reading has a preferred fix', () => {
  test.each([
    ['titel: y', 'title: y'],
    ['command: ls', 'run: ls'],
    ['cmd: ls', 'run: ls'],
    ['note: Why # kept', 'description: Why # kept'],
    ['time: 5m', 'timeout: 5m'],
    ['review: ture', 'review: true'],
    ['review: "flase"', 'review: false'],
    ['mode: acceptEdit', 'mode: acceptEdits'],
    ['agent: codex\nmode: atuo', 'agent: codex\nmode: auto'],
    ['needs: [a b]', 'needs: [a, b]'],
    ['needs: a b # why', 'needs: [a, b] # why'],
    ['needs: a b, a', 'needs: a, b, a'],
    ['needs:\n  - a b # why', 'needs:\n  - a\n  - b # why'],
    ['outputs: a.md, b.md', 'outputs: [a.md, b.md]'],
    ['outputs: a.md,b.md', 'outputs: [a.md, b.md]'],
    ['outputs: [a.md b.md, c.md]', 'outputs: [a.md, b.md, c.md]'],
    ['prompt: Fix this: now', 'prompt: "Fix this: now"'],
    ['prompt: Fix this: now\n  and then: stop', 'prompt: "Fix this: now\n  and then: stop"'],
    ['prompt: Fix this: #12', 'prompt: "Fix this: #12"'],
    [`prompt: Say: "it's \\n"`, `prompt: 'Say: "it''s \\n"'`],
    ['prompt: `a.ts` is slow', 'prompt: "`a.ts` is slow"'],
    ['title: [WIP] Search', 'title: "[WIP] Search"'],
    ['prompt: Fix issue #12', 'prompt: "Fix issue #12"'],
    ['prompt: Fix\n  issue # 12 now', 'prompt: "Fix\n  issue # 12 now"'],
    ['run: git commit -m "Fix #12"', `run: 'git commit -m "Fix #12"'`],
    ['run: ! grep x y', 'run: "! grep x y"'],
    ['run: [ -f x ]', 'run: "[ -f x ]"'],
    ['run: [ -f x ] && make', 'run: "[ -f x ] && make"'],
    ['check: [ -f x ] # why', 'check: "[ -f x ]" # why'],
    ['check: [ ! -f x ]', 'check: "[ ! -f x ]"'],
    ['check:\n  - [ -f x ]', 'check:\n  - "[ -f x ]"'],
    ['check:\n  - [ "$A" = b ]', `check:\n  - '[ "$A" = b ]'`],
    ['run: | # why\n  one\n  two', 'run: | # why\n  set -e\n  one\n  two'],
    ['run: >\n  one\n\n  two', 'run: >\n  set -e; one\n\n  two'],
    ['run: "one\\ntwo"', 'run: "set -e\\none\\ntwo"'],
  ])('%j', async (typed, meant) => {
    await expectClearFix(yaml(typed), yaml(meant));
    const windows = (lines: string) => yaml(lines).replaceAll('\n', '\r\n');
    await expectClearFix(windows(typed), windows(meant));
  });

  test.each([
    ['"agent": "codx"', '"agent": "codex"'],
    ['"command": "ls"', '"run": "ls"'],
    ['"review": "ture"', '"review": true'],
    ['"review": ture', '"review": true'],
    ['"mode": "acceptEdit"', '"mode": "acceptEdits"'],
    ['"needs": ["a b"]', '"needs": ["a", "b"]'],
    ['"needs": "a b"', '"needs": ["a", "b"]'],
    ['"outputs": "a.md, b.md"', '"outputs": ["a.md", "b.md"]'],
    ['"run": "one\\ntwo"', '"run": "set -e\\none\\ntwo"'],
  ])('%s', (typed, meant) => expectClearFix(json(typed), json(meant)));

  test.each([
    [tasks('id: "a, b", run: x', 'id: c, run: x, needs: [a b]'), '[a b]', '["a, b"]'],
    [tasks('id: a, run: x', 'id: 1st, run: x', 'id: c, run: x, needs: "a, 1ts"'), '1ts', '1st'],
    [
      '{"tasks": [{"id": "t12", "run": "x"}, {"id": "b", "run": "x", "needs": [12]}]}',
      '[12]',
      '["t12"]',
    ],
    [
      tasks('id: a, run: x, outputs: a.md', 'id: b, prompt: Read a.md'),
      'id: b,',
      'id: b, dependencies: [a],',
    ],
  ])('%j', (text, typed, meant) => expectClearFix(text, text.replace(typed, meant)));
});

describe('several readings are offered, and none is preferred', () => {
  test.each(['#TODO reword', '# 2 retries are enough'])('%s may be a remark', async (comment) => {
    expect(await fixesOf(yaml(`prompt: Fix it ${comment}`))).toMatchObject([{ preferred: false }]);
  });

  test.each([
    [yaml('timeout: 30'), '30', ['30s', '30m', '30h']],
    [json('"timeout": 30'), '30', ['"30s"', '"30m"', '"30h"']],
    [yaml('timeout: 3600'), '3600', ['3600s', '3600m']],
    [yaml('prompt: Do: it # now'), 'Do: it # now', ['"Do: it # now"', '"Do: it" # now']],
    [yaml('prompt: Go review: true'), 'Go review: true', ['"Go review: true"']],
    [yaml('check:\n  - echo a: b'), 'echo a: b', ['"echo a: b"']],
    [
      tasks('id: step1, run: x', 'id: step2, run: x', 'id: c, run: x, needs: [step]'),
      '[step]',
      ['[step1]', '[step2]'],
    ],
  ])('%j', async (text, typed, readings) => {
    expect(await fixesOf(text)).toMatchObject(
      readings.map((meant) => ({ preferred: false, fixed: text.replace(typed, meant) })),
    );
  });

  test('either of two tasks with one output may come first', async () => {
    const text = tasks('id: a, run: x, outputs: x.md', 'id: b, run: x, outputs: x.md');
    expect(await fixesOf(text)).toMatchObject([
      { preferred: false, title: 'Make "b" depend on "a"' },
      { preferred: false, title: 'Make "a" depend on "b"' },
    ]);
  });
});

const STEPS = tasks('id: step1, run: x', 'id: c, run: x, needs: [step1, step2]');
const CYCLE = tasks('id: a, run: x, needs: [tests]', 'id: test, run: x, needs: a');

test.each([
  STEPS,
  CYCLE,
  tasks('id: build, run: x', 'id: c, run: x, needs: [build, buidl]'),
  tasks('id: build, run: x', 'id: c, run: x, needs: [build x]'),
  ...['cmd', 'if', 'ids', 'prompts', 'role', 'node'].map((key) =>
    tasks(`id: a, prompt: Go, ${key}: x`),
  ),
  yaml('autoAccepted: none\nreveiw: true'),
  yaml('review: maybe'),
  yaml('run: [make, make test]'),
  yaml('prompt: "Fix this: now'),
  yaml('check: [make'),
  yaml('check: [[ -n $X ]]'),
  yaml('prompt: *missing'),
  yaml('prompt: Go\n  review: true'),
  yaml('outputs: src/{a,b}.ts'),
  json('"title": ["a", "b"]'),
])('neither a fix nor the message gives harmful advice on %j', async (text) => {
  const { diagnostics } = parseWorkflow(text);
  expect(diagnostics).not.toEqual([]);
  expect(diagnostics.map(({ message }) => message).join()).not.toContain('Did you mean');
  expect(await fixesOf(text)).toEqual([]);
});

describe('whatever a diagnostic proposes is tried first', () => {
  test.each([
    ['drops a word', yaml('needs: [a b]'), 'a'],
    ['repeats a dependency', STEPS, 'step1'],
    ['closes a cycle', CYCLE, 'test'],
    ['repeats a key', yaml('tag: src'), 'id'],
    ['trades one problem for another', yaml('role: tester'), 'mode'],
    [
      'overrides a value',
      `x-a: &a { review: true }\n${tasks('id: a, run: x, <<: *a, preview: false')}`,
      'review',
    ],
  ])('and refused if it %s', async (_, text, replaceWith) => {
    const diagnostic = { ...onlyProblemOf(text), fix: { replaceWith } };
    expect(await fixesOf(text, [diagnostic])).toEqual([]);
  });

  test('and problems that a syntax error hid do not count against its fix', async () => {
    const text = yaml('prompt: Fix this: now\nreview: maybe\ntimeout: soon');
    expect(await fixesOf(text)).toMatchObject([{ title: 'Put the text in quotes' }]);
  });

  test('and each of two texts without quotes has its fix', async () => {
    const text = `${yaml('prompt: Fix this: now')}  - id: d\n    prompt: Then: this\n`;
    expect((await fixesOf(text)).map(({ diagnostic }) => diagnostic.line)).toEqual([5, 7]);
  });
});

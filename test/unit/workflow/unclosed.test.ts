import { expect, test } from 'vitest';
import { parseWorkflow } from '../../../src/workflow/parse';
import { onlyProblemOf } from './parsing';

const around = (line: string, later: string) =>
  `tasks:\n  - id: a\n    ${line}\n  - id: b\n    prompt: ${later}\n  - id: c\n    run: make\n`;

/** The text has a `§` before the opening that is not closed. */
function expectMarked(marked: string) {
  for (const lineBreak of ['\n', '\r\n']) {
    const lines = marked.split('\n');
    const line = lines.findIndex((each) => each.includes('§')) + 1;
    const column = lines[line - 1]!.indexOf('§') + 1;
    const problem = onlyProblemOf(lines.join(lineBreak).replace('§', ''));
    expect(problem).toMatchObject({ code: 'syntax', line, column, endLine: line });
    expect(problem.message).toMatch(/not closed|closing quote/);
  }
}

test.each([
  'prompt: §"hi',
  "prompt: §'hi",
  'prompt: §"',
  'prompt: §"hi\n      there',
  'needs: §[b, c',
  'needs: §[',
  'needs: §[b,\n      c',
  'needs: ["b", §"c]',
  'env: §{ A: 1',
  'env: { A: §[1 }',
  'env: §{ A: [1]',
  "env: { A: §'1 }",
])('%j is marked where it opens, whatever follows', (line) => {
  for (const later of ['x', '"x"', "'x'", "it's", '[x]', '{ x: y }', '|\n      "x" ]']) {
    expectMarked(around(line, later));
  }
});

test.each([
  'tasks:\n  - id: a\n    prompt: §"hi',
  'tasks:\n  - §{ id: a, run: x\n  - { id: b, run: x }\n',
  'tasks: [\n  §{ id: a, run: x,\n  { id: b, run: x },\n]\n',
  'tasks: [\n  { id: a, run: §"x },\n  { id: b, run: "y" },\n]\n',
  'tasks: §[\n  { id: a, run: x },\nfinalCheck: x\n',
  '{ tasks: [\n  { id: a, run: §"x },\n  { id: b, run: y },\n] }\n',
  '{\n  "tasks": [\n    { "id": "a", "run": §"x },\n    { "id": "b", "run": "y" }\n  ]\n}\n',
  '{\n  "tasks": [\n    §{ "id": "a", "run": "x",\n    { "id": "b", "run": "y" }\n  ]\n}\n',
  '{\n  "tasks": [\n    { "id": "a", "needs": §["b",\n      "run": "y" }\n  ]\n}\n',
  '{\n  "defaults": §{ "agent": "codex",\n  "tasks": [{ "id": "a", "run": "x" }]\n}\n',
  '§{\n  "tasks": [{ "id": "a", "run": "x" }]\n',
])('%j is marked where it opens', expectMarked);

test.each([
  around('prompt: [WIP] Do it', 'x'),
  around('prompt: "Hello", she said', 'x'),
  around('prompt: "One\n      and "two" more"', 'x'),
  around('needs: [b]]', 'x'),
  '{ "tasks": [{ "id": "a", "run": "x" }]] }',
])('%j has another fault', (text) => {
  const messages = parseWorkflow(text).diagnostics.map(({ message }) => message);
  expect(messages).not.toEqual([]);
  expect(messages.join()).not.toContain('not closed');
});

test('an unclosed bracket above many tasks is not taken for deep nesting', () => {
  expectMarked(around('needs: §[b', 'x') + '  - id: d\n    run: x\n'.repeat(200));
});

test('a fault above an unclosed quote is still told', () => {
  const { diagnostics } = parseWorkflow(`description: a: b\n${around('prompt: "hi', 'x')}`);
  expect(diagnostics.map(({ line }) => line)).toEqual([1, 4]);
});

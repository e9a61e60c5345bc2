import { expect } from 'vitest';
import { parseWorkflow } from '../../../src/workflow/parse';

export const CLEAN = `maxConcurrency: 2
executionMode: isolated-branches
defaults: { agent: claude, mode: acceptEdits }
finalReview: false
tasks:
  - id: plan
    prompt: |
      Design it.
      Write it down.
    review: true
  - id: server
    dependencies: [plan]
    prompt: Build it.
    check: [npm test]
  - id: format
    dependencies: [plan, server]
    run: make format
`;

/** The workflow of a text that must have no problem at all. */
export function workflowOf(text: string) {
  const { workflow, diagnostics } = parseWorkflow(text);
  expect(diagnostics).toEqual([]);
  return workflow!;
}

/** Such as `3:5 unknown-key`. */
export function problemsOf(text: string) {
  return parseWorkflow(text).diagnostics.map(
    ({ line, column, code }) => `${line}:${column} ${code}`,
  );
}

export function onlyProblemOf(text: string) {
  const { diagnostics } = parseWorkflow(text);
  expect(diagnostics).toHaveLength(1);
  return diagnostics[0]!;
}

/** A file with a task on each line from the second on, given by what stands between its braces. */
export function tasks(...lines: string[]) {
  return `tasks:\n${lines.map((line) => `  - { ${line} }\n`).join('')}`;
}

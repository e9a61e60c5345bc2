import { expect, test } from 'vitest';
import { parseWorkflow } from '../../../src/workflow/parse';

const TASKS = 'tasks: [{ id: a, prompt: Go }]';

/** Each problem with the text that it marks. */
function problemsOf(text: string) {
  return parseWorkflow(text).diagnostics.map(({ severity, code, line, column, endColumn }) => {
    const marked = text.split('\n')[line - 1]!.slice(column - 1, endColumn - 1);
    return `${severity} ${code} ${marked}`;
  });
}

test.each([
  ['tasks: [{ id: a, run: make, onUpstreamChange: keep }]', 'warning no-effect onUpstreamChange'],
  ['tasks: [{ id: a, prompt: Go, onUpstreamChange: kep }]', 'error invalid-value kep'],
  [`workspace: { setupInputs: a.lock }\n${TASKS}`, 'warning no-effect setupInputs'],
  [`workspace: { setup: make, setupInputs: [../a] }\n${TASKS}`, 'error invalid-value ../a'],
  [`integration: no\nfinalReview: true\n${TASKS}`, 'warning no-effect finalReview'],
  [`integration: false\ndagAutoAccepted: none\n${TASKS}`, 'warning no-effect dagAutoAccepted'],
  [`integration: false\nexecutionMode: shared-workspace\n${TASKS}`, 'error conflicting-keys false'],
])('%j has one problem', (text, problem) => {
  expect(problemsOf(text)).toEqual([problem]);
});

test.each([
  'defaults: { onUpstreamChange: keep }\ntasks: [{ id: a, run: make }]',
  'tasks: [{ id: a, run: make, onUpstreamChange: redo }]',
  `workspace: { setupInputs: [] }\n${TASKS}`,
  `integration: false\nfinalCheck: make\nfinalReview: false\n${TASKS}`,
])('%j has none', (text) => {
  expect(problemsOf(text)).toEqual([]);
});

test("a task's own policy comes before the default, which also reaches the board's tasks", () => {
  const defaults = 'defaults: { on_upstream_change: Keep }\n';
  const tasks = 'tasks: [{ id: a, prompt: Go }, { id: b, prompt: Go, onUpstreamChange: redo }]';
  const policies = (text: string, forBoard: boolean) =>
    parseWorkflow(text, { forBoard }).workflow!.tasks.map((task) => task.onUpstreamChange);

  expect(policies(defaults + tasks, false)).toEqual(['keep', 'redo']);
  expect(policies(defaults, true)).toEqual(['keep']);
});

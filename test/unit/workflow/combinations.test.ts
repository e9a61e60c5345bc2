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
  ['tasks: [{ id: a, prompt: Go, choose: first }]', 'warning no-effect choose'],
  ['tasks: [{ id: a, prompt: Go, candidates: 2, choose: frist }]', 'error invalid-value frist'],
  ['tasks: [{ id: a, prompt: Go, candidates: 21 }]', 'error invalid-value 21'],
  ['tasks: [{ id: a, prompt: Go, candidates: [codex] }]', 'error invalid-value codex'],
  [
    'tasks: [{ id: a, agent: codex, prompt: Go, candidates: [{ mode: plan }] }]',
    'error invalid-mode plan',
  ],
  [
    'tasks: [{ id: a, run: make, candidates: [{ agent: codex }] }]',
    'error conflicting-keys candidates',
  ],
  ['tasks: [{ id: a, run: make, check: { agent: codex } }]', 'error missing-prompt agent'],
  [
    'tasks: [{ id: a, run: make, check: [{ prompt: a, promptFile: b }] }]',
    'error conflicting-keys promptFile',
  ],
  [`finalCheck: [{ agent: codex, mode: plan, prompt: Go }]\n${TASKS}`, 'error invalid-mode plan'],
  [`finalFix: { agent: codex }\n${TASKS}`, 'warning no-effect finalFix'],
  [
    `executionMode: shared-workspace\nfinalCheck: { prompt: Go }\n${TASKS}`,
    'error conflicting-keys prompt',
  ],
  [
    'executionMode: shared-workspace\ntasks: [{ id: a, run: make, candidates: 2 }]',
    'error conflicting-keys candidates',
  ],
])('%j has one problem', (text, problem) => {
  expect(problemsOf(text)).toEqual([problem]);
});

test.each([
  'defaults: { onUpstreamChange: keep }\ntasks: [{ id: a, run: make }]',
  'tasks: [{ id: a, run: make, onUpstreamChange: redo }]',
  `workspace: { setupInputs: [] }\n${TASKS}`,
  `integration: false\nfinalCheck: make\nfinalReview: false\n${TASKS}`,
  `finalCheck: [make, { Agent: Codex, prompt: Go }]\nfinalFix: {}\n${TASKS}`,
  'tasks: [{ id: a, prompt: Go, candidates: [{}, { model: opus }], choose: In Order }]',
  "tasks: [{ id: a, run: make, candidates: '3', choose: { agent: codex } }]",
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

import { expect, test } from 'vitest';
import { completionsAt } from '../../../src/workflow/assist/completion';
import { parseWorkflow } from '../../../src/workflow/parse';

const GOOD = '{ command: [my-agent, "${{ prompt }}"] }';

const problemsOf = (agents: string, task = 'agent: mine', top = '') =>
  parseWorkflow(
    `${top}agents: { ${agents} }\ntasks: [{ id: a, prompt: x, ${task} }]`,
  ).diagnostics.map(({ severity, code, message }) => `${severity} ${code}: ${message}`);

test('a declaration may take the place of a preset, also in a file with inputs', () => {
  expect(problemsOf(`gemini: ${GOOD}`, 'agent: Gemini', 'inputs: { n: { default: x } }\n')).toEqual(
    [],
  );
});

test.each([
  ['mine: {}', /^error missing-command/],
  ['mine: { command: [] }', /^error missing-command/],
  ['mine: { command: "my-agent -p ${{ prompt }}" }', /^error invalid-value: No shell splits/],
  ['mine: [my-agent, "${{ prompt }}"]', /^error invalid-value: "mine" must be a mapping/],
  ['mine: { command: [my-agent, -p] }', /^error missing-prompt/],
  ['mine: { command: [my-agent, "${{ promt }}"] }', /^error unknown-expression/],
  ['mine: { command: [my-agent, "${{ inputs.n }}"] }', /read PLAIT_INPUT_N/],
  ['mine: { command: [my-agent, "${{ prompt }}"], doneWhen: idle }', /must be exit or finish/],
  ['mine: { command: [/bin/bash, -lc, "go ${{ prompt }}"] }', /^warning expression-in-command/],
  ['mine: { command: [env, A=1, bash, -c, -e, "go ${{ prompt }}"] }', /^warning expression-in/],
  ['mine: { command: [node, -e, "go(${{ prompt }})"] }', /^warning expression-in/],
  ['mine: { command: [my-agent, --dir, ~, "${{ prompt }}"] }', /must be text, but is "~"/],
  [`mine: ${GOOD}, Claude: ${GOOD}`, /is the name of Claude Code/],
  [`mine: ${GOOD}, MINE: ${GOOD}`, /^error duplicate-key/],
])('%s has one problem', (agents, problem) => {
  expect(problemsOf(agents)).toEqual([expect.stringMatching(problem)]);
});

test.each([
  ['agent: mine, model: big', /^warning no-effect: "model" has no effect on mine/],
  ['agent: mine, mode: yolo', /^warning no-effect/],
  ['agent: gemini, effort: high', /^warning no-effect: "effort" has no effect on Gemini CLI/],
  ['agent: opencode, mode: acceptEdits', /^error invalid-mode: .*Use auto or yolo/],
  ['agent: aider', /^error invalid-value: .*copilot or mine.*declare it under "agents"/],
  ['check: [{ agent: toString, prompt: y }]', /^error invalid-value/],
])('a task with %s has one problem', (task, problem) => {
  expect(problemsOf(`mine: ${GOOD}`, task)).toEqual([expect.stringMatching(problem)]);
});

test('a placeholder without quotes in brackets is told to get them', () => {
  const text =
    'agents:\n  mine:\n    command: [my-agent, ${{ prompt }}]\ntasks: [{ id: a, run: x }]';
  expect(parseWorkflow(text).diagnostics).toMatchObject([
    { line: 3, message: expect.stringContaining('quotes') },
  ]);
});

test('a misspelled name gets its fix', () => {
  const text = `agents: { reviewer: ${GOOD} }\ntasks: [{ id: a, prompt: x, agent: reviwer }]`;
  expect(parseWorkflow(text).diagnostics).toMatchObject([{ fix: { replaceWith: 'reviewer' } }]);
});

test('completion knows declared agents, presets and their modes', () => {
  const offered = (end: string) => {
    const text = `agents:\n  mine: ${GOOD}\n${end}`;
    return completionsAt(text, text.length, false).map(({ label }) => label);
  };
  const task = 'tasks:\n  - id: a\n    ';
  expect(offered(`${task}agent: `)).toEqual([
    'mine',
    'claude',
    'codex',
    'gemini',
    'opencode',
    'copilot',
  ]);
  expect(offered(`${task}agent: gemini\n    mode: `)).toEqual(['plan', 'auto_edit', 'yolo']);
  expect(offered(`${task}agent: mine\n    mode: `)).toEqual([]);
  expect(offered('  other:\n    ')).toEqual(['command', 'doneWhen']);
  expect(offered('  other:\n    doneWhen: ')).toEqual(['exit', 'finish']);
});

test.each(['[sh, -c, \'go "$1"\', sh, "${{ prompt }}"]', '[node, agent.js, -c, "${{ prompt }}"]'])(
  '%s keeps the prompt as text',
  (command) => {
    expect(problemsOf(`mine: { command: ${command} }`)).toEqual([]);
  },
);

test('no agent is called __proto__', () => {
  expect(problemsOf(`__proto__: ${GOOD}`, 'agent: __proto__')).toEqual([
    expect.stringMatching(/^error invalid-value/),
  ]);
});

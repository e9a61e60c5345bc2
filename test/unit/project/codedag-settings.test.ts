import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadWorkflow } from '../../../src/project/load';
import { useGitRepository } from '../../support/git-repository';
import { tasks } from '../workflow/parsing';

const SHARED = '.codedag/settings.jsonc';
const LOCAL = '.codedag/local/settings.local.jsonc';
const DAG = '.codedag/dags/team/w.yaml';
const PLAIN = tasks('id: 1, prompt: One');

const TEAM = `\uFEFF// The team's.\r
{
  "maxConcurrency": 2,
  "taskAutoAccepted": "none", /* Always look. */
  "dagAutoAccepted": "none",
  "defaultAgent": " Codex ",
  "availableAgents": ["Claude", "codex"],
}`;

function load(files: Record<string, string | Buffer>, workflow = DAG) {
  const repository = useGitRepository(null);
  repository.write({ [workflow]: PLAIN, ...files });
  return loadWorkflow(join(repository.path, workflow), null);
}

test('the settings give a workflow its defaults', async () => {
  expect(await load({ [SHARED]: TEAM })).toMatchObject({
    diagnostics: [],
    workflow: {
      maxConcurrency: 2,
      finalReview: true,
      defaults: { agent: 'codex' },
      tasks: [{ review: true }],
    },
  });
});

test('the local settings override them field by field', async () => {
  const local = '{ "maxConcurrency": 0, "dagAutoAccepted": "done", "defaultAgent": "claude" }';
  expect((await load({ [SHARED]: TEAM, [LOCAL]: local })).workflow).toMatchObject({
    maxConcurrency: null,
    finalReview: false,
    defaults: { agent: 'claude' },
    tasks: [{ review: true }],
  });
});

test.each([
  'taskAutoAccepted: always\ndagAutoAccepted: done\ndefaults: { agent: claude }',
  'finalReview: false\ndefaults: { agent: claude, review: false }',
])('the workflow overrides both with %j', async (fields) => {
  const text = `maxConcurrency: 7\n${fields}\n${PLAIN}`;
  expect((await load({ [LOCAL]: TEAM, [DAG]: text })).workflow).toMatchObject({
    maxConcurrency: 7,
    finalReview: false,
    defaults: { agent: 'claude' },
    tasks: [{ review: false }],
  });
});

test('other defaults in the workflow leave the review in place, and a task may opt out', async () => {
  const text = `defaults: { check: make }\n${PLAIN}  - { id: 2, run: x, autoAccepted: always }`;
  const { workflow } = await load({ [SHARED]: TEAM, [DAG]: text });
  expect(workflow?.tasks.map(({ review }) => review)).toEqual([true, false]);
});

test.each(['{}', '// Nothing yet.\n{ "$schema": "x" }'])(
  'settings of %j change nothing',
  async (text) => {
    expect((await load({ [SHARED]: text })).workflow).toEqual((await load({})).workflow);
  },
);

test('a workflow in another folder ignores the settings', async () => {
  expect(await load({ [SHARED]: TEAM, [LOCAL]: '{' }, '.plait/workflows/w.yaml')).toMatchObject({
    diagnostics: [],
    workflow: { maxConcurrency: 4, tasks: [{ review: false }] },
  });
});

test('an agent that is not available is an error wherever it is named', async () => {
  const { workflow, diagnostics } = await load({
    [SHARED]: '{ "availableAgents": ["claude", "codex"] }',
    [LOCAL]: '{ "availableAgents": ["codex"] }',
    [DAG]: `defaults: { agent: claude }\nmergeConflictAgent: { agent: claude }\n${tasks('id: 1, prompt: x, agent: claude', 'id: 2, prompt: x, agent: codex')}`,
  });
  expect(workflow).toBeNull();
  const message = expect.stringContaining(`availableAgents of ${LOCAL}. Use codex`) as string;
  expect(diagnostics).toMatchObject(
    [1, 2, 4].map((line) => ({ line, code: 'unavailable-agent', message })),
  );
});

test('the default agent is one that is available', async () => {
  const shared = { [SHARED]: '{ "availableAgents": ["codex"] }' };
  const workflow = { defaults: { agent: 'codex' } };
  expect(await load(shared)).toMatchObject({ workflow, diagnostics: [] });
  expect(await load({ ...shared, [LOCAL]: '{ "defaultAgent": "claude" }' })).toMatchObject({
    workflow,
    diagnostics: [{ severity: 'warning', code: 'unavailable-agent' }],
  });
});

test("a mode is checked against the settings' agent", async () => {
  const text = tasks('id: 1, prompt: x, mode: acceptEdits');
  expect((await load({ [SHARED]: TEAM, [DAG]: text })).diagnostics).toMatchObject([
    { code: 'invalid-mode' },
  ]);
});

test.each([
  ['{\n "maxConcurrency": 2\n "taskAutoAccepted": "none"\n}', ':3:2: ', 'comma is missing'],
  ['{\n "taskAutoAccepted": "never" }', ':2:22: ', 'must be none, always or done'],
  ['{ "maxConcurrency": 1.5 }', ':1:21: ', 'whole number'],
  ['{ "defaultAgent": "aider" }', ':1:19: ', 'must be claude, codex'],
  ['{ "availableAgents": ["claude", "aider"] }', ':1:33: ', 'must be claude, codex'],
  ['{ "availableAgents": [] }', ':1:22: ', 'or be removed'],
  ['{ "dagAutoAccepted": "none", "dagAutoAccepted": "done" }', ':1:30: ', 'Keep one'],
  ['[]', ':1:1: ', 'between { and }'],
  ['['.repeat(500), ':1:101: ', '100'],
  [Buffer.from('\uFEFF{}', 'utf16le'), ' is not UTF-8', 'Save it again'],
])('case %#: broken settings stop the workflow, and say where', async (text, place, remedy) => {
  const { workflow, diagnostics } = await load({ [SHARED]: TEAM, [LOCAL]: text });
  expect(workflow).toBeNull();
  expect(diagnostics).toMatchObject([{ severity: 'error', code: 'invalid-settings' }]);
  expect(diagnostics[0]?.message).toContain(LOCAL + place);
  expect(diagnostics[0]?.message).toContain(remedy);
});

test('a broken link to the settings is not taken for their absence', async () => {
  const repository = useGitRepository(null);
  repository.write({ [DAG]: PLAIN });
  symlinkSync('gone.jsonc', join(repository.path, SHARED));
  expect(await loadWorkflow(join(repository.path, DAG), null)).toMatchObject({
    workflow: null,
    diagnostics: [{ code: 'invalid-settings' }],
  });
});

test.each(['', '// "maxConcurrency": 9', '{ "dagAutoAccepted": null }'])(
  'local settings of %j get a warning, and override nothing',
  async (text) => {
    expect(await load({ [SHARED]: TEAM, [LOCAL]: text })).toMatchObject({
      workflow: { maxConcurrency: 2, finalReview: true },
      diagnostics: [{ severity: 'warning', code: 'ignored-setting' }],
    });
  },
);

test('a mistyped setting gets a warning', async () => {
  const { workflow, diagnostics } = await load({ [SHARED]: '{ "taskAutoAcepted": "none" }' });
  expect(workflow).not.toBeNull();
  expect(diagnostics).toMatchObject([
    {
      severity: 'warning',
      message: `${SHARED}:1:3: Unknown setting "taskAutoAcepted" has no effect. Did you mean "taskAutoAccepted"?`,
    },
  ]);
});

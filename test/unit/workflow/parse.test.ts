import Ajv from 'ajv';
import { describe, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { chooseAgent } from '../../../src/workflow/agent-choice';
import { planEdit } from '../../../src/workflow/edits/plan-edit';
import { applySplices } from '../../../src/workflow/edits/splices';
import { workflowJsonSchema } from '../../../src/workflow/json-schema';
import { parseWorkflow } from '../../../src/workflow/parse';
import { CLEAN, problemsOf, tasks, workflowOf } from './parsing';

describe('a clean file', () => {
  test('gets the documented defaults', () => {
    const nothing = { agent: null, mode: null, model: null, effort: null };
    const { tasks: read, ...settings } = workflowOf(tasks('id: a, prompt: Go', 'id: b, run: make'));
    expect(settings).toEqual({
      description: '',
      agents: {},
      executionMode: 'isolated-branches',
      maxConcurrency: 4,
      baseRef: 'HEAD',
      defaults: nothing,
      workspace: { setup: null, setupInputs: [], copy: [], keep: [] },
      integration: true,
      mergeConflictAgent: null,
      finalCheck: [],
      finalFix: null,
      finalFixAttempts: 2,
      finalEnv: {},
      finalTimeoutMs: null,
      finalStatusNote: true,
      finalReview: false,
    });
    expect(read[0]).toEqual({
      id: 'a',
      title: 'a',
      description: '',
      instruction: { kind: 'prompt', text: 'Go' },
      dependencies: [],
      ...nothing,
      outputs: [],
      check: [],
      fixAttempts: 2,
      review: false,
      allowEmpty: false,
      onUpstreamChange: 'update',
      statusNote: true,
      timeoutMs: null,
      env: {},
      branchName: null,
      candidates: [],
      choose: 'review',
    });
    expect(read[1]).toMatchObject({ instruction: { kind: 'run', text: 'make' }, allowEmpty: true });
  });

  test.each([
    ['executionMode: shared-workspace', { maxConcurrency: 1 }],
    ['maxConcurrency: 0', { maxConcurrency: null }],
    ['maxConcurrency: -1', { maxConcurrency: null }],
    ['mergeConflictAgent: no', { mergeConflictAgent: false }],
    ['mergeConflictAgent: { agent: codex }', { mergeConflictAgent: { agent: 'codex' } }],
    ['finalCheck: npm test', { finalCheck: ['npm test'] }],
    ['defaults: { timeout: 2m, env: { A: 1 } }', { finalTimeoutMs: 120_000, finalEnv: { A: '1' } }],
    ['defaults: { timeout: none }', { finalTimeoutMs: null }],
    [
      'workspace: { copy: ./.env, keep: [/build] }',
      { workspace: { copy: ['/.env'], keep: ['/build'] } },
    ],
    ['metadata: { any: [thing] }\nx-note: { a: 1 }', {}],
  ])('takes %s', (setting, expected) => {
    expect(workflowOf(`${setting}\n${tasks('id: a, run: make')}`)).toMatchObject(expected);
  });

  test('hands its defaults to the tasks that give none', () => {
    const workflow = workflowOf(
      'defaults: { agent: claude, model: opus, review: yes, check: t, timeout: 90s, env: { A: 1, B: 2 } }\n' +
        tasks(
          'id: a, prompt: x',
          'id: b, prompt: x, agent: codex, review: no, check: [], timeout: none, env: { B: 03 }',
        ),
    );
    expect(workflow.tasks).toMatchObject([
      { review: true, check: ['t'], timeoutMs: 90_000, env: { A: '1', B: '2' } },
      { review: false, check: [], timeoutMs: null, env: { A: '1', B: '03' } },
    ]);
    const models = workflow.tasks.map(
      (task) => chooseAgent(task, workflow.defaults, { preferred: 'codex', declared: {} }).model,
    );
    expect(models).toEqual(['opus', null]);
  });
});

describe('files as people type them', () => {
  test.each<[string, string]>([
    ['a byte order mark', `\uFEFF${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['CR', CLEAN.replaceAll('\n', '\r')],
    ['document markers', `---\n${CLEAN}...\n`],
    ['JSON', JSON.stringify(parseYaml(CLEAN), null, '\t')],
    [
      'JSON with a comment and a last comma',
      `\uFEFF// Hi\n${JSON.stringify(parseYaml(CLEAN)).replace(/}$/, ',}')}`,
    ],
    ['anchors', CLEAN.replace('id: plan', 'id: &p plan').replace('[plan]', '[*p]')],
    [
      'merge keys',
      `x-a: &a { review: true, prompt: Other }\n${CLEAN.replace('review: true', '<<: *a')}`,
    ],
    ['Max_Concurrency', CLEAN.replace('maxConcurrency', 'Max_Concurrency')],
    ['final-review', CLEAN.replace('finalReview', 'final-review')],
    ['capital keys', CLEAN.replace(/\w+(?=:)/g, (key) => key.toUpperCase())],
    ['Claude', CLEAN.replace('claude', 'Claude')],
    ['ISOLATED_BRANCHES', CLEAN.replace('isolated-branches', 'ISOLATED_BRANCHES')],
    ['accept-edits', CLEAN.replace('acceptEdits', 'accept-edits')],
    ['yes and no', CLEAN.replace('true', 'Yes').replace('false', 'no')],
    ['a quoted number', CLEAN.replace(': 2', ': "2"')],
    [
      'empty values',
      `baseRef:\nworkspace: ~\n${CLEAN}    title: ""\n    outputs:\n    agent: null\n`,
    ],
    [
      'dependsOn and needs',
      CLEAN.replace('dependencies', 'depends_on').replace('dependencies', 'needs'),
    ],
    ['one value for a list', CLEAN.replace('[plan]', 'plan').replace('[npm test]', 'npm test')],
    ['ids with commas between them', CLEAN.replace('[plan, server]', 'plan, server')],
    ['a repeated dependency', CLEAN.replace('[plan]', '[plan, plan]')],
  ])('%s', (_, typed) => {
    expect(typed).not.toBe(CLEAN);
    expect(workflowOf(typed)).toEqual(workflowOf(CLEAN));
  });

  test('an id that holds a comma wins over a list', () => {
    const text = tasks(
      'id: a, run: x',
      'id: b, run: x',
      'id: "a, b", run: x',
      'id: c, run: x, needs: "a, b"',
    );
    expect(workflowOf(text).tasks[3]?.dependencies).toEqual(['a, b']);
  });

  test('ids are compared as typed', () => {
    const ids = ['1', '1.10', '1.1', '007', 'no', '1e3', '设计 API', '__proto__'];
    const text = tasks(
      ...ids.map((id) => `id: ${id}, run: x`),
      `id: z, run: x, needs: ["${ids.join('", "')}"]`,
    );
    expect(workflowOf(text).tasks.at(-1)?.dependencies).toEqual(ids);
    const json = '{"tasks": [{"id": 1.10, "run": "x"}, {"id": 1.1, "run": "x", "needs": "1.10"}]}';
    expect(workflowOf(json).tasks.map(({ id }) => id)).toEqual(['1.10', '1.1']);
    expect(problemsOf(tasks('id: 1, run: x', 'id: "1", run: x'))).toEqual(['3:11 duplicate-id']);
  });
});

describe('files written for CodeDAG', () => {
  test('run as they are', () => {
    const workflow = workflowOf(`taskAutoAccepted: none
dagAutoAccepted: none
excludeWorkspaces: [old]
${tasks('id: 1, details: One', 'id: 2, details: Two, dependencies: [1], autoAccepted: always', 'id: 3, details: Three, autoAccepted: done, excludeWorkspaces: []')}`);
    expect(workflow.finalReview).toBe(true);
    expect(workflow.tasks).toMatchObject([
      { id: '1', instruction: { kind: 'prompt', text: 'One' }, review: true },
      { id: '2', dependencies: ['1'], review: false },
      { id: '3', review: false },
    ]);
  });

  test("stop at a task's review when the workflow says nothing of acceptance", () => {
    expect(workflowOf(tasks('id: 1, prompt: x, autoAccepted: none')).tasks[0]?.review).toBe(true);
  });

  test.each(['details: Old, prompt: New', 'prompt: New, details: Old'])(
    'may have %s, and the prompt wins, also when it is edited',
    (fields) => {
      const text = tasks(`id: a, ${fields}`);
      const { workflow, diagnostics } = parseWorkflow(text);
      expect(workflow?.tasks[0]?.instruction).toEqual({ kind: 'prompt', text: 'New' });
      expect(diagnostics).toMatchObject([{ severity: 'hint', code: 'unused-key' }]);
      expect(new Ajv({ strict: false }).validate(workflowJsonSchema(), parseYaml(text))).toBe(true);

      const changes = [{ path: ['prompt'], value: 'Newer' }];
      const plan = planEdit(text, { kind: 'set-fields', task: 'a', changes }, 'yaml');
      expect('splices' in plan && applySplices(text, plan.splices)).toBe(
        text.replace('New', 'Newer'),
      );
    },
  );

  test('keep their own details over a prompt from a merge key', () => {
    const text = `x-a: &a { prompt: Other }\n${tasks('id: a, <<: *a, details: Own')}`;
    expect(workflowOf(text).tasks[0]?.instruction).toEqual({ kind: 'prompt', text: 'Own' });
  });

  test('cannot say anything else twice', () => {
    expect(problemsOf(tasks('id: a, details: x, Details: y'))).toEqual(['2:26 duplicate-key']);
    expect(problemsOf(tasks('id: a, prompt: x, Prompt: y'))).toEqual(['2:25 duplicate-key']);
    expect(problemsOf(tasks('id: a, run: x, review: no, autoAccepted: none'))).toEqual([
      '2:34 duplicate-key',
    ]);
  });
});

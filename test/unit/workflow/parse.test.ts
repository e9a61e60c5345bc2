import { describe, expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { chooseAgent } from '../../../src/workflow/agent-choice';
import { claudePermissionMode, isFullAccess, parseCodexMode } from '../../../src/workflow/modes';
import { parseWorkflow } from '../../../src/workflow/parse';
import { onlyProblemOf, problemsOf, tasks, workflowOf } from './parsing';

const CLEAN = `maxConcurrency: 2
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

describe('a clean file', () => {
  test('gets the documented defaults', () => {
    const nothing = { agent: null, mode: null, model: null, effort: null };
    const { tasks: read, ...settings } = workflowOf(tasks('id: a, prompt: Go', 'id: b, run: make'));
    expect(settings).toEqual({
      description: '',
      executionMode: 'isolated-branches',
      maxConcurrency: 4,
      baseRef: 'HEAD',
      defaults: nothing,
      workspace: { setup: null, copy: [], keep: [] },
      mergeConflictAgent: null,
      finalCheck: [],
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
      timeoutMs: null,
      env: {},
      branchName: null,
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
      (task) => chooseAgent(task, workflow.defaults, 'codex').model,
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

  test('cannot say one thing in both vocabularies', () => {
    expect(problemsOf(tasks('id: a, details: x, prompt: y'))).toEqual(['2:26 duplicate-key']);
    expect(problemsOf(tasks('id: a, run: x, review: no, autoAccepted: none'))).toEqual([
      '2:34 duplicate-key',
    ]);
  });
});

describe('problems', () => {
  test('are all reported at once, in file order, with line and column', () => {
    const text = `maxConcurrency: many
tasks:
  - id: a
    dependancies: [b]
    prompt: x
    run: y
  - id: a
    prompt: x
  - prompt: x
  - id: c
    needs: [nobody]
    agent: gemini
`;
    expect(parseWorkflow(text).workflow).toBeNull();
    expect(problemsOf(text)).toEqual([
      '1:17 invalid-value',
      '4:5 unknown-key',
      '6:5 conflicting-keys',
      '7:9 duplicate-id',
      '9:5 missing-id',
      '10:9 missing-prompt',
      '11:13 unknown-dependency',
      '12:12 invalid-value',
    ]);
  });

  test.each([
    ['id: a, run: x, dependancies: []', 'dependencies'],
    ['id: a, run: x, agent: cluade', 'claude'],
    ['id: a, run: x, agent: ｃｏｄｅｘ', 'codex'],
    ['id: a, run: x, needs: sever }\n  - { id: server, run: x', 'server'],
  ])('name the nearest word in %j', (task, word) => {
    const { message, fix } = onlyProblemOf(tasks(task));
    expect(message).toContain(word);
    expect(fix).toEqual({ replaceWith: word });
  });

  test.each([
    ['', 'no-tasks', 'no tasks'],
    [`\`\`\`yaml\n${CLEAN}\`\`\`\n`, 'syntax', 'Markdown fence'],
    [CLEAN.replace(': ', ':\u00A0'), 'syntax', 'no-break'],
    [`${CLEAN}\u00A0\u00A0description: x`, 'syntax', 'no-break'],
    [CLEAN.replace('prompt: Build', 'prompt：Build'), 'syntax', 'wide colon'],
    [
      tasks('id: caf\u00E9, run: x', 'id: b, run: x, needs: cafe\u0301'),
      'unknown-dependency',
      'accents',
    ],
    ['tasks: []', 'no-tasks', 'no tasks'],
    ['- id: a', 'syntax', 'Start the file with "tasks:"'],
    ['tasks: { a: { run: x } }', 'invalid-value', 'must be a list'],
    ['tasks: [build]', 'invalid-value', 'A task must be a mapping'],
    ['tasks:\n\t- id: a', 'syntax', 'tab'],
    ['tasks:\n  - id: a\n    prompt: Note: this', 'syntax', 'in quotes'],
    ['tasks:\n  - id: a\n    run: ! grep x', 'syntax', 'tag'],
    ['tasks:\n  - id: a\n    run: *.sh', 'syntax', 'anchor'],
    [`${CLEAN}---\n${CLEAN}`, 'syntax', 'one workflow'],
    ['{"tasks": [{"id": "a" "run": "x"}]}', 'syntax', 'comma is missing'],
    [Buffer.from(CLEAN, 'utf16le').toString(), 'not-utf8', 'UTF-8'],
    [`agent: codex\n${CLEAN}`, 'unknown-key', 'in a task or under defaults'],
    [`${CLEAN}    setup: x`, 'unknown-key', 'under workspace'],
    [`${CLEAN}    run: again`, 'duplicate-key', 'already given'],
    [tasks('id: "@integration", run: x'), 'invalid-value', 'reserved'],
    [tasks('id: a, run: x, timeout: 30'), 'invalid-value', 'with a unit'],
    [tasks('id: a, run: x, fixAttempts: -1'), 'invalid-value', '0 or more'],
    [tasks('id: a, run: x, review: maybe'), 'invalid-value', 'true or false'],
    [tasks('id: a, run: x, model: --help'), 'invalid-value', 'cannot start with "-"'],
    [tasks('id: a, run: x, env: { A=B: c }'), 'invalid-value', '"="'],
    [tasks('id: a, run: x, branchName: a..b'), 'invalid-value', 'git accepts'],
    [
      tasks('id: a, run: x, branchName: f', 'id: b, run: x, branchName: F'),
      'duplicate-branch',
      '"a"',
    ],
    ['tasks:\n  - id: a\n    prompt: Fix bug #12', 'cut-by-comment', 'in quotes'],
    ['tasks:\n  - id: a\n    run: x\n    outputs: a.md, b.md', 'comma-in-path', '[a, b]'],
  ])('case %#: say what to do', (text, code, words) => {
    const problem = onlyProblemOf(text);
    expect(problem.code).toBe(code);
    expect(problem.message).toContain(words);
  });

  test('show each cycle as its path', () => {
    const text = tasks(
      'id: a, run: x, needs: c',
      'id: b, run: x, needs: a',
      'id: c, run: x, needs: b',
      'id: d, run: x, needs: d',
    );
    expect(parseWorkflow(text).diagnostics).toMatchObject([
      { code: 'cycle', line: 2, message: expect.stringContaining('a → c → b → a') as string },
      { code: 'cycle', line: 5, message: expect.stringContaining('d → d') as string },
    ]);
  });

  test.each(['../x', 'a/../../x', '/etc/x', '~/x', 'C:\\x', '..\\x', '.git/config', '.'])(
    'include the output %s, which is not in the repository',
    (path) => {
      expect(problemsOf(tasks(`id: a, run: x, outputs: '${path}'`))).toEqual([
        '2:31 invalid-value',
      ]);
    },
  );

  test.each(['../.env', 'a/../../x', '!../x', '~/.ssh', 'C:/x', '//host/x', '..\\x'])(
    'include %s under copy or keep',
    (path) => {
      const text = `workspace:\n  copy: '${path}'\n  keep: ['${path}']\n${CLEAN}`;
      expect(problemsOf(text)).toEqual(['2:9 invalid-value', '3:10 invalid-value']);
    },
  );
});

describe('modes', () => {
  test('of Claude Code are passed on by name', () => {
    const modes = ['yolo', 'askForPermissions', 'Accept_Edits', 'someNewMode'];
    expect(modes.map(claudePermissionMode)).toEqual([
      'bypassPermissions',
      'default',
      'acceptEdits',
      'someNewMode',
    ]);
  });

  test('of Codex are a word or a list of settings', () => {
    expect(['yolo', 'auto', 'approve-for-me'].map(parseCodexMode)).toEqual([
      { kind: 'yolo' },
      { kind: 'approve-for-me' },
      { kind: 'approve-for-me' },
    ]);
    const all =
      'sandbox=read-only, ask-for-approval=never,approvals_reviewer=user,network_access=yes,search=false';
    expect(parseCodexMode(all)).toEqual({
      kind: 'settings',
      sandbox: 'read-only',
      askForApproval: 'never',
      approvalsReviewer: 'user',
      networkAccess: true,
      search: false,
    });
    expect(isFullAccess('codex', 'sandbox=danger-full-access')).toBe(true);
    expect(isFullAccess('codex', all)).toBe(false);
  });

  test.each([
    ['codex', 'acceptEdits'],
    ['codex', 'sandbox=open'],
    ['codex', 'colour=red'],
    ['codex', 'search=yes,search=no'],
    ['claude', 'sandbox=read-only'],
  ])('%s refuses %s', (agent, mode) => {
    const text = `defaults: { agent: ${agent} }\n${tasks(`id: a, prompt: x, mode: "${mode}"`)}`;
    expect(problemsOf(text)).toEqual(['3:31 invalid-mode']);
  });
});

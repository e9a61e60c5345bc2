import { describe, expect, test } from 'vitest';
import { parseWorkflow } from '../../../src/workflow/parse';
import { CLEAN, onlyProblemOf, problemsOf, tasks } from './parsing';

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
    agent: aider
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

  const withLine = (line: string) =>
    `tasks:\n  - id: a\n    ${line}\n${/^(prompt|run)/.test(line) ? '' : '    run: x\n'}`;

  test.each([
    ['prompt: Fix issue # 12', 'cut-by-comment'],
    ['prompt: Fix issue  #12', 'cut-by-comment'],
    ['title: Add a # heading', 'cut-by-comment'],
    ['run: git commit -m "Fix #12"', 'cut-by-comment'],
    ['check: [ -f x ]', 'test-as-list'],
    ['check: [-f x]', 'test-as-list'],
    ['check: [ $CI = true ]', 'test-as-list'],
    ['outputs: a.md,b.md', 'comma-in-path'],
    ['outputs: src/{a,b}.ts', 'comma-in-path'],
    ['outputs: [a.md b.md]', 'space-in-path'],
  ])('include %j, as a warning', (line, code) => {
    expect(onlyProblemOf(withLine(line))).toMatchObject({ severity: 'warning', code, task: 'a' });
  });

  test.each([
    'prompt: Fix it # keep it short',
    'prompt: "Fix it" # 12',
    'run: make #fast',
    `run: echo "it's" # why`,
    'check: [ npm test ]',
    'check: [ grep -f x y ]',
    'check: "[ -f x ]"',
    'outputs: "a,b.md"',
    'outputs: my notes.md',
  ])('do not include %j', (line) => {
    expect(problemsOf(withLine(line))).toEqual([]);
  });

  test.each([
    'npm ci\nnpm test',
    '# Build.\nmake &&\n  make doc\n\nmake test\n',
    'cat <<EOF > x\nset -e\nEOF\nmake',
    'echo "set -e"\nmake',
    'set -x\nmake\nmake test',
    'for f in *; do\n  lint $f\ndone\nmake',
  ])('a run of %j gets a hint, and stays as it is', (script) => {
    const text = tasks(`id: a, run: ${JSON.stringify(script)}`);
    expect(onlyProblemOf(text)).toMatchObject({ severity: 'hint', code: 'ignored-failure' });
    expect(parseWorkflow(text).workflow?.tasks[0]?.instruction).toEqual({
      kind: 'run',
      text: script,
    });
    expect(problemsOf(tasks(`id: a, run: x, check: ${JSON.stringify(script)}`))).toEqual([]);
  });

  test.each([
    'make\n',
    '# Build.\n\nmake # all\n# Done.\n',
    'set -e\na\nb',
    'set -euo pipefail\na\nb',
    'set -u -e; a\nb',
    'set -o pipefail -o errexit\na\nb',
    'set +e\na\nb',
    'a &&\nb && # why\n\nc',
    'a \\\n  && b',
    'a --one \\\n  --two',
    'a |\nb',
    'a || exit 1\nb',
    'a\n[ "$?" = 3 ]',
    "python3 - <<'PY'\nimport os\nprint('it\\'s')\nPY\n",
    'cat <<-EOF > x && make\n\tone\n\ttwo\n\tEOF',
    'node -e "\n  one();\n  two();\n"',
    'echo $(\n  date\n)',
    'if [ -f x ]; then\n  a\nelse\n  b\nfi',
    'case $1 in\n  a)\n    one\n    ;;\n  b) two ;;\nesac',
  ])('a run of %j gets no hint', (script) => {
    expect(problemsOf(tasks(`id: a, run: ${JSON.stringify(script)}`))).toEqual([]);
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

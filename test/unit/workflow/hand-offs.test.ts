import { expect, test } from 'vitest';
import { parseWorkflow } from '../../../src/workflow/parse';
import { onlyProblemOf, problemsOf, tasks } from './parsing';

const WRITER =
  'id: plan, run: x, outputs: [docs/api.md, 文档/设计.md, my notes.txt, Makefile, build]';
const withPrompt = (prompt: string, more = '') =>
  tasks(WRITER, `id: use, prompt: '${prompt}'${more}`);

test.each([
  ['Read docs/api.md.', 'docs/api.md'],
  ['See (`./docs/api.md`), then go', 'docs/api.md'],
  ['Read docs\\api.md', 'docs\\api.md'],
  ['Open "my notes.txt"', 'my notes.txt'],
  ['Extend the Makefile', 'Makefile'],
  ['请先阅读docs/api.md然后实现接口。', 'docs/api.md'],
  ['根据文档/设计.md实现', '文档/设计.md'],
  ['まずdocs/api.mdを読んでください', 'docs/api.md'],
  ['「文档/设计.md」に従う', '文档/设计.md'],
])('missing-dependency marks the path in: %s', (prompt, path) => {
  const text = withPrompt(prompt);
  const { column, endColumn, ...problem } = onlyProblemOf(text);
  expect(problem).toMatchObject({
    severity: 'warning',
    code: 'missing-dependency',
    task: 'use',
    fix: { dependOn: 'plan' },
  });
  expect(text.split('\n')[2]?.slice(column - 1, endColumn - 1)).toBe(path);
  expect(parseWorkflow(text).workflow).not.toBeNull();
  expect(problemsOf(withPrompt(prompt, ', needs: plan'))).toEqual([]);
});

test.each([
  'Read docs/api.mdx',
  'Read old/docs/api.md',
  'Read mydocs/api.md',
  'Read docs/api.md.bak',
  'Fix the build',
])('another path or a plain word is no mention: %s', (prompt) =>
  expect(problemsOf(withPrompt(prompt))).toEqual([]),
);

test('an indirect upstream, or the task itself, may output the path', () => {
  const text = tasks(
    WRITER,
    'id: between, run: x, needs: plan',
    'id: use, needs: between, prompt: Read docs/api.md and write b.md, outputs: b.md',
  );
  expect(problemsOf(text)).toEqual([]);
});

test('a dependency that would close a cycle is not offered', () => {
  const problem = onlyProblemOf(
    tasks(`${WRITER}, needs: use`, 'id: use, prompt: Read docs/api.md'),
  );
  expect(problem.message).toContain('runs later');
  expect(problem.fix).toBeUndefined();
});

test('overlapping-outputs is only for tasks with no order between them', () => {
  const [a, b] = ['id: a, run: x, outputs: x.md', 'id: b, run: x, outputs: ./x.md'];
  expect(onlyProblemOf(tasks(a, b))).toMatchObject({
    code: 'overlapping-outputs',
    line: 3,
    fix: { dependOn: 'a' },
  });
  expect(problemsOf(tasks(`${a}, needs: m`, b, 'id: m, run: x, needs: b'))).toEqual([]);
});

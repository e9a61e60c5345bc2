import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { recheckTask } from '../../../src/workflow/assist/recheck';
import type { Diagnostic } from '../../../src/workflow/model';
import { parseWorkflow } from '../../../src/workflow/parse';

type Task = Record<string, unknown>;
const FORMATS = {
  yaml: (data: object) => stringify(data),
  windows: (data: object) => stringify(data).replaceAll('\n', '\r\n'),
  json: (data: object) => JSON.stringify(data, null, 2),
};

/** Each task has a problem, and so has what stands before and after them. */
function workflow(changed = -1, change = (task: Task) => [task]) {
  const tasks = ['a', 'b', 'c'].flatMap((id, index) => {
    const task = { id, title: 'T', needs: index > 0 ? ['a'] : [], timeout: 'soon', run: 'x' };
    return index === changed ? change(task) : [task];
  });
  return { baseRfe: 'x', tasks, defaults: { agent: 'codex' }, finalReview: 'maybe' };
}

const places = (diagnostics: Diagnostic[] | null) =>
  diagnostics?.map((it) => `${it.line}:${it.column}-${it.endLine}:${it.endColumn} ${it.code}`);

test.each<[string, (task: Task) => Task[]]>([
  ['mending a value', (task) => [{ ...task, timeout: '5m' }]],
  ['removing a line', (task) => [{ ...task, title: undefined }]],
  ['adding a wrong key', (task) => [{ ...task, colour: 'red' }]],
  ['a mode that the default agent lacks', (task) => [{ ...task, mode: 'acceptEdits' }]],
  ['naming no task', (task) => [{ ...task, needs: [...(task.needs as []), 'nobody'] }]],
])('%s gives the diagnostics of the whole text, from one task', (_, change) => {
  for (const write of Object.values(FORMATS)) {
    for (const index of [0, 1, 2]) {
      const text = write(workflow(index, change));
      const found = recheckTask(text, parseWorkflow(write(workflow())), (short) => {
        const parsed = parseWorkflow(short);
        expect(parsed.written?.tasks).toHaveLength(1);
        return parsed;
      });
      expect(places(found), text).toEqual(places(parseWorkflow(text).diagnostics));
    }
  }
});

test('a task typed at the end of the file is checked', () => {
  const before = 'tasks:\n  - id: a\n    run: x\n  - id: b\n    run: x';
  const text = `${before}\n  - id: c\n    needs: [a, z]`;
  const found = recheckTask(text, parseWorkflow(before), parseWorkflow);
  expect(places(found)).toEqual(['6:9-6:10 missing-prompt', '7:16-7:17 unknown-dependency']);
});

test.each([
  ['baseRfe', 'baseRef'],
  ['codex', 'claude'],
  [/soon/g, '5m'],
  ['title: T', 'title: "T'],
])('changing %s to %s takes a check of the whole text', (from, to) => {
  const before = stringify(workflow());
  expect(recheckTask(before.replace(from, to), parseWorkflow(before), parseWorkflow)).toBeNull();
});

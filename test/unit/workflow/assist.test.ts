import { describe, expect, test } from 'vitest';
import { completionsAt } from '../../../src/workflow/assist/completion';
import { explainAt } from '../../../src/workflow/assist/hover';
import { idAt, referencesTo } from '../../../src/workflow/assist/ids';
import { outlineOf } from '../../../src/workflow/assist/outline';
import { applySplices } from '../../../src/workflow/edits/splices';
import { workflowJsonSchema } from '../../../src/workflow/json-schema';
import { parseWorkflow } from '../../../src/workflow/parse';
import { tasks } from './parsing';
import { SAMPLES } from './samples';

/** `‸` marks the cursor. */
const split = (marked: string) => [marked.replace('‸', ''), marked.indexOf('‸')] as const;
const writtenOf = (text: string) => parseWorkflow(text).written!;

describe('completion', () => {
  const offered = (marked: string) => completionsAt(...split(marked), marked.startsWith('{'));
  const labels = (marked: string) => offered(marked).map(({ label }) => label);
  const TWO = 'tasks:\n  - id: my plan\n    run: x\n  - id: b\n';

  test.each([
    ['‸', 'tasks', 'tasks: '],
    ['max‸\ntasks: []', 'maxConcurrency', 'maxConcurrency: '],
    ['defaults:\n  ‸\ntasks: []', 'agent', 'agent: '],
    ['tasks:\n  - ‸', 'id', 'id: '],
    [`${TWO}    dep‸\n    run: x`, 'dependencies', 'dependencies: '],
    [`${TWO}    ti‸: x`, 'title', 'title'],
    [`${TWO}    prompt: |\n      Go.\n    ‸`.replaceAll('\n', '\r\n'), 'check', 'check: '],
    ['tasks: [{ id: a, ‸ }]', 'run', 'run: '],
    ['inputs:\n  ticket:\n    ‸\ntasks: []', 'default', 'default: '],
    ['inputs:\n  ticket: { opt‸ }\ntasks: []', 'options', 'options: '],
    ['budget:\n  ‸\ntasks: []', 'usd', 'usd: '],
    [`${TWO}    forEach: { ‸ }`, 'files', 'files: '],
    [`${TWO}    agent: ‸\n    run: x`, 'codex', 'codex'],
    [`${TWO}    onUpstreamChange: k‸`, 'keep', 'keep'],
    ['workspace:\n  setupI‸\ntasks: []', 'setupInputs', 'setupInputs: '],
    [`${TWO}    runsOn: ‸`, 'local', 'local'],
    [`${TWO}    runsOn: con‸`, 'container', '{ container: { image: my-image } }'],
    [`${TWO}    runsOn:\n      k‸`, 'kubernetes', 'kubernetes: '],
    [`${TWO}    runs-on:\n      container:\n        ‸`, 'image', 'image: '],
    [`${TWO}    runsOn: { container: { engine: ‸ } }`, 'podman', 'podman'],
    ['defaults:\n  runsOn: { kubernetes: { podTemplate: { ‸ } } }', 'spec', 'spec: '],
    [`${TWO}    review: t‸`, 'true', 'true'],
    [`${TWO}    needs: [‸]`, 'my plan', 'my plan'],
    [`${TWO}    needs: [m‸`, 'my plan', 'my plan'],
    [`${TWO}    needs:\n      - ‸`, 'my plan', 'my plan'],
    [`${TWO}    needs: c, m‸`, 'my plan', 'my plan'],
    [
      'tasks: [{ mode: ‸ }]',
      'sandbox=workspace-write,ask-for-approval=never',
      '"sandbox=workspace-write,ask-for-approval=never"',
    ],
    ['{ // c\n "tasks": [{ "id": "a", ‸ }] }', 'run', '"run": '],
    ['{ "tasks": [{ "id": "a" }, { "id": "b", "needs": [‸] }] }', 'a', '"a"'],
  ])('in %j offers %s', (marked, label, inserted) => {
    const completion = offered(marked).find((each) => each.label === label)!;
    expect(applySplices(split(marked)[0], [completion])).toBe(marked.replace(/\w*‸/, inserted));
  });

  test('replaces the whole of a quoted word', () => {
    const marked = '{ "tasks": [{\n "ag‸e"\n "id": "a" }] }';
    const completion = offered(marked).find(({ label }) => label === 'agent')!;
    expect(applySplices(split(marked)[0], [completion])).toBe(
      marked.replace('"ag‸e"', '"agent": '),
    );
  });

  test('leaves out keys that are given, or ruled out', () => {
    const keys = labels('tasks:\n  - ID: a\n    details: x\n    ‸');
    expect(keys).toContain('title');
    expect(keys.filter((key) => ['id', 'prompt', 'run', 'autoAccepted'].includes(key))).toEqual([]);
  });

  test('leaves out ids that the task has, or that would close a cycle', () => {
    expect(labels(tasks('id: a', 'id: b', 'id: c, needs: [a, ‸]', 'id: d, needs: c'))).toEqual([
      'b',
    ]);
  });

  test("offers the modes of the task's agent", () => {
    const modes = (task: string) => labels(`defaults: { agent: Codex }\n${tasks(task)}`);
    expect(modes('mode: ‸')).toContain('sandbox=read-only');
    expect(modes('mode: ‸')).not.toContain('acceptEdits');
    expect(modes('agent: claude, mode: ‸')).toContain('acceptEdits');
  });

  test.each([
    `${TWO}    prompt: Read ‸`,
    `${TWO}    prompt: |\n      ‸`,
    `${TWO}    # ‸`,
    `${TWO}    env:\n      ‸`,
  ])('is silent in %j', (marked) => expect(labels(marked)).toEqual([]));
});

describe('in a written file', () => {
  const text = SAMPLES['tidy.yaml'];
  const written = writtenOf(text);
  const explain = (word: string) => explainAt(written, text.indexOf(word) + 1);

  test('keys, values and ids are explained', () => {
    expect(explain('mode:')?.paragraphs).toEqual([
      'What the agent may do without asking.',
      "Default: the agent's own setting.",
    ]);
    expect(explain('acceptEdits')?.paragraphs[0]).toMatch(/^Edits files/);
    expect(explain('plan]')).toMatchObject({ title: 'Design the API' });
    expect(explain('format')?.paragraphs).toEqual([
      'run: "npx prettier --write ."',
      'Starts from the results of server, page, plan.',
    ]);
    expect(explain('Implement')).toBeNull();
  });

  test('an id leads to its task and its uses', () => {
    const loose = SAMPLES['loose.yaml'];
    expect(idAt(writtenOf(loose), loose.indexOf(', 1.10') + 3)?.task.idNode.start).toBe(
      loose.indexOf('1.10'),
    );
    const uses = referencesTo(writtenOf(SAMPLES['anchored.yaml']), 'a');
    expect(
      uses.map(({ start, end }) => SAMPLES['anchored.yaml'].slice(start - 1, end + 1)),
    ).toEqual(['[a]', '[a,']);
  });

  test('the outline lists keys and tasks', () => {
    const outline = outlineOf(written);
    expect(outline.map(({ name }) => name)).toEqual(['defaults', 'tasks', 'finalCheck']);
    expect(outline[1]?.children.map(({ name, detail }) => `${name}:${detail}`)).toEqual([
      'plan:Design the API',
      'server:',
      'page:The page',
      'format:',
    ]);
  });
});

test('statusNote is completed, explained and in the JSON Schema, for a task and for defaults', () => {
  for (const around of ['defaults: { FIELD }', tasks('id: a, run: x, FIELD')]) {
    const labels = (marked: string) =>
      completionsAt(...split(around.replace('FIELD', marked)), false).map(({ label }) => label);
    expect(labels('‸')).toContain('statusNote');
    expect(labels('statusNote: ‸')).toEqual(['true', 'false']);
    const [text, cursor] = split(around.replace('FIELD', 'st‸atusNote: false'));
    expect(explainAt(writtenOf(text), cursor)?.paragraphs).toEqual([
      expect.stringContaining('PLAIT: done'),
      'Default: true.',
    ]);
  }
  const group = { properties: { statusNote: { type: 'boolean' } } };
  expect(workflowJsonSchema()).toMatchObject({
    properties: { defaults: group, tasks: { items: group } },
  });
});

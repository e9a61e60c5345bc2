import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import type { FieldChange, GraphEdit } from '../../../src/workflow/edits/graph-edit';
import { planEdit } from '../../../src/workflow/edits/plan-edit';
import { applySplices } from '../../../src/workflow/edits/splices';
import { findCycle } from '../../../src/workflow/graph';
import { parseWorkflow } from '../../../src/workflow/parse';
import { SAMPLES } from './samples';

const NAMES = [
  'x',
  'new task',
  '7',
  '2.50',
  'no',
  'null',
  'a: b',
  "it's",
  '#1',
  '[x]',
  '測試',
  '*',
  '-',
  'p, q',
  '😀',
];
const PIECES = [
  'word',
  ' ',
  '\n',
  '\n',
  '\t',
  ': ',
  ' #',
  '"',
  "'",
  '\\',
  '- ',
  '{',
  ']',
  ',',
  '|',
  '&a',
  '---',
  'é',
  '\r',
  '$&',
];

const text = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 7 })
  .map((pieces) => pieces.join(''))
  .filter((typed) => typed.trim() !== '');
/** Empty lines around a prompt are dropped. */
const prose = text.filter((typed) => !/^\s*\n|\n\s+$/.test(typed));
const texts = fc.array(fc.oneof(text, fc.constant('npm test')), { minLength: 1, maxLength: 4 });
const env = fc.dictionary(fc.constantFrom('A', 'PORT', 'b c'), text, {
  minKeys: 1,
  noNullPrototype: true,
});
const change = (path: string, value: fc.Arbitrary<unknown>): fc.Arbitrary<FieldChange> =>
  fc.record({ path: fc.constant(path.split('.')), value: fc.option(value, { freq: 3 }) });

const gesture = fc.record({
  kind: fc.nat(8),
  picks: fc.array(fc.nat(50), { minLength: 3, maxLength: 3 }),
  name: fc.constantFrom(...NAMES),
  ofTask: fc.oneof(
    change('prompt', prose),
    change('prompt', prose),
    change('title', text),
    change('check', texts),
    change('env', env),
    change('review', fc.boolean()),
    change('agent', fc.constantFrom('claude', 'codex')),
  ),
  ofWorkflow: fc.oneof(
    change('description', prose),
    change('maxConcurrency', fc.nat(9)),
    change('finalCheck', texts),
    change('defaults.agent', fc.constantFrom('claude', 'codex')),
    change('defaults.review', fc.boolean()),
    change('defaults.env', env),
    change('workspace.setup', prose),
  ),
});
type Gesture = typeof gesture extends fc.Arbitrary<infer T> ? T : never;

interface Model {
  fields: Record<string, unknown>;
  tasks: { id: string; dependencies: string[]; fields: Record<string, unknown> }[];
}

/** Changes the model as the edit should change the file. */
function perform(model: Model, { kind, picks, name, ofTask, ofWorkflow }: Gesture): GraphEdit {
  const { tasks } = model;
  const [a, b] = picks.map((pick) => tasks[pick % tasks.length]);
  let id = name;
  while (tasks.some((task) => task.id === id)) id += '2';
  const swap = (ids: string[], from: string) => ids.map((on) => (on === from ? id : on));
  const from = a?.dependencies[(picks[2] ?? 0) % a.dependencies.length];

  if (kind === 0) {
    set(model.fields, ofWorkflow);
    return { kind: 'set-fields', task: null, changes: [ofWorkflow] };
  }
  if (!a || !b || kind === 1) {
    const dependencies = a ? [a.id] : [];
    const dependents = b && b !== a ? [b] : [];
    for (const task of dependents) task.dependencies.push(id);
    tasks.push({ id, dependencies, fields: {} });
    return { kind: 'add-task', id, dependencies, dependents: dependents.map((task) => task.id) };
  }
  if (kind === 2) {
    if (!b.dependencies.includes(a.id)) b.dependencies.push(a.id);
    return { kind: 'connect', from: a.id, to: b.id };
  }
  if (kind === 3 && from !== undefined) {
    a.dependencies = swap(a.dependencies, from);
    tasks.push({ id, dependencies: [from], fields: {} });
    return { kind: 'insert-on-edge', id, from, to: a.id };
  }
  if (kind === 4) {
    const gone = from === undefined ? [a.id, b.id] : a === b ? [] : [b.id];
    a.dependencies = a.dependencies.filter((on) => on !== from);
    model.tasks = tasks.filter((task) => !gone.includes(task.id));
    for (const task of tasks)
      task.dependencies = task.dependencies.filter((on) => !gone.includes(on));
    return { kind: 'remove', tasks: gone, edges: from === undefined ? [] : [{ from, to: a.id }] };
  }
  if (kind === 5) {
    const copies = new Map(
      [...new Set([a, b])].map((task, at) => [task.id, `${id} ${tasks.length}${at}`]),
    );
    model.tasks = tasks.flatMap((task) => {
      const copy = copies.get(task.id);
      const dependencies = task.dependencies.map((on) => copies.get(on) ?? on);
      return copy
        ? [task, { id: copy, dependencies, fields: structuredClone(task.fields) }]
        : [task];
    });
    return { kind: 'duplicate', copies: [...copies].map(([of, copy]) => ({ of, id: copy })) };
  }
  if (kind === 6) {
    const old = a.id;
    for (const task of tasks) task.dependencies = swap(task.dependencies, old);
    a.id = id;
    return { kind: 'rename', from: old, to: id };
  }
  set(a.fields, ofTask);
  return { kind: 'set-fields', task: a.id, changes: [ofTask] };
}

function set(fields: Record<string, unknown>, { path: [key = '', ...rest], value }: FieldChange) {
  const inner = (fields[key] ?? {}) as Record<string, unknown>;
  if (rest.length > 0) set(inner, { path: rest, value });
  const isGone = rest.length > 0 ? Object.keys(inner).length === 0 : value === null;
  if (isGone) Reflect.deleteProperty(fields, key);
  else fields[key] = rest.length > 0 ? inner : value;
}

function modelOf(file: string): Model {
  const { fields, tasks } = parseWorkflow(file).partial ?? expect.fail(`Unreadable:\n${file}`);
  return {
    fields,
    tasks: tasks.map(({ id, dependencies, fields }) => ({ id, dependencies, fields })),
  };
}

/** The lines that hold neither a value that changes, nor an empty one, an anchor or a brace. */
function untouchedLines(file: string, after: Model): string[] {
  const { written, partial } = parseWorkflow(file);
  if (!written || !partial) return [];
  const differs = (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b);
  const lines = file.replace('\uFEFF', '').split('\n');
  const touched = new Set<number>();
  const touch = (start: number, end: number) => {
    const last = written.lines.positionOf(end).line;
    for (let { line } = written.lines.positionOf(start); line <= last; line++)
      touched.add(line - 1);
  };
  for (const [key, { key: typed, node, value }] of written.reading.fields ?? []) {
    const isEmptied = key === 'tasks' && node.kind === 'list' && node.items.length === 0;
    if (key === 'tasks' ? isEmptied : differs(value, after.fields[key]))
      touch(typed?.start ?? 0, node.end);
  }
  for (const [index, { id, reading, idNode }] of written.tasks.entries()) {
    const now = after.tasks.find((task) => task.id === id);
    const first = reading.node.kind === 'mapping' ? reading.node.entries[0]?.key : idNode;
    if (!now) touch(written.text.lastIndexOf('\n', reading.node.start - 1) + 1, reading.node.end);
    for (const [key, { key: typed, node, value }] of reading.fields ?? []) {
      const changed =
        key === 'dependencies'
          ? differs(partial.tasks[index]?.dependencies, now?.dependencies)
          : key !== 'id' && differs(value, now?.fields[key]);
      // The key after the dash may be removed, and then the next one moves up.
      if (changed) touch(typed?.start ?? 0, typed === first ? reading.node.end : node.end);
    }
  }
  return lines.filter(
    (line, index) => !touched.has(index) && !/[&*{}]|:\s*(#|$|null)|^[\s[\],-]*$/.test(line),
  );
}

/** JSON needs a comma wherever a member gains a successor, and the last line may gain its break. */
const bare = (line: string) => line.replace(/,|\r$/g, '');

test.each(Object.entries(SAMPLES))(
  'any edits of %s give the expected graph and keep the other lines',
  (name, sample) => {
    const format = name.endsWith('.json') ? 'json' : 'yaml';
    const property = fc.property(fc.array(gesture, { maxLength: 12, size: 'max' }), (gestures) => {
      let file = sample;
      for (const next of gestures) {
        const model = modelOf(file);
        const edit = perform(model, next);
        const plan = planEdit(file, edit, format);
        const story = `${JSON.stringify(edit)} on\n${file}\n`;
        if (findCycle(model.tasks)) {
          expect(plan, story).toEqual({ refusal: expect.stringContaining('cycle') as string });
          continue;
        }
        if ('refusal' in plan) expect.fail(`${plan.refusal} ${story}`);
        const edited = applySplices(file, plan.splices);
        expect(modelOf(edited), `${story}gave\n${edited}`).toEqual(model);

        const lines = edited.replace('\uFEFF', '').split('\n').map(bare);
        let at = 0;
        for (const line of untouchedLines(file, model)) {
          at = lines.indexOf(bare(line), at) + 1;
          if (at === 0) expect.fail(`Lost the line "${line}": ${story}gave\n${edited}`);
        }
        file = edited;
      }
      expect(file.startsWith('\uFEFF')).toBe(sample.startsWith('\uFEFF'));
      expect(file).not.toMatch(sample.includes('\r') ? /(?<!\r)\n/ : /\r/);
      // Other tools can still read it.
      if (format === 'yaml') parseYaml(file, { merge: true });
      else if (file !== '' && !sample.startsWith('//')) JSON.parse(file);
    });
    fc.assert(property, { seed: 5, numRuns: 25 });
  },
);

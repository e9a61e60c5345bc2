import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse as parseYaml } from 'yaml';
import type { FieldChange, GraphEdit } from '../../../src/workflow/edits/graph-edit';
import { planEdit } from '../../../src/workflow/edits/plan-edit';
import { applySplices } from '../../../src/workflow/edits/splices';
import { findCycle } from '../../../src/workflow/graph';
import { parseWorkflow } from '../../../src/workflow/parse';
import type { Reading } from '../../../src/workflow/reading';
import { commentedFile } from './commented';
import { SAMPLES } from './samples';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 5);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 25);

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

/** A block keeps its own ending, whatever was typed. */
function withoutEndings(model: Model): unknown {
  return JSON.parse(JSON.stringify(model), (_, value: unknown) =>
    typeof value === 'string' ? value.replace(/\n+$/, '') : value,
  );
}

const differs = (a: unknown, b: unknown) => JSON.stringify(a) !== JSON.stringify(b);
const COMMENT = /\s*(#|\/\/|\/\*).*/;

/** The lines that hold neither a value that changes, nor an empty one, an anchor or a brace. */
function untouchedLines(file: string, after: Model): string[] {
  const { written, partial } = parseWorkflow(file);
  if (!written || !partial) return [];
  const lines = file.replace('\uFEFF', '').split('\n');
  const touched = new Set<number>();
  const lineOf = (offset: number) => written.lines.positionOf(offset).line - 1;
  const isComment = (line: number) => /^\s*(#|\/[/*]|$)/.test(lines[line] ?? 'none');
  /** With the comments that are indented under it. */
  const touch = (start: number, end: number) => {
    const { column } = written.lines.positionOf(start);
    for (let line = lineOf(start); line <= lineOf(end) || isComment(line); line++) {
      if (line <= lineOf(end) || lines[line]!.search(/\S/) >= column) touched.add(line);
    }
  };
  for (const [key, { key: typed, node, value }] of written.reading.fields ?? []) {
    const isEmptied = key === 'tasks' && node.kind === 'list' && node.items.length === 0;
    if (key === 'tasks' ? isEmptied : differs(value, after.fields[key]))
      touch(typed?.start ?? 0, node.end);
  }
  for (const [index, { id, reading, idNode }] of written.tasks.entries()) {
    const now = after.tasks.find((task) => task.id === id);
    const first = reading.node.kind === 'mapping' ? reading.node.entries[0]?.key : idNode;
    if (!now) {
      const dash = written.text.slice(0, reading.node.start).search(/(- *(&\w+)?(\s+#.*)*\s*)?$/);
      touch(dash, reading.node.end);
      for (let line = lineOf(dash) - 1; isComment(line); line--) touched.add(line);
    }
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
    (line, index) =>
      !touched.has(index) &&
      (isComment(index)
        ? line.trim() !== ''
        : !/[&*{}]|:\s*($|null)|^[\s[\],-]*$/.test(line.replace(COMMENT, ''))),
  );
}

/** JSON needs a comma wherever a member gains a successor, and the last line may gain its break. */
const bare = (line: string) => line.replace(/,|\r$/g, '');

/** Makes the gesture, and checks the graph and the lines that it leaves. */
function play(file: string, next: Gesture, format: 'yaml' | 'json') {
  const model = modelOf(file);
  const edit = perform(model, next);
  const plan = planEdit(file, edit, format);
  let story = `${JSON.stringify(edit)} on\n${file}\n`;
  if (findCycle(model.tasks)) {
    expect(plan, story).toEqual({ refusal: expect.stringContaining('cycle') as string });
    return null;
  }
  if ('refusal' in plan) expect.fail(`${plan.refusal} ${story}`);
  const edited = applySplices(file, plan.splices);
  story += `gave\n${edited}`;
  const setsBlock = edit.kind === 'set-fields' && blocksOf(file).size > 0;
  if (setsBlock) expect(withoutEndings(modelOf(edited)), story).toEqual(withoutEndings(model));
  else expect(modelOf(edited), story).toEqual(model);

  const lines = edited.replace('\uFEFF', '').split('\n').map(bare);
  let at = 0;
  for (const line of untouchedLines(file, model)) {
    at = lines.indexOf(bare(line), at) + 1;
    if (at === 0) expect.fail(`Lost the line "${line}": ${story}`);
  }
  return { edit, edited, story };
}

/** Each field that is written as a block, by task and key. */
function blocksOf(file: string) {
  const blocks = new Map<string, { header: string; text: string }>();
  const { text, reading } = parseWorkflow(file).written!;
  const visit = ({ node, fields, items }: Reading, path: string) => {
    if (node.kind === 'scalar' && node.style === 'block') {
      const header = /^\S+/.exec(text.slice(node.start))![0].replace(/\d/, '');
      blocks.set(path, { header, text: node.text });
    }
    for (const [key, field] of fields ?? []) visit(field, `${path}/${key}`);
    for (const item of items ?? [])
      visit(item, `${path}/${JSON.stringify(item.fields?.get('id')?.value ?? item.value)}`);
  };
  visit(reading, '');
  return blocks;
}

const gestures = fc.array(gesture, { maxLength: 12, size: 'max' });

test.each(Object.entries(SAMPLES))(
  'any edits of %s give the expected graph and keep the other lines',
  (name, sample) => {
    const format = name.endsWith('.json') ? 'json' : 'yaml';
    const property = fc.property(gestures, (all) => {
      const file = all.reduce((text, next) => play(text, next, format)?.edited ?? text, sample);
      expect(file.startsWith('\uFEFF')).toBe(sample.startsWith('\uFEFF'));
      expect(file).not.toMatch(sample.includes('\r') ? /(?<!\r)\n/ : /\r/);
      // Other tools can still read it.
      if (format === 'yaml') parseYaml(file, { merge: true });
      else if (file !== '' && !sample.startsWith('//')) JSON.parse(file);
    });
    fc.assert(property, { seed: SEED, numRuns: CASES });
  },
);

const NOTE = /note(\d+)\./g;
const emptyLinesIn = (file: string) => file.match(/(?<=^|\n)\r?\n/g)?.length ?? 0;

test('any edits keep every comment but those of a removed task, and the style of every block', () => {
  const property = fc.property(commentedFile, gestures, ({ text, format, owners }, all) => {
    const ownerOf = new Map(owners.entries());
    let notes = owners.length;
    let file = text;
    for (const next of all) {
      const played = play(file, next, format);
      if (!played) continue;
      const { edit, story } = played;
      let { edited } = played;

      for (const [note, owner] of ownerOf) {
        if (edit.kind === 'remove' && edit.tasks.includes(owner!)) ownerOf.delete(note);
        if (edit.kind === 'rename' && edit.from === owner) ownerOf.set(note, edit.to);
      }
      if (edit.kind === 'duplicate') {
        const seen = new Set<string>();
        edited = edited.replace(NOTE, (note, number: string) => {
          const copy = edit.copies.find(({ of }) => of === ownerOf.get(Number(number)));
          if (!seen.has(note) || !copy) return (seen.add(note), note);
          ownerOf.set(notes, copy.id);
          return `note${notes++}.`;
        });
      }
      const found = Array.from(edited.matchAll(NOTE), ([, number]) => Number(number));
      expect(
        found.toSorted((a, b) => a - b),
        story,
      ).toEqual([...ownerOf.keys()]);

      const before = blocksOf(file);
      const changes = edit.kind === 'set-fields' ? edit.changes : [];
      for (const [path, block] of blocksOf(edited)) {
        const old = before.get(path);
        if (!old) continue;
        if (!changes.some((it) => path.includes(`/${it.path.join('/')}`)))
          expect(block, story).toEqual(old);
        else if (!/\n[ \t]+\n*$/.test(block.text)) expect(block.header, story).toBe(old.header);
      }
      if (edit.kind !== 'remove' && edit.kind !== 'set-fields') {
        expect(emptyLinesIn(edited), story).toBeGreaterThanOrEqual(emptyLinesIn(file));
      }
      file = edited;
    }
    expect(file).not.toMatch(text.includes('\r') ? /(?<!\r)\n/ : /\r/);
  });
  fc.assert(property, { seed: SEED, numRuns: CASES, endOnFailure: true });
});

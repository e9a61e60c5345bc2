/** From a file as a person typed it to the clean file's data, remembering where each part is. */
import { readDollars, readTokens } from '../common/budget';
import { TASK_FIELDS, WORKFLOW_FIELDS, type WorkflowField, type FieldSet } from './fields';
import type { Report } from './report';
import { alternatives, quote, readBoolean, spelledAs } from './spelling';
import { didYouMean, fixesOf, replacements, suggestKeys } from './suggestions';
import {
  isMergeKey,
  isNull,
  mergeSources,
  resolve,
  type Entry,
  type Mapping,
  type Scalar,
  type SyntaxNode,
  type ValueNode,
} from './syntax/tree';
import { typedValue } from './syntax/typed-value';

export interface Reading {
  /** In its clean form where it has one; otherwise as typed, for the schema to refuse. */
  value: unknown;
  node: ValueNode;
  key?: Scalar;
  /** A mapping's parts, by canonical key. Empty values are left out. */
  fields?: Map<string, Reading>;
  /** A list's parts. Empty items are left out. */
  items?: Reading[];
}

interface ReadContext {
  report: Report;
  /** The id of the task being read. */
  task?: string;
}

export function readWorkflow(root: Mapping, report: Report): Reading {
  return readGroup(root, WORKFLOW_FIELDS, { report });
}

/** A mapping's own entries, then those it gets from merge keys, so that the first of a key wins. */
export function entriesOf(mapping: Mapping): (Entry & { owner: Mapping })[] {
  const own = mapping.entries
    .filter(({ key }) => !isMergeKey(key))
    .map(({ key, value }) => ({ key, value, owner: mapping }));
  if (own.length === mapping.entries.length) return own;
  const merged = mapping.entries.filter(({ key }) => isMergeKey(key)).flatMap(mergeSources);
  return own.concat(
    merged.flatMap((source) => (source.kind === 'mapping' ? entriesOf(source) : [])),
  );
}

/** A mapping's entries for one field. The one that counts comes first. */
export function entriesFor(mapping: Mapping, known: FieldSet, field: WorkflowField): Entry[] {
  const entries = entriesOf(mapping).filter(({ key }) => known.find(key.text)?.key === field.key);
  const [first] = entries;
  const winner = entries.find(
    (entry) => first && entry.owner === first.owner && overrides(entry, first, field),
  );
  return winner ? [winner, ...entries.filter((entry) => entry !== winner)] : entries;
}

function overrides(entry: Entry, other: Entry, field: WorkflowField | undefined): boolean {
  if (!field?.overridesSynonyms) return false;
  return !!spelledAs(entry.key.text, [field.key]) && !spelledAs(other.key.text, [field.key]);
}

/** Is told of a key that means no field, and of the canonical keys that stand beside it. */
type UnknownKeyListener = (key: Scalar, given: Set<string>) => void;

/** Reads a mapping other than a workflow. */
export function readFields(
  node: Mapping,
  known: FieldSet,
  report: Report,
  onUnknownKey: UnknownKeyListener,
): Reading {
  return readGroup(node, known, { report }, onUnknownKey);
}

function readGroup(
  node: Mapping,
  known: FieldSet,
  context: ReadContext,
  onUnknownKey: UnknownKeyListener = (key, given) => reportUnknownKey(key, known, given, context),
): Reading {
  const fields = new Map<string, Reading>();
  let given: Set<string> | undefined;
  const nameOf = (key: Scalar): string | undefined => {
    const field = known.find(key.text);
    if (!field && !isExtension(key.text)) onUnknownKey(key, (given ??= keysIn(node, known)));
    return field?.key;
  };
  for (const [name, { key, value }] of distinctEntries(node, nameOf, context, known)) {
    const field = known.find(name);
    const written = resolve(value);
    if (!field || (field.mayBeEmpty ? isNull(written) : isBlank(written))) continue;
    const reading = readField(written, field, context);
    reading.key = key;
    fields.set(name, reading);
  }
  return fromFields(node, fields);
}

/** Such a key is for people and other tools. */
export function isExtension(key: string): boolean {
  return /^x[-_]/i.test(key);
}

/** The canonical keys of a mapping's own entries, with those that they stand for. */
function keysIn({ entries }: Mapping, known: FieldSet): Set<string> {
  const fields = entries.flatMap(({ key }) => known.find(key.text) ?? []);
  return new Set(fields.flatMap(({ key, standsFor }) => [key, standsFor?.join('.') ?? key]));
}

function distinctEntries(
  node: Mapping,
  nameOf: (key: Scalar) => string | undefined,
  { report, task }: ReadContext,
  known?: FieldSet,
): Map<string, Entry> {
  const entries = new Map<string, Entry & { owner: Mapping }>();
  for (const entry of entriesOf(node)) {
    const name = nameOf(entry.key);
    if (name === undefined) continue;
    const first = entries.get(name);
    if (!first) entries.set(name, entry);
    else if (first.owner === entry.owner && first.key !== entry.key) {
      const field = known?.find(name);
      const [used, unused] = overrides(entry, first, field) ? [entry, first] : [first, entry];
      if (overrides(used, unused, field)) {
        entries.set(name, used);
        const message = `${quote(unused.key.text)} has no effect beside ${quote(used.key.text)}. Move there whatever the session should be told.`;
        report.hint(unused.key, 'unused-key', message, { task });
        continue;
      }
      const as = first.key.text === entry.key.text ? '' : `, as ${quote(first.key.text)}`;
      const message = `${quote(entry.key.text)} is already given here${as}. Keep one of them.`;
      report.error(entry.key, 'duplicate-key', message, { task });
    }
  }
  return entries;
}

function readField(node: ValueNode, field: WorkflowField, context: ReadContext): Reading {
  switch (field.control) {
    case 'list':
    case 'ids':
      if (node.kind === 'mapping') return asTyped(node);
      return readList(node, asTyped, field.mayBeEmpty);
    case 'tasks':
      return node.kind === 'list'
        ? readList(node, (item) => readTask(item, field.children, context.report))
        : asTyped(node);
    case 'checks': {
      // A mapping with none of the keys is rather a command with a colon in it.
      const isGroup = (item: ValueNode): item is Mapping =>
        item.kind === 'mapping' && entriesOf(item).some(({ key }) => field.children.find(key.text));
      return readList(node, (item) =>
        isGroup(item) ? readGroup(item, field.children, context) : asTyped(item),
      );
    }
    case 'candidates':
      if (node.kind === 'scalar') break;
      return readList(node, (item) =>
        item.kind === 'mapping' ? readGroup(item, field.children, context) : asTyped(item),
      );
    case 'list-or-group':
      if (node.kind === 'list') return readList(node, asTyped);
      return node.kind === 'mapping' ? readGroup(node, field.children, context) : asTyped(node);
    case 'map':
      if (node.kind !== 'mapping') return asTyped(node);
      return readMap(node, context, (item) => ({ value: plainData(item) ?? '', node: item }));
    case 'named-groups':
      if (node.kind !== 'mapping') return asTyped(node);
      return readMap(node, context, (item) => {
        if (item.kind === 'mapping') return readGroup(item, field.children, context);
        return isNull(item) ? fromFields(item, new Map()) : asTyped(item);
      });
    case 'group':
    case 'optional-group':
    case 'group-or-false':
    case 'choice-or-group':
    case 'variant':
      if (node.kind !== 'mapping') break;
      return readGroup(node, field.children, context, (key, given) =>
        reportUnknownKey(key, field.children, given, context, field.forOtherKeys),
      );
    case 'manifest':
      return { value: plainData(node, typedValue), node };
    default:
  }
  return node.kind === 'scalar' ? { value: cleanScalar(node.text, field), node } : asTyped(node);
}

function cleanScalar(text: string, field: WorkflowField): unknown {
  switch (field.control) {
    case 'boolean':
      return readBoolean(text) ?? text;
    case 'group-or-false':
      return readBoolean(text) === false ? false : text;
    case 'amount':
      return (field.key === 'usd' ? readDollars : readTokens)(text) ?? text;
    case 'integer':
    case 'candidates':
      return /^[+-]?\d+(\.0+)?$/.test(text.trim()) ? Number(text) : text;
    default: {
      const words = field.suggestions ?? field.choices;
      return words.length > 0 ? (spelledAs(text, words) ?? text.trim()) : text;
    }
  }
}

function readTask(node: ValueNode, known: FieldSet, report: Report): Reading {
  if (node.kind !== 'mapping') return asTyped(node);
  const idEntry = entriesOf(node).find(({ key }) => known.find(key.text)?.key === 'id');
  const id = idEntry && resolve(idEntry.value);
  const task = id?.kind === 'scalar' && !isBlank(id) ? id.text : undefined;
  return readGroup(node, known, { report, task });
}

/** One value stands for a list of one. */
function readList(
  node: ValueNode,
  readItem: (item: ValueNode) => Reading,
  keepsEmpty = false,
): Reading {
  const written = node.kind === 'list' ? node.items.map(resolve) : [node];
  const items = written.filter((item) => keepsEmpty || !isBlank(item)).map(readItem);
  return { value: items.map(({ value }) => value), node, items };
}

function readMap(
  node: Mapping,
  context: ReadContext,
  readItem: (item: ValueNode) => Reading,
): Reading {
  const fields = new Map<string, Reading>();
  for (const [name, { key, value }] of distinctEntries(node, ({ text }) => text, context)) {
    fields.set(name, { ...readItem(resolve(value)), key });
  }
  return fromFields(node, fields);
}

function fromFields(node: ValueNode, fields: Map<string, Reading>): Reading {
  const value = Object.fromEntries(Array.from(fields, ([key, field]) => [key, field.value]));
  return { value, node, fields };
}

function asTyped(node: ValueNode): Reading {
  return { value: plainData(node), node };
}

export function plainData(
  written: SyntaxNode,
  valueOf: (scalar: Scalar) => unknown = ({ text }) => text,
): unknown {
  const node = resolve(written);
  if (node.kind === 'scalar') return isNull(node) ? null : valueOf(node);
  if (node.kind === 'list') return node.items.map((item) => plainData(item, valueOf));
  const data = new Map<string, unknown>();
  for (const { key, value } of entriesOf(node)) {
    if (!data.has(key.text)) data.set(key.text, plainData(value, valueOf));
  }
  return Object.fromEntries(data);
}

export function isBlank(node: ValueNode): boolean {
  return isNull(node) || (node.kind === 'scalar' && node.text.trim() === '');
}

function reportUnknownKey(
  key: Scalar,
  known: FieldSet,
  given: Set<string>,
  { report, task }: ReadContext,
  otherwise?: string,
): void {
  const keys = known.offered.map((field) => field.key);
  const elsewhere = otherwise ? undefined : misplaced(key.text);
  const near = elsewhere ? [] : suggestKeys(key.text, known, given);
  const remedy = elsewhere ?? didYouMean(near) ?? otherwise ?? `Use ${alternatives(keys)}.`;
  report.error(key, 'unknown-key', `Unknown key ${quote(key.text)}. ${remedy}`, {
    task,
    ...fixesOf(replacements(near)),
  });
}

/** The remedy for a key that is known, but somewhere else. */
function misplaced(key: string): string | undefined {
  if (WORKFLOW_FIELDS.find(key)) return 'It belongs at the top of the workflow, not indented.';
  const homes = ['tasks', 'defaults', 'workspace']
    .filter((home) => WORKFLOW_FIELDS.at([home, key]))
    .map((home) => (home === 'tasks' ? 'in a task' : `under ${home}`));
  return homes.length > 0 ? `It belongs ${alternatives(homes)}.` : undefined;
}

/** Turns CodeDAG's acceptance fields into the review fields that they stand for, in place. */
export function adoptAcceptance(workflow: Reading, report: Report): void {
  const tasks = workflow.fields?.get('tasks');
  if (workflow.fields && tasks?.items) {
    for (const task of tasks.items) adopt(task, TASK_FIELDS, report);
    tasks.value = tasks.items.map(({ value }) => value);
    workflow.value = fromFields(workflow.node, workflow.fields).value;
  }
  adopt(workflow, WORKFLOW_FIELDS, report);
}

function adopt(group: Reading, known: FieldSet, report: Report): void {
  for (const [name, reading] of [...(group.fields ?? [])]) {
    const field = known.find(name);
    if (!field?.standsFor || !field.choices.some((word) => word === reading.value)) continue;
    group.fields?.delete(name);
    if (
      !place(group, field.standsFor, {
        ...reading,
        value: reading.value === 'none',
      })
    ) {
      const message = `${quote(name)} and "${field.standsFor.join('.')}" decide the same thing. Keep one of them.`;
      report.error(reading.key ?? reading.node, 'duplicate-key', message);
    }
  }
}

/** False if the path has a value already. */
function place(group: Reading, [key, ...rest]: readonly string[], reading: Reading): boolean {
  const { fields } = group;
  if (key === undefined || !fields) return true;
  if (rest.length === 0 && fields.has(key)) return false;
  const part =
    rest.length === 0 ? reading : (fields.get(key) ?? fromFields(reading.node, new Map()));
  const placed = rest.length === 0 || place(part, rest, reading);
  group.value = fromFields(group.node, fields.set(key, part)).value;
  return placed;
}

import { inline } from '../edits/render';
import type { Splice } from '../edits/splices';
import { INSTRUCTION_KEYS } from '../fields';
import { downstreamOf } from '../graph';
import { parseWorkflow, type WrittenWorkflow } from '../parse';
import { entriesOf } from '../reading';
import { lineEnd, matchAt, startsLine } from '../syntax/lines';
import type { TextSpan } from '../syntax/tree';
import { scalarOf } from '../written-tasks';
import { choicesAt, placeAt, touches, type SchemaPlace } from './place';

export interface CompletionOption extends Splice {
  kind: 'key' | 'value' | 'id';
  label: string;
  /** Plain text. */
  detail?: string;
  /** For a key: there are values to offer next. */
  leadsOn?: boolean;
}

/** Stands at the cursor, so that there is a word even where nothing is typed yet. */
const MARK = '\uE000';
/** What a half-typed line may lack after the cursor's word. */
const ENDINGS = ['', ': 0', ': 0,', ']'];

interface Cursor {
  written: WrittenWorkflow;
  place: SchemaPlace;
  /** What a completion replaces, in the text as typed. */
  span: TextSpan;
  write: (value: unknown) => string;
}

/** What may be typed at `offset`. A half-typed line is completed first, so that it parses. */
export function completionsAt(
  text: string,
  offset: number,
  json: boolean,
  forBoard = false,
): CompletionOption[] {
  const cursor = cursorAt(text, offset, json);
  if (!cursor) return [];
  const { written, place, span, write } = cursor;
  if (place.role === 'key')
    return keys(cursor, /^\s*:/.test(text.slice(span.end, lineEnd(text, span.end))), forBoard);
  if (place.field?.control === 'ids') return ids(cursor);
  const choices = written.root ? choicesAt(written.root, place) : [];
  const words = choices.map(({ value, meaning }): CompletionOption => ({
    kind: 'value',
    label: String(value),
    detail: meaning,
    ...span,
    text: write(value),
  }));
  return place.field?.control === 'variant' ? [...words, ...variants(cursor)] : words;
}

/** Each whole, with a stand-in for what it requires. */
function variants({ place, span, write }: Cursor): CompletionOption[] {
  return (place.field?.children.offered ?? []).map(({ key, description, children }) => {
    const required = children.all.filter((field) => field.required);
    const value = Object.fromEntries(required.map((field) => [field.key, `my-${field.key}`]));
    return {
      kind: 'value',
      label: key,
      detail: description,
      ...span,
      text: write({ [key]: value }),
    };
  });
}

function cursorAt(text: string, offset: number, json: boolean): Cursor | null {
  const wordEnd = offset + matchAt(text, offset, /[\p{L}\p{N}_-]*["']?/uy).length;
  const isBare = wordEnd === offset && /^[\s[{,:]?$/.test(text.charAt(offset - 1));
  const mark = json && isBare ? `"${MARK}"` : MARK;
  for (const ending of ENDINGS) {
    const completed =
      text.slice(0, offset) + mark + text.slice(offset, wordEnd) + ending + text.slice(wordEnd);
    const { written } = parseWorkflow(completed);
    const place = written?.root && placeAt(written.root, offset + 1);
    // A lone word where a mapping belongs is the start of a key.
    const startsKey = place?.role === 'value' && takesNoWord(place, completed);
    if (!written || !place || startsKey) continue;
    const { node } = place;
    if (node.end > lineEnd(completed, node.start) || !node.text.includes(MARK)) return null;

    const references = written.tasks.flatMap((task) => task.references);
    const part = references.find((each) => each.node === node && touches(each, offset + 1)) ?? node;
    const fileStyle = { json, step: '' };
    const inBrackets = place.group.flow || place.field?.control === 'ids';
    return {
      written,
      place,
      span: { start: part.start, end: Math.max(offset, part.end - mark.length) },
      write: (value) =>
        part.start === node.start
          ? inline(value, fileStyle, { inBrackets, style: node.style })
          : String(value),
    };
  }
  return null;
}

function takesNoWord({ field, node }: SchemaPlace, text: string): boolean {
  if (field?.control === 'variant') return startsLine(text, node.start);
  if (field?.control === 'checks' || field?.control === 'choice-or-group') return false;
  return field?.children.all.length !== 0;
}

function keys(
  { place: { group, known }, span, write }: Cursor,
  hasColon: boolean,
  forBoard: boolean,
): CompletionOption[] {
  const given = new Set(
    entriesOf(group).flatMap(({ key, owner }) =>
      owner === group ? (known.find(key.text)?.key ?? []) : [],
    ),
  );
  const taken = INSTRUCTION_KEYS.some((key) => given.has(key))
    ? [...given, ...INSTRUCTION_KEYS]
    : [...given];
  return known.offered
    .filter(
      ({ key, boardOnly }) => !taken.includes(key) && (forBoard ? key !== 'tasks' : !boardOnly),
    )
    .map(({ key, description, control, choices, suggestions }) => ({
      kind: 'key',
      label: key,
      detail: description,
      ...span,
      text: write(key) + (hasColon ? '' : ': '),
      leadsOn:
        !hasColon && (['boolean', 'ids'].includes(control) || (suggestions ?? choices).length > 0),
    }));
}

/** Leaves out what the task has already, and whatever would close a cycle. */
function ids({ written: { tasks }, place, span, write }: Cursor): CompletionOption[] {
  const own = tasks.find(({ reading }) => reading.node === place.group);
  const unfit = own ? downstreamOf(tasks, [own.id]).add(own.id) : new Set<string>();
  for (const id of own?.dependencies ?? []) unfit.add(id);
  return tasks
    .filter(({ id }) => !unfit.has(id))
    .map(({ id, reading }) => ({
      kind: 'id',
      label: id,
      detail: scalarOf(reading, 'title')?.text,
      ...span,
      text: write(id),
    }));
}

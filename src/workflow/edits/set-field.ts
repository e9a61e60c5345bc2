import { isRecord } from '../../common/is-record';
import type { WorkflowField, FieldSet } from '../fields';
import { entriesFor, isBlank } from '../reading';
import { isMergeKey, resolve, type List, type Mapping } from '../syntax/tree';
import { dataOf, fingerprint, holds } from './data';
import type { TextDraft } from './draft';
import { withEndingOf } from './folding';
import type { FieldChange } from './graph-edit';
import {
  insertMembers,
  membersIn,
  type Collection,
  type CollectionMember,
  type StyledText,
} from './members';
import { removeMembers } from './remove-members';
import { replaceValue } from './replace-value';
import type { Splice } from './splices';

/** The next step towards a field's new value. What an alias or a merge key brings is overridden. */
export function setField(
  draft: TextDraft,
  group: Mapping,
  known: FieldSet,
  change: FieldChange,
): Splice[] {
  const {
    path: [key = '', ...rest],
    value,
  } = inFileSpelling(group, known, change);
  const field = known.find(key) ?? draft.refuse(`A workflow has no field "${key}".`);
  const [entry, hidden] = entriesFor(group, known, field);
  const index = group.entries.findIndex((own) => own.key === entry?.key);
  const member = membersIn(group)[index];
  const old = entry && resolve(entry.value);
  const { page } = draft;
  const write = (written: unknown): Splice[] =>
    member
      ? [replaceValue(page, group, member, written)]
      : insertMembers(page, group, placeFor(field, group, known), {
          [entry?.key.text ?? draft.spellingOf(field.key)]: written,
        });
  const remove = (): Splice[] => {
    if (member && !hidden) return removeMembers(page, group, (at) => at === index);
    return old && !isBlank(old) ? write(null) : [];
  };

  if (rest.length > 0 && old?.kind === 'mapping') {
    const splices = setField(draft, old, field.children, { path: rest, value });
    if (splices.length > 0 && member?.value !== old) return write(dataOf(old));
    if (value !== null || !holdsOnly(old, field.children, rest)) return splices;
    return mustStay(field) ? write({}) : remove();
  }
  if (value === null) return rest.length > 0 ? [] : remove();
  if (rest.length > 0) return write(rest.reduceRight((inner, name) => ({ [name]: inner }), value));
  if (!member) return write(value);
  // One value that stands for a list stays so.
  const staysSingle =
    ['list', 'ids', 'checks'].includes(field.control) &&
    old?.kind === 'scalar' &&
    !isBlank(old) &&
    Array.isArray(value) &&
    value.length === 1;
  return reconcile(page, group, member, staysSingle ? value[0] : value);
}

/** A file that says `autoAccepted` goes on saying so. */
function inFileSpelling(group: Mapping, known: FieldSet, change: FieldChange): FieldChange {
  const standIn = known.all.find((field) => field.standsFor?.join() === change.path.join());
  const [entry] = standIn ? entriesFor(group, known, standIn) : [];
  if (!standIn || !entry) return change;
  if (change.value === null) return { path: [standIn.key], value: null };
  return { path: [standIn.key], value: change.value === true ? 'none' : 'always' };
}

/** Whether a group has nothing but the value at `path`, and so can go with it. */
function holdsOnly({ entries }: Mapping, known: FieldSet, [key, ...rest]: string[]): boolean {
  const [only, other] = entries;
  const field = only && known.find(only.key.text);
  if (!only || other || !field || field.key !== key) return false;
  if (rest.length === 0) return true;
  const inner = resolve(only.value);
  return inner.kind === 'mapping' && !mustStay(field) && holdsOnly(inner, field.children, rest);
}

/** It stays as `{}`, and shows its error: clearing an image must not move the task to this machine. */
function mustStay({ children }: WorkflowField): boolean {
  return children.all.some(({ required }) => required);
}

/** After the last field that comes before it in a tidy file. */
function placeFor(field: WorkflowField, { entries }: Mapping, known: FieldSet): number {
  const earlier = new Set<WorkflowField | undefined>(known.all.slice(0, known.all.indexOf(field)));
  return entries.findLastIndex(({ key }) => earlier.has(known.find(key.text))) + 1;
}

/**
 * The next splices that bring a value closer to what it should be; none once it is there. Removing
 * and adding are separate steps, so that their commas and line breaks never collide.
 */
function reconcile(
  page: StyledText,
  parent: Collection,
  member: CollectionMember,
  wanted: unknown,
): Splice[] {
  const old = member.value;
  const value = withEndingOf(old, wanted);
  if (holds(old, value)) return [];
  if (old.kind === 'list' && Array.isArray(value) && value.length > 0) {
    return reconcileList(page, old, value);
  }
  if (old.kind === 'mapping' && isRecord(value) && sharesKey(old, value)) {
    return reconcileMapping(page, old, value);
  }
  return [replaceValue(page, parent, member, value)];
}

function sharesKey({ entries }: Mapping, value: Record<string, unknown>): boolean {
  const keys = entries.map(({ key }) => key);
  return !keys.some(isMergeKey) && keys.some(({ text }) => Object.hasOwn(value, text));
}

function reconcileMapping(
  page: StyledText,
  old: Mapping,
  value: Record<string, unknown>,
): Splice[] {
  const keys = old.entries.map(({ key }) => key.text);
  const isRemoved = (index: number): boolean => !Object.hasOwn(value, keys[index] ?? '');
  if (keys.some((_, index) => isRemoved(index))) return removeMembers(page, old, isRemoved);
  const added = Object.entries(value).filter(([key]) => !keys.includes(key));
  if (added.length > 0) return insertMembers(page, old, keys.length, Object.fromEntries(added));
  return membersIn(old).flatMap((member, index) =>
    reconcile(page, old, member, value[keys[index] ?? '']),
  );
}

function reconcileList(page: StyledText, list: List, values: unknown[]): Splice[] {
  const members = membersIn(list);
  const have = list.items.map((item) => fingerprint(dataOf(item)));
  const want = values.map(fingerprint);
  const [lastHad, lastWanted] = [lastIndexes(have), lastIndexes(want)];
  const replaced: Splice[] = [];
  const removed = new Set<number>();
  const added = new Map<number, unknown[]>();
  for (let [from, to] = [0, 0]; from < have.length || to < want.length;) {
    const member = members[from];
    const isStillWanted = (lastWanted.get(have[from]) ?? -1) >= to;
    const isNew = to < want.length && (lastHad.get(want[to]) ?? -1) < from;
    if (have[from] === want[to]) [from, to] = [from + 1, to + 1];
    else if (member && !isStillWanted && isNew) {
      replaced.push(...reconcile(page, list, member, values[to]));
      [from, to] = [from + 1, to + 1];
    } else if (member && !isStillWanted) removed.add(from++);
    else added.set(from, [...(added.get(from) ?? []), values[to++]]);
  }
  if (replaced.length > 0) return replaced;
  if (removed.size > 0) return removeMembers(page, list, (index) => removed.has(index));
  return [...added].flatMap(([index, items]) => insertMembers(page, list, index, items));
}

function lastIndexes(texts: string[]): Map<string | undefined, number> {
  return new Map(texts.map((text, index) => [text, index]));
}

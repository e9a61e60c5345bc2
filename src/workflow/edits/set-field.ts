import type { Field, FieldSet } from '../fields';
import { entriesOf, isBlank } from '../reading';
import { resolve, type Entry, type Mapping } from '../syntax/tree';
import { dataOf } from './data';
import type { Draft } from './draft';
import type { FieldChange } from './graph-edit';
import { insertMembers, membersIn, removeMembers } from './members';
import { reconcile } from './reconcile';
import { replaceValue } from './replace-value';
import type { Splice } from './splices';

/** The next step towards a field's new value. What an alias or a merge key brings is overridden. */
export function setField(
  draft: Draft,
  group: Mapping,
  known: FieldSet,
  change: FieldChange,
): Splice[] {
  const {
    path: [key = '', ...rest],
    value,
  } = inOwnWords(group, known, change);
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
    const [only, other] = old.entries;
    const empties = value === null && !other && only && isFor(only, field.children, rest[0]);
    return empties ? remove() : splices;
  }
  if (value === null) return rest.length > 0 ? [] : remove();
  if (rest.length > 0) return write(rest.reduceRight((inner, name) => ({ [name]: inner }), value));
  if (!member) return write(value);
  // One value that stands for a list stays so.
  const staysSingle =
    ['list', 'ids'].includes(field.control) &&
    old?.kind === 'scalar' &&
    !isBlank(old) &&
    Array.isArray(value) &&
    value.length === 1;
  return reconcile(page, group, member, staysSingle ? value[0] : value);
}

/** A file that says `autoAccepted` goes on saying so. */
function inOwnWords(group: Mapping, known: FieldSet, change: FieldChange): FieldChange {
  const standIn = known.all.find((field) => field.standsFor?.join() === change.path.join());
  const [entry] = standIn ? entriesFor(group, known, standIn) : [];
  if (!standIn || !entry) return change;
  if (change.value === null) return { path: [standIn.key], value: null };
  return { path: [standIn.key], value: change.value === true ? 'none' : 'always' };
}

/** The one that counts comes first. */
function entriesFor(group: Mapping, known: FieldSet, { key }: Field): Entry[] {
  return entriesOf(group).filter((entry) => isFor(entry, known, key));
}

function isFor(entry: Entry, known: FieldSet, key: string | undefined): boolean {
  return known.find(entry.key.text)?.key === key;
}

/** After the last field that comes before it in a tidy file. */
function placeFor(field: Field, { entries }: Mapping, known: FieldSet): number {
  const earlier = new Set<Field | undefined>(known.all.slice(0, known.all.indexOf(field)));
  return entries.findLastIndex(({ key }) => earlier.has(known.find(key.text))) + 1;
}

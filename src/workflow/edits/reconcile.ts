/**
 * The next splices that bring a value closer to what it should be; none once it is there. Removing
 * and adding are separate steps, so that their commas and line breaks never collide.
 */
import { isMergeKey, type List, type Mapping } from '../syntax/tree';
import { dataOf, fingerprint, holds, isRecord } from './data';
import {
  insertMembers,
  membersIn,
  removeMembers,
  type Collection,
  type Member,
  type Page,
} from './members';
import { replaceValue } from './replace-value';
import type { Splice } from './splices';

export function reconcile(
  page: Page,
  parent: Collection,
  member: Member,
  value: unknown,
): Splice[] {
  const old = member.value;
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

function reconcileMapping(page: Page, old: Mapping, value: Record<string, unknown>): Splice[] {
  const keys = old.entries.map(({ key }) => key.text);
  const isRemoved = (index: number): boolean => !Object.hasOwn(value, keys[index] ?? '');
  if (keys.some((_, index) => isRemoved(index))) return removeMembers(page, old, isRemoved);
  const added = Object.entries(value).filter(([key]) => !keys.includes(key));
  if (added.length > 0) return insertMembers(page, old, keys.length, Object.fromEntries(added));
  return membersIn(old).flatMap((member, index) =>
    reconcile(page, old, member, value[keys[index] ?? '']),
  );
}

function reconcileList(page: Page, list: List, values: unknown[]): Splice[] {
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

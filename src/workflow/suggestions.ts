/**
 * What a mistyped key, value or id probably means. Messages repeat it as advice, so it leaves out
 * whatever would repeat a key, drop a dependency or close a cycle.
 */
import type * as z from 'zod';
import { durationMs } from './duration';
import { INSTRUCTION_KEYS, type FieldSet } from './fields';
import { dependentsOf, reachable, type GraphNode } from './graph';
import type { Diagnostic, Fix } from './model';
import { allNearest } from './nearest';
import { alternatives, quote, readBoolean, spelledAs } from './spelling';

export type Fixes = Pick<Diagnostic, 'fix' | 'possibleFixes'>;

/** More would be a list to search, not advice. */
export const MAX_FIXES = 3;

/** One reading is the clear one. Among several, the person chooses. */
export function fixesOf(fixes: Fix[]): Fixes {
  return fixes.length > 1 ? { possibleFixes: fixes.slice(0, MAX_FIXES) } : { fix: fixes[0] };
}

export function replacements(words: (string | boolean)[]): Fix[] {
  return words.map((replaceWith) => ({ replaceWith }));
}

export function didYouMean(words: string[]): string | undefined {
  if (words.length === 0) return undefined;
  return `Did you mean ${alternatives(words.slice(0, MAX_FIXES).map(quote))}?`;
}

/** `given` holds the canonical keys that the mapping has already. */
export function suggestKeys(typed: string, known: FieldSet, given: Set<string>): string[] {
  const named = known.all.filter(({ mistakenFor = [] }) => spelledAs(typed, mistakenFor));
  const spellings = known.all.flatMap((field) => [field.key, ...(field.synonyms ?? [])]);
  const near = named.length > 0 ? named.map(({ key }) => key) : allNearest(typed, spellings);
  return near.filter((spelling) => {
    const key = known.find(spelling)?.key ?? spelling;
    const rivals = INSTRUCTION_KEYS.includes(key) ? INSTRUCTION_KEYS : [key];
    return !rivals.some((rival) => given.has(rival));
  });
}

/** For a text that the schema refuses under the canonical `key`. */
export function suggestValues(
  typed: string,
  key: string,
  issue: z.core.$ZodIssue,
): (string | boolean)[] {
  if (issue.code === 'invalid_value') return allNearest(typed, issue.values.map(String));
  if (issue.code === 'invalid_type' && issue.expected === 'boolean') return suggestBooleans(typed);
  if (key === 'mergeConflictAgent') return suggestBooleans(typed).filter((value) => !value);
  if (key === 'memory') return /^[1-9]\d*$/.test(typed) ? [`${typed}Gi`, `${typed}Mi`] : [];
  if (key !== 'timeout') return [];
  if (!/^[\d.]+$/.test(typed)) return allNearest(typed, ['none']);
  return ['s', 'm', 'h'].map((unit) => typed + unit).filter((text) => durationMs(text) !== null);
}

export function suggestBooleans(typed: string): boolean[] {
  return allNearest(typed, ['true', 'false', 'yes']).flatMap((word) => readBoolean(word) ?? []);
}

/** Each suggestion compares with every id, so only the first few unknown ids get one. */
const MAX_SEARCHES = 50;

/** Gives the ids that an unknown dependency may be a typo of, and those that it may be a list of. */
export function idSuggester(
  tasks: readonly GraphNode[],
): (typed: string, task: GraphNode) => { near: string[]; listed: string[] } {
  let searches = 0;
  let dependents: Map<string, string[]> | undefined;
  return (typed, task) => {
    if (++searches > MAX_SEARCHES) return { near: [], listed: [] };
    const graph = (dependents ??= dependentsOf(tasks));
    const downstream = reachable(graph, [task.id]).add(task.id);
    const canPrecede = (id: string): boolean => graph.has(id) && !downstream.has(id);
    const words = typed.split(/[\s;]+/).filter(Boolean);
    return {
      near: allNearest(typed, graph.keys()).filter(
        (id) => canPrecede(id) && !task.dependencies.includes(id),
      ),
      listed: words.length > 1 && words.every(canPrecede) ? words : [],
    };
  };
}

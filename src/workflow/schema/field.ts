/** What the schemas are made of: a field is a type, with notes on how to show and edit it. */
import * as z from 'zod';
import { alternatives } from '../spelling';

// The webview's content security policy forbids the code that zod would generate.
z.config({ jitless: true });

/** How a field's value is read and edited. */
export type Control =
  | 'text'
  | 'long-text'
  | 'command'
  | 'boolean'
  | 'integer'
  /** Dollars, or a number of tokens. */
  | 'amount'
  /** One of `choices`. */
  | 'choice'
  /** One of `suggestions`, or an agent that the workflow declares. */
  | 'agent'
  /** Depends on the agent: see `modeChoices`. */
  | 'mode'
  /** A list of texts. */
  | 'list'
  /** A list of task ids. */
  | 'ids'
  /** Names with texts. */
  | 'map'
  /** Has fields of its own. */
  | 'group'
  /** A group that means something even if it is empty. */
  | 'optional-group'
  /** A group, or `false`. */
  | 'group-or-false'
  /** A list of commands and groups. */
  | 'checks'
  /** A list of groups, or how many there are. */
  | 'candidates'
  /** One of `choices`, or a group. */
  | 'choice-or-group'
  /** One of `choices`, or a mapping with exactly one of its fields, each of which is a group. */
  | 'variant'
  /** A list of texts, or a group. */
  | 'list-or-group'
  /** Names with groups. */
  | 'named-groups'
  | 'tasks'
  /** A mapping for another program, whose numbers and booleans keep their types. */
  | 'manifest'
  /** Anything. */
  | 'data';

export interface FieldNotes {
  label: string;
  description: string;
  control: Control;
  /** What holds when the field is absent, in words. */
  fallback?: string;
  /** Usual values, where others are allowed too. */
  suggestions?: readonly string[];
  /** Other keys that mean the same. */
  synonyms?: readonly string[];
  /** A synonym may stand beside the key itself, and then has no effect. */
  overridesSynonyms?: true;
  /** What people and other tools call it. These keys are refused, with this one as the remedy. */
  mistakenFor?: readonly string[];
  /** For a group: the remedy for a key that is none of its fields, and resembles none. */
  forOtherKeys?: string;
  /** For named groups: what one of them is called. */
  each?: string;
  /** A text that is often written as a number. */
  mayBeNumber?: true;
  /** Its group is an error without it. */
  required?: true;
  /** An empty text is a value, and not the same as leaving the field or the item out. */
  mayBeEmpty?: true;
  /** Accepted, but never offered. */
  hidden?: true;
  /** Only the board's settings have it. */
  boardOnly?: true;
  /** For CodeDAG's acceptance fields: the path of the review field that this one decides. */
  standsFor?: readonly string[];
}

export const fieldNotes = z.registry<FieldNotes>();

export function field<T extends z.ZodType>(type: T, notes: FieldNotes): z.ZodOptional<T> {
  const optional = type.optional();
  fieldNotes.add(optional, notes);
  return optional;
}

// Each message completes a sentence that starts with the key.
export const text = z.string('must be text').regex(/^[^\0]*$/, 'cannot hold a NUL character');
export const line = z.string('must be text').regex(/^\P{Cc}*$/u, 'must be one line of text');
export const argument = line.regex(/^(?!-)/, 'cannot start with "-"');
export const boolean = z.boolean('must be true or false');
export const integer = z.int('must be a whole number');
export const oneOf = <const T extends readonly string[]>(
  words: T,
): z.ZodEnum<z.util.ToEnum<T[number]>> => z.enum(words, `must be ${alternatives(words)}`);
export const listOf = <T extends z.ZodType>(item: T): z.ZodArray<T> =>
  z.array(item, 'must be a list');
export const group = <T extends z.ZodRawShape>(shape: T): z.ZodObject<T> =>
  z.object(shape, 'must be a mapping of keys to values');

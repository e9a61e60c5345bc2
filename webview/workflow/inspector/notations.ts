import { isRecord } from '../../../src/workflow/edits/data';
import type { Control } from '../../../src/workflow/fields';
import { listOf, textOf } from '../values';

/** How a field's value is typed in a text box. */
export interface Notation {
  /** Null if the box could not show the value without changing it. */
  write(value: unknown): string | null;
  /** An empty box gives null, which removes the field. Undefined is not a value yet. */
  read(text: string): unknown;
  /** Set for a box of several lines. */
  rows?: number;
  hint?: string;
}

const isPlain = (value: unknown): boolean => value === null || typeof value !== 'object';
const isLine = (value: unknown): boolean => isPlain(value) && !textOf(value).includes('\n');
const linesOf = (text: string): string[] => text.split('\n').filter((line) => line.trim() !== '');
const orNull = (text: string): string | null => (text.trim() === '' ? null : text);

const line: Notation = {
  write: (value) => (isLine(value) ? textOf(value) : null),
  read: (text) => orNull(text.trim()),
};

const block: Notation = {
  write: (value) => (isPlain(value) ? textOf(value) : null),
  read: orNull,
  rows: 2,
};

const NOTATIONS: Partial<Record<Control, Notation>> = {
  'long-text': block,
  command: block,
  // What is not a number is written as it is, so that the validator can say what is wrong.
  integer: {
    ...line,
    read: (text) => (/^\s*-?\d{1,15}\s*$/.test(text) ? Number(text) : line.read(text)),
  },
  list: {
    write: (value) => ([value].flat().every(isLine) ? listOf(value).join('\n') : null),
    read: (text) => orNull(text) && linesOf(text).map((item) => item.trim()),
    rows: 1,
    hint: 'One on each line',
  },
  map: {
    write(value = {}) {
      if (!isRecord(value) || !Object.values(value).every(isLine)) return null;
      return Object.entries(value)
        .map(([name, text]) => `${name}=${textOf(text)}`)
        .join('\n');
    },
    read(text) {
      const entries = linesOf(text).map((entry) => {
        const [name = '', ...rest] = entry.split('=');
        return [name.trim(), rest.join('=')] as const;
      });
      return orNull(text) && Object.fromEntries(entries);
    },
    rows: 1,
    hint: 'NAME=value on each line',
  },
  data: {
    write: (value) => (value === undefined ? '' : JSON.stringify(value, null, 2)),
    read(text) {
      try {
        return orNull(text) && (JSON.parse(text) as unknown);
      } catch {
        return undefined;
      }
    },
    rows: 2,
    hint: 'JSON',
  },
};

export function notationOf(control: Control): Notation {
  return NOTATIONS[control] ?? line;
}

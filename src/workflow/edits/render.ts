/** Values as text, in the manner of the file that they go into. Lines end in `\n`. */
import { stringify } from 'yaml';
import type { Scalar } from '../syntax/tree';
import { isCollection } from './data';

export interface Manner {
  json: boolean;
  /** One step of indentation. */
  step: string;
}

/** A longer list gets a line for each item. */
const LONGEST_INLINE = 80;

/** On one line. A text keeps the quotes that `style` names, if it can. */
export function inline(
  value: unknown,
  manner: Manner,
  { inBrackets, style }: { inBrackets: boolean; style?: Scalar['style'] },
): string {
  if (isCollection(value)) {
    const members = membersOf(value, manner, (part) => inline(part, manner, { inBrackets: true }));
    if (Array.isArray(value)) return `[${members.join(', ')}]`;
    return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
  }
  if (typeof value !== 'string' || manner.json || style === 'double') return JSON.stringify(value);
  if (style === 'single' && !/\p{Cc}/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
  return isPlain(value, inBrackets) ? value : JSON.stringify(value);
}

/** Inside brackets that have a line for each member. JSON's mappings get their lines too. */
export function spread(value: unknown, manner: Manner, pad: string): string {
  if (!manner.json || !isCollection(value) || fitsInline(value, manner)) {
    return inline(value, manner, { inBrackets: true });
  }
  const inner = pad + manner.step;
  const members = membersOf(value, manner, (part) => spread(part, manner, inner));
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${pad}${close}`;
}

/** What follows the colon of a key that stands at `pad` in indented YAML. */
export function afterColon(value: unknown, manner: Manner, pad: string): string {
  const inner = pad + manner.step;
  if (isCollection(value) && !fitsInline(value, manner)) {
    return `\n${inner}${blockMembers(value, manner, inner).join(`\n${inner}`)}`;
  }
  return ` ${literal(value, inner) ?? inline(value, manner, { inBrackets: false })}`;
}

/** Each member of indented YAML, without the `pad` of its first line. */
export function blockMembers(value: object, manner: Manner, pad: string): string[] {
  if (!Array.isArray(value)) {
    return Object.entries(value).map(
      ([key, part]) => `${keyText(key, manner)}:${afterColon(part, manner, pad)}`,
    );
  }
  return value.map((item: unknown) =>
    isCollection(item) && !fitsInline(item, manner)
      ? `- ${blockMembers(item, manner, `${pad}  `).join(`\n${pad}  `)}`
      : `- ${inline(item, manner, { inBrackets: false })}`,
  );
}

/** Each member of a collection in brackets. */
export function membersOf(
  value: object,
  manner: Manner,
  write: (part: unknown) => string,
): string[] {
  return Array.isArray(value)
    ? value.map((item) => write(item))
    : Object.entries(value).map(([key, part]) => `${keyText(key, manner)}: ${write(part)}`);
}

/** A text of several lines as a `|` block, unless the block would depend on what surrounds it. */
export function literal(value: unknown, pad: string): string | null {
  if (typeof value !== 'string' || !value.includes('\n')) return null;
  if (/^\s|\n\n$|\n[ \t]+\n?$|[^\P{Cc}\n\t]/u.test(value)) return null;
  const lines = value.replace(/\n$/, '').split('\n');
  const header = value.endsWith('\n') ? '|' : '|-';
  return [header, ...lines.map((line) => line && pad + line)].join('\n');
}

function keyText(key: string, manner: Manner): string {
  return inline(key, manner, { inBrackets: true });
}

function fitsInline(value: object, manner: Manner): boolean {
  if (!Array.isArray(value)) return Object.keys(value).length === 0;
  return (
    !value.some(isCollection) &&
    inline(value, manner, { inBrackets: true }).length <= LONGEST_INLINE
  );
}

function isPlain(text: string, inBrackets: boolean): boolean {
  // Ids may be numbers, and read the same without quotes.
  if (/^(0|[1-9]\d{0,14})$/.test(text)) return true;
  if (/\p{Cc}|^\s|\s$|^<<$|^\/[/*]/u.test(text) || (inBrackets && /[,[\]{}]/.test(text)))
    return false;
  return stringify(text, { lineWidth: 0 }) === `${text}\n`;
}

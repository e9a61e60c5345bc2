/** Values as text, in the style of the file that they go into. Lines end in `\n`. */
import { stringify } from 'yaml';
import type { Scalar } from '../syntax/tree';
import { isCollection } from './data';

export interface FileStyle {
  json: boolean;
  /** One step of indentation. */
  step: string;
}

/** A longer list gets a line for each item. */
const LONGEST_INLINE = 80;

/** On one line. A text keeps the quotes that `style` names, if it can. */
export function inline(
  value: unknown,
  fileStyle: FileStyle,
  { inBrackets, style }: { inBrackets: boolean; style?: Scalar['style'] },
): string {
  if (isCollection(value)) {
    const members = membersOf(value, fileStyle, (part) =>
      inline(part, fileStyle, { inBrackets: true }),
    );
    if (Array.isArray(value)) return `[${members.join(', ')}]`;
    return members.length === 0 ? '{}' : `{ ${members.join(', ')} }`;
  }
  if (typeof value !== 'string' || fileStyle.json || style === 'double')
    return JSON.stringify(value);
  if (style === 'single' && !/\p{Cc}/u.test(value)) return `'${value.replaceAll("'", "''")}'`;
  return isPlain(value, inBrackets) ? value : JSON.stringify(value);
}

/** Inside brackets that have a line for each member. JSON's mappings get their lines too. */
export function spread(value: unknown, fileStyle: FileStyle, pad: string): string {
  if (!fileStyle.json || !isCollection(value) || fitsInline(value, fileStyle)) {
    return inline(value, fileStyle, { inBrackets: true });
  }
  const inner = pad + fileStyle.step;
  const members = membersOf(value, fileStyle, (part) => spread(part, fileStyle, inner));
  const [open, close] = Array.isArray(value) ? '[]' : '{}';
  return `${open}\n${inner}${members.join(`,\n${inner}`)}\n${pad}${close}`;
}

/** What follows the colon of a key that stands at `pad` in indented YAML. */
export function afterColon(value: unknown, fileStyle: FileStyle, pad: string): string {
  const inner = pad + fileStyle.step;
  if (isCollection(value) && !fitsInline(value, fileStyle)) {
    return `\n${inner}${blockMembers(value, fileStyle, inner).join(`\n${inner}`)}`;
  }
  return ` ${literal(value, inner) ?? inline(value, fileStyle, { inBrackets: false })}`;
}

/** Each member of indented YAML, without the `pad` of its first line. */
export function blockMembers(value: object, fileStyle: FileStyle, pad: string): string[] {
  if (!Array.isArray(value)) {
    return Object.entries(value).map(
      ([key, part]) => `${keyText(key, fileStyle)}:${afterColon(part, fileStyle, pad)}`,
    );
  }
  return value.map((item: unknown) =>
    isCollection(item) && !fitsInline(item, fileStyle)
      ? `- ${blockMembers(item, fileStyle, `${pad}  `).join(`\n${pad}  `)}`
      : `- ${inline(item, fileStyle, { inBrackets: false })}`,
  );
}

/** Each member of a collection in brackets. */
export function membersOf(
  value: object,
  fileStyle: FileStyle,
  write: (part: unknown) => string,
): string[] {
  return Array.isArray(value)
    ? value.map((item) => write(item))
    : Object.entries(value).map(([key, part]) => `${keyText(key, fileStyle)}: ${write(part)}`);
}

/** A text of several lines as a `|` block, unless the block would depend on what surrounds it. */
export function literal(value: unknown, pad: string): string | null {
  if (typeof value !== 'string' || !value.includes('\n')) return null;
  if (/^\s|\n\n$|\n[ \t]+\n?$|[^\P{Cc}\n\t]/u.test(value)) return null;
  const lines = value.replace(/\n$/, '').split('\n');
  const header = value.endsWith('\n') ? '|' : '|-';
  return [header, ...lines.map((line) => line && pad + line)].join('\n');
}

function keyText(key: string, fileStyle: FileStyle): string {
  return inline(key, fileStyle, { inBrackets: true });
}

function fitsInline(value: object, fileStyle: FileStyle): boolean {
  if (!Array.isArray(value)) return Object.keys(value).length === 0;
  return (
    !value.some(isCollection) &&
    inline(value, fileStyle, { inBrackets: true }).length <= LONGEST_INLINE
  );
}

function isPlain(text: string, inBrackets: boolean): boolean {
  // Ids may be numbers, and read the same without quotes.
  if (/^(0|[1-9]\d{0,14})$/.test(text)) return true;
  if (/\p{Cc}|^\s|\s$|^<<$|^\/[/*]/u.test(text) || (inBrackets && /[,[\]{}]/.test(text)))
    return false;
  return stringify(text, { lineWidth: 0 }) === `${text}\n`;
}

import { isRecord } from '../../common/is-record';
import { plainData } from '../reading';
import type { SyntaxNode } from '../syntax/tree';

export function isCollection(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** What a node holds, with aliases expanded, in a form that is written back as it was typed. */
export function dataOf(node: SyntaxNode): unknown {
  return plainData(node, ({ style, text }): unknown => {
    const isLiteral = style === 'plain' && /^(true|false|0|-?[1-9]\d{0,14})$/.test(text);
    return isLiteral ? JSON.parse(text) : text;
  });
}

/** Equal for values that the reader cannot tell apart: `1` and `"1"`, or keys in another order. */
export function fingerprint(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) => {
    if (typeof part === 'number' || typeof part === 'boolean') return String(part);
    if (!isRecord(part)) return part;
    return Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

export function holds(node: SyntaxNode, value: unknown): boolean {
  return fingerprint(dataOf(node)) === fingerprint(value);
}

import { entriesOf } from '../reading';
import { isNull, resolve, type SyntaxNode } from '../syntax/tree';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isCollection(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

/** What a node holds, with aliases expanded, in a form that is written back as it was typed. */
export function dataOf(written: SyntaxNode): unknown {
  const node = resolve(written);
  if (node.kind === 'list') return node.items.map(dataOf);
  if (node.kind === 'mapping') {
    const data = new Map<string, unknown>();
    for (const { key, value } of entriesOf(node)) {
      if (!data.has(key.text)) data.set(key.text, dataOf(value));
    }
    return Object.fromEntries(data);
  }
  if (isNull(node)) return null;
  const isLiteral = node.style === 'plain' && /^(true|false|0|-?[1-9]\d{0,14})$/.test(node.text);
  return isLiteral ? JSON.parse(node.text) : node.text;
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

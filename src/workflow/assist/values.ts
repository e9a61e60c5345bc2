import type { Reading } from '../reading';
import type { ValueNode } from '../syntax/tree';

/** A value that has no parts of its own. */
export interface WrittenValue {
  /** Canonical keys, and the index of a task. */
  path: (string | number)[];
  value: unknown;
  node: ValueNode;
  /** The list that it is an item of, or `node` if it stands for a list of one. */
  list?: ValueNode;
}

export function valuesIn(
  { fields, items, value, node }: Reading,
  path: WrittenValue['path'] = [],
  list?: ValueNode,
): WrittenValue[] {
  if (fields) return [...fields].flatMap(([key, field]) => valuesIn(field, [...path, key]));
  if (!items) return [{ path, value, node, list }];
  return items.flatMap((item, index) =>
    valuesIn(item, item.fields ? [...path, index] : path, node),
  );
}

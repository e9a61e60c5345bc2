import { WORKFLOW_FIELDS, type Field, type FieldSet } from '../fields';
import { entriesOf } from '../reading';
import { resolve, type Mapping, type Scalar, type Span, type SyntaxNode } from '../syntax/tree';

/** A key or a value, and what the schema makes of it. */
export interface Place {
  role: 'key' | 'value';
  node: Scalar;
  /** Undefined for an unknown key. */
  field: Field | undefined;
  /** The mapping that holds the field, and the fields that it may have. */
  group: Mapping;
  known: FieldSet;
}

/** The cursor may stand at either end. */
export function touches({ start, end }: Span, offset: number): boolean {
  return start <= offset && offset <= end;
}

export function placeAt(group: Mapping, offset: number, known = WORKFLOW_FIELDS): Place | null {
  for (const { key, value } of group.entries) {
    const field = known.find(key.text);
    if (touches(key, offset)) return { role: 'key', node: key, field, group, known };
    if (!field || !touches(value, offset)) continue;
    const node = value.kind === 'list' ? value.items.find((item) => touches(item, offset)) : value;
    if (node?.kind === 'scalar') return { role: 'value', node, field, group, known };
    const hasFields = node?.kind === 'mapping' && field.children.all.length > 0;
    return hasFields ? placeAt(node, offset, field.children) : null;
  }
  return null;
}

/** What a mapping gives for a key, however that is spelled. */
export function valueIn(
  group: SyntaxNode | undefined,
  known: FieldSet,
  key: string,
): SyntaxNode | undefined {
  const mapping = group && resolve(group);
  if (mapping?.kind !== 'mapping') return undefined;
  const entry = entriesOf(mapping).find((each) => known.find(each.key.text)?.key === key);
  return entry && resolve(entry.value);
}

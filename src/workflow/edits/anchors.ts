import type { Alias, Span, SyntaxNode, ValueNode } from '../syntax/tree';
import { dataOf } from './data';
import type { Draft } from './draft';
import { lineEnd, matchAt, startsLine } from './lines';
import { membersIn } from './members';
import { inline } from './render';
import type { Splice } from './splices';

/**
 * Frees some parts of the text to change on their own: the first alias of each anchor in them takes
 * over the anchor and its value.
 */
export function handOverAnchors(draft: Draft, spans: Span[]): void {
  const { page, written } = draft;
  const isInside = ({ start }: Span): boolean =>
    spans.some((span) => span.start <= start && start < span.end);
  const heirs = new Map<ValueNode, Alias[]>();
  for (const node of written.root ? nodesIn(written.root) : []) {
    if (node.kind !== 'alias' || !isInside(node.target)) continue;
    heirs.set(node.target, [...(heirs.get(node.target) ?? []), node]);
  }
  draft.apply(
    [...heirs].flatMap(([target, aliases]) => {
      const value = inline(dataOf(target), page, { inBrackets: true });
      const lastInside = aliases.findLastIndex(isInside);
      // Aliases up to the last one in a changing part get a plain copy.
      const copies = aliases.slice(0, lastInside + 2).map(({ start, end }, index) => ({
        start,
        end,
        text: index > lastInside ? `&${target.anchor} ${value}` : value,
      }));
      return [...dropAnchor(page.text, target), ...copies];
    }),
  );
}

export function dropAnchor(text: string, node: SyntaxNode): Splice[] {
  if (node.kind === 'alias' || node.anchor === undefined) return [];
  const start = text.lastIndexOf(`&${node.anchor}`, node.start - 1);
  const nameEnd = start + 1 + node.anchor.length;
  const end = nameEnd + matchAt(text, nameEnd, /[ \t]*/y).length;
  const endsLine = end === lineEnd(text, end) && !startsLine(text, start);
  return [{ start: start - Number(endsLine && text[start - 1] === ' '), end, text: '' }];
}

/** A node and all that is written inside it, in file order. */
export function nodesIn(node: SyntaxNode): SyntaxNode[] {
  if (node.kind !== 'list' && node.kind !== 'mapping') return [node];
  return [node, ...membersIn(node).flatMap(({ value }) => nodesIn(value))];
}

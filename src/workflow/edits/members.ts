/** The members of a list or a mapping, and adding to them without touching anything else. */
import {
  indentAt,
  lineEnd,
  matchAt,
  nextToken,
  padTo,
  pastOwnComments,
  startsLine,
} from '../syntax/lines';
import type { List, Mapping, TextSpan, SyntaxNode } from '../syntax/tree';
import { startWithComments, type CommentedText } from './comments';
import { keepsEmptyLines } from './folding';
import { blockMembers, inline, membersOf, spread, type FileStyle } from './render';
import type { Splice } from './splices';

export type Collection = List | Mapping;

export interface StyledText extends FileStyle, CommentedText {}

/** From its key, dash or anchor to the end of its value. */
export interface CollectionMember extends TextSpan {
  value: SyntaxNode;
  /** Where its key ends, or its dash. */
  leadEnd: number;
}

export function membersIn(collection: Collection): CollectionMember[] {
  if (collection.kind === 'mapping') {
    return collection.entries.map(({ key, value }) => ({
      start: key.start,
      end: value.end,
      value,
      leadEnd: key.end,
    }));
  }
  return collection.items.map((value, index) => {
    const start = collection.itemStarts[index] ?? value.start;
    return { start, end: value.end, value, leadEnd: start + 1 };
  });
}

export function commaAfter(text: string, { end }: TextSpan): TextSpan | null {
  const start = nextToken(text, end);
  return text[start] === ',' ? { start, end: start + 1 } : null;
}

/** The rest of the line, if it holds nothing but comments. */
export function trailingComments(text: string, at: number): string | null {
  const rest = matchAt(text, at, /(?:[ \t]|\/\*(?:(?!\*\/)[^])*\*\/|(?:#|\/\/)[^\r\n]*)*/y);
  return at + rest.length === lineEnd(text, at + rest.length) ? rest : null;
}

/** Adds the items or entries of `values`, so that the first of them gets this index. */
export function insertMembers(
  page: StyledText,
  collection: Collection,
  index: number,
  values: object,
): Splice[] {
  const members = membersIn(collection);
  const neighbour = members[Math.max(0, index - 1)];
  if (!neighbour) return [fillBrackets(page, collection, values)];
  const { text } = page;
  const pad = padTo(text, neighbour.start);
  let texts = blockMembers(values, page, pad);
  if (collection.flow) {
    const { value } = neighbour;
    const isCompact =
      !startsLine(text, neighbour.start) ||
      (collection.kind === 'list' && lineEnd(text, value.start) >= value.end);
    texts = membersOf(values, page, (part) =>
      isCompact ? inline(part, page, { inBrackets: true }) : spread(part, page, pad),
    );
  }
  if (index > 0) return insertAfter(page, collection, neighbour, texts);
  const gap = startsLine(text, neighbour.start) || !collection.flow ? `\n${pad}` : ' ';
  const separator = collection.flow ? `,${gap}` : gap;
  // Comments that open the file are about all of it.
  const start = startWithComments(page, neighbour.start) || neighbour.start;
  return [insertion(start, texts.map((member) => member + separator).join(''))];
}

/** Each of `texts` is a whole member, without the indentation of its first line. */
export function insertAfter(
  { text }: StyledText,
  collection: Collection,
  member: CollectionMember,
  texts: string[],
): Splice[] {
  const pad = padTo(text, member.start);
  if (!collection.flow) {
    const at = pastOwnComments(text, member.end, pad);
    const wouldGrow = at === member.end && keepsEmptyLines(text, member.value);
    const isApart = collection.kind === 'list' && isSpacious(text, collection) && !wouldGrow;
    const gap = isApart ? '\n\n' : '\n';
    return [insertion(at, texts.map((added) => gap + pad + added).join(''))];
  }
  const comma = commaAfter(text, member);
  const after = comma?.end ?? member.end;
  const rest = trailingComments(text, after);
  if (rest === null || (rest.trim() === '' && !startsLine(text, member.start))) {
    const gap = startsLine(text, member.start) ? `\n${pad}` : ' ';
    return [insertion(member.end, texts.map((added) => `,${gap}${added}`).join(''))];
  }
  // A comment at the end of the line stays with its member.
  const end = after + rest.length;
  const lines = texts.map((added) => `\n${pad}${added}`).join(',');
  return comma
    ? [insertion(end, `${lines},`)]
    : [insertion(member.end, ','), insertion(end, lines)];
}

function fillBrackets(page: StyledText, { start, end }: Collection, values: object): Splice {
  const { text } = page;
  const filled = spread(values, page, indentAt(text, start)).slice(1, -1);
  const isEmpty = text.slice(start + 1, end - 1).trim() === '';
  return isEmpty
    ? { start: start + 1, end: end - 1, text: filled }
    : insertion(start + 1, `${filled} `);
}

/** Whether empty lines set the items apart. */
function isSpacious(text: string, { items, itemStarts }: List): boolean {
  return /\n[ \t\r]*\n/.test(
    text.slice(items.at(-2)?.end ?? 0, itemStarts[1] ? itemStarts.at(-1) : 0),
  );
}

function insertion(at: number, text: string): Splice {
  return { start: at, end: at, text };
}

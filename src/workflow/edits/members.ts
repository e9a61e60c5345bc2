/** Adding, removing and replacing the members of a list or a mapping, and touching nothing else. */
import type { List, Mapping, TextSpan, SyntaxNode } from '../syntax/tree';
import { isCollection } from './data';
import {
  afterColon,
  blockMembers,
  inline,
  literal,
  membersOf,
  spread,
  type FileStyle,
} from './render';
import {
  indentAt,
  isBlankLine,
  lineEnd,
  lineStart,
  matchAt,
  nextLine,
  nextToken,
  padTo,
  pastOwnComments,
  startsLine,
  type Splice,
} from './splices';

export type Collection = List | Mapping;

export interface StyledText extends FileStyle {
  text: string;
}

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

export function removeMembers(
  { text }: StyledText,
  collection: Collection,
  isRemoved: (index: number) => boolean,
): Splice[] {
  const members = membersIn(collection);
  const lastKept = members.findLastIndex((_, index) => !isRemoved(index));
  const spans = members.flatMap((member, index): TextSpan[] => {
    if (!isRemoved(index)) return [];
    return collection.flow
      ? flowMemberSpans(text, member, index > lastKept)
      : [blockMemberSpan(text, member, index > lastKept)];
  });
  // The member that is last now gives up its comma, unless the old last one had one too.
  const [kept, last] = [members[lastKept], members.at(-1)];
  if (collection.flow && kept && last && kept !== last && !commaAfter(text, last)) {
    spans.push(commaAfter(text, kept) ?? { start: kept.end, end: kept.end });
  }
  return spans.map((span) => ({ ...span, text: '' }));
}

function blockMemberSpan(text: string, member: CollectionMember, atEnd: boolean): TextSpan {
  const end = nextLine(text, member.end);
  if (!startsLine(text, member.start)) {
    // It shares its line with a dash, so the next member moves up.
    const next = end + matchAt(text, end, /\s*/y).length;
    return { start: member.start, end: text[next] === '#' ? lineEnd(text, member.end) : next };
  }
  const start = lineStart(text, member.start);
  const blankBefore = start > 0 && isBlankLine(text, start - 1);
  const blankAfter = end < text.length && isBlankLine(text, end);
  if (text[member.start] !== '-') return { start, end };
  // An item takes one of the empty lines that set it apart.
  if (atEnd) return { start: blankBefore ? lineStart(text, start - 1) : start, end };
  const isUnderComment =
    start > 0 &&
    text
      .slice(lineStart(text, start - 1), start)
      .trim()
      .startsWith('#');
  return { start, end: blankAfter && !isUnderComment ? nextLine(text, end) : end };
}

function flowMemberSpans(text: string, member: CollectionMember, atEnd: boolean): TextSpan[] {
  const comma = commaAfter(text, member);
  const touchesComma = comma && text.slice(member.end, comma.start).trim() === '';
  const end = touchesComma ? comma.end : member.end;
  const space = matchAt(text, end, /[ \t]*/y).length;
  const endsLine = end + space === lineEnd(text, end + space);
  let span = { start: member.start, end: end + space };
  if (startsLine(text, member.start)) {
    if (endsLine) span = { start: lineStart(text, member.start), end: nextLine(text, end) };
  } else if (atEnd || endsLine) {
    span = { start: member.start - Number(text[member.start - 1] === ' '), end };
  }
  return comma && !touchesComma ? [span, comma] : [span];
}

function commaAfter(text: string, { end }: TextSpan): TextSpan | null {
  const start = nextToken(text, end);
  return text[start] === ',' ? { start, end: start + 1 } : null;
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
  return [insertion(neighbour.start, texts.map((member) => member + separator).join(''))];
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
    const gap = collection.kind === 'list' && isSpacious(text, collection) ? '\n\n' : '\n';
    const at = pastOwnComments(text, member.end, pad);
    return [insertion(at, texts.map((added) => gap + pad + added).join(''))];
  }
  const comma = commaAfter(text, member);
  const after = comma?.end ?? member.end;
  const end = lineEnd(text, after);
  if (!startsLine(text, member.start) || !/^\s*(?:$|#|\/\/)/.test(text.slice(after, end))) {
    const gap = startsLine(text, member.start) ? `\n${pad}` : ' ';
    return [insertion(member.end, texts.map((added) => `,${gap}${added}`).join(''))];
  }
  // A comment at the end of the line stays with its member.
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

/** Gives a member another value, and keeps its key, its quotes and its comment. */
export function replaceValue(
  page: StyledText,
  parent: Collection,
  member: CollectionMember,
  value: unknown,
): Splice {
  const { text } = page;
  const old = member.value;
  const pad = padTo(text, member.start);
  if (isCollection(value) && !parent.flow && parent.kind === 'mapping') {
    return afterLead(text, parent, member, afterColon(value, page, pad));
  }
  const block = parent.flow ? null : asBlock(page, parent, member, value);
  if (block) return block;

  const style = old.kind === 'scalar' ? old.style : undefined;
  const hasRoom = parent.flow && isCollection(value) && startsLine(text, member.start);
  let written = hasRoom
    ? spread(value, page, pad)
    : inline(value, page, { inBrackets: parent.flow, style });
  if (style === 'block') written += commentOf(text, member);
  const hasOwnPlace = old.start < old.end && !('flow' in old && !old.flow);
  return hasOwnPlace
    ? { start: old.start, end: old.end, text: written }
    : afterLead(text, parent, member, ` ${written}`);
}

/** A text of several lines as a `|` block, where one can stand. */
function asBlock(
  page: StyledText,
  parent: Collection,
  member: CollectionMember,
  value: unknown,
): Splice | null {
  const { text } = page;
  const old = member.value;
  const firstLine = old.start + matchAt(text, old.start, /[^\n]*\s*/y).length;
  const inner =
    isBlock(member) && firstLine < old.end
      ? padTo(text, firstLine)
      : padTo(text, member.start) + page.step;
  const end = lineEnd(text, old.end);
  const swallowsComment = pastOwnComments(text, old.end, inner.slice(1)) > end;
  const block = swallowsComment ? null : literal(value, inner);
  if (block === null) return null;

  const written = block.replace('\n', () => `${commentOf(text, member)}\n`);
  if (old.start < old.end && !startsLine(text, old.start))
    return { start: old.start, end, text: written };
  return afterLead(text, parent, { ...member, end }, ` ${written}`);
}

/** Replaces all that follows the colon or the dash. */
function afterLead(
  text: string,
  parent: Collection,
  { leadEnd, end }: CollectionMember,
  written: string,
): Splice {
  const colon = parent.kind === 'mapping' ? matchAt(text, leadEnd, /\s*:/y) : '';
  // A key in braces may lack even its colon.
  const missing = parent.kind === 'mapping' && colon === '' ? ':' : '';
  const gap = text[end] === '#' ? ' ' : '';
  return { start: leadEnd + colon.length, end, text: missing + written + gap };
}

/** The rest of the line after a value, or after the header of a block. */
function commentOf(text: string, member: CollectionMember): string {
  const { start, end } = member.value;
  const from = isBlock(member) ? start + matchAt(text, start, /\S*/y).length : end;
  return text.slice(from, lineEnd(text, from)).replace(/^#/, ' #');
}

function isBlock({ value }: CollectionMember): boolean {
  return value.kind === 'scalar' && value.style === 'block';
}

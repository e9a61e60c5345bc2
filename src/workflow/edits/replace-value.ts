import { lineEnd, matchAt, padTo, pastOwnComments, startsLine } from '../syntax/lines';
import type { TextSpan } from '../syntax/tree';
import { commentLines, commentsIn } from './comments';
import { isCollection } from './data';
import { isBlock, likeBlock, likeLines } from './folding';
import type { Collection, CollectionMember, StyledText } from './members';
import { afterColon, inline, literal, spread } from './render';
import type { Splice } from './splices';

/** Gives a member another value, and keeps its key, its style and its comments. */
export function replaceValue(
  page: StyledText,
  parent: Collection,
  member: CollectionMember,
  value: unknown,
): Splice {
  const splice =
    (parent.flow ? null : indented(page, parent, member, value)) ??
    inPlace(page, parent, member, value);
  return keepingComments(page, parent, member, splice);
}

/** A value that takes the lines under its key: a mapping, a long list or a block of text. */
function indented(
  page: StyledText,
  parent: Collection,
  member: CollectionMember,
  value: unknown,
): Splice | null {
  const { text } = page;
  const old = member.value;
  const pad = padTo(text, member.start);
  const end = lineEnd(text, old.end);
  // A block would take the comments that are indented under it for text.
  const below = pastOwnComments(text, end, pad);
  if (isCollection(value) && parent.kind === 'mapping') {
    const written = afterColon(value, page, pad);
    if (!written.includes('\n')) return null;
    return afterLead(text, parent, member, /: \|-?\n/.test(written) ? below : end, written);
  }
  const same = isBlock(old) && typeof value === 'string' && likeBlock(text, old, value, pad);
  if (same) return { start: old.start, end, text: same };

  const block = literal(value, pad + page.step);
  if (block === null) return null;
  return hasOwnPlace(member) && !startsLine(text, old.start)
    ? { start: old.start, end: below, text: block }
    : afterLead(text, parent, member, below, ` ${block}`);
}

function inPlace(
  page: StyledText,
  parent: Collection,
  member: CollectionMember,
  value: unknown,
): Splice {
  const { text } = page;
  const old = member.value;
  const style = old.kind === 'scalar' ? old.style : undefined;
  const hasRoom = parent.flow && isCollection(value) && startsLine(text, member.start);
  const written = hasRoom
    ? spread(value, page, padTo(text, member.start))
    : inline(value, page, { inBrackets: parent.flow, style });
  if (!hasOwnPlace(member)) {
    const end = parent.flow ? old.end : lineEnd(text, old.end);
    return afterLead(text, parent, member, end, ` ${written}`);
  }
  const folds = old.kind === 'scalar' && !isBlock(old) && typeof value === 'string';
  return { start: old.start, end: old.end, text: folds ? likeLines(text, old, written) : written };
}

/** An empty value has none, and an indented list or mapping is no place for anything else. */
function hasOwnPlace({ value }: CollectionMember): boolean {
  return value.start < value.end && !('flow' in value && !value.flow);
}

/** Replaces what follows the colon or the dash. */
function afterLead(
  text: string,
  parent: Collection,
  { leadEnd }: CollectionMember,
  end: number,
  written: string,
): Splice {
  const colon = parent.kind === 'mapping' ? matchAt(text, leadEnd, /\s*:/y) : '';
  // A key in braces may lack even its colon.
  const missing = parent.kind === 'mapping' && colon === '' ? ':' : '';
  const gap = text[end] === '#' ? ' ' : '';
  return { start: leadEnd + colon.length, end, text: missing + written + gap };
}

/** Of the comments that a splice covers, one on its first line stays there. The others go above. */
function keepingComments(
  page: StyledText,
  parent: Collection,
  { start }: TextSpan,
  splice: Splice,
): Splice {
  const { text } = page;
  const comments = commentsIn(page, splice);
  let written = splice.text;
  const [first] = comments;
  const endsLine = !parent.flow && splice.end === lineEnd(text, splice.end);
  if (first && endsLine && first.end === lineEnd(text, splice.start)) {
    const from = splice.start + text.slice(splice.start, first.start).trimEnd().length;
    written = written.replace(/(?=\n)|$/, () => text.slice(from, first.end));
    comments.shift();
  }
  if (comments.length === 0) return { ...splice, text: written };
  const gap = /\S/.test(text.charAt(start - 1)) ? ' ' : '';
  const above = gap + commentLines(page, comments, start);
  return { start, end: splice.end, text: above + text.slice(start, splice.start) + written };
}

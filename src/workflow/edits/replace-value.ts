import { isCollection } from './data';
import { lineEnd, matchAt, padTo, pastOwnComments, startsLine } from './lines';
import type { Collection, Member, Page } from './members';
import { afterColon, inline, literal, spread } from './render';
import type { Splice } from './splices';

/** Gives a member another value, and keeps its key, its quotes and its comment. */
export function replaceValue(
  page: Page,
  parent: Collection,
  member: Member,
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
function asBlock(page: Page, parent: Collection, member: Member, value: unknown): Splice | null {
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
  { leadEnd, end }: Member,
  written: string,
): Splice {
  const colon = parent.kind === 'mapping' ? matchAt(text, leadEnd, /\s*:/y) : '';
  // A key in braces may lack even its colon.
  const missing = parent.kind === 'mapping' && colon === '' ? ':' : '';
  const gap = text[end] === '#' ? ' ' : '';
  return { start: leadEnd + colon.length, end, text: missing + written + gap };
}

/** The rest of the line after a value, or after the header of a block. */
function commentOf(text: string, member: Member): string {
  const { start, end } = member.value;
  const from = isBlock(member) ? start + matchAt(text, start, /\S*/y).length : end;
  return text.slice(from, lineEnd(text, from)).replace(/^#/, ' #');
}

function isBlock({ value }: Member): boolean {
  return value.kind === 'scalar' && value.style === 'block';
}

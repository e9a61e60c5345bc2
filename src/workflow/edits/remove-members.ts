import {
  isBlankLine,
  lineEnd,
  lineStart,
  matchAt,
  nextLine,
  padTo,
  pastOwnComments,
  startsLine,
} from '../syntax/lines';
import type { TextSpan } from '../syntax/tree';
import { commentLines, commentsIn, startWithComments } from './comments';
import { keepsEmptyLines } from './folding';
import {
  commaAfter,
  membersIn,
  trailingComments,
  type Collection,
  type CollectionMember,
  type StyledText,
} from './members';
import type { Splice } from './splices';

interface Removal extends TextSpan {
  /** Whether its comments go too. */
  withComments: boolean;
  /** No member that stays comes after it. */
  atEnd: boolean;
  previous: CollectionMember | undefined;
}

/** The comments in and around a member stay where it was, unless they are to go with it. */
export function removeMembers(
  page: StyledText,
  collection: Collection,
  isRemoved: (index: number) => boolean,
  { withComments = false } = {},
): Splice[] {
  const { text } = page;
  const members = membersIn(collection);
  const lastKept = members.findLastIndex((_, index) => !isRemoved(index));
  const splices = members.flatMap((member, index): Splice[] => {
    if (!isRemoved(index)) return [];
    const removal = {
      start: withComments ? startWithComments(page, member.start) : member.start,
      end: member.end,
      withComments,
      atEnd: index > lastKept,
      previous: members[index - 1],
    };
    return collection.flow ? fromBrackets(page, removal) : [fromLines(page, removal)];
  });
  if (!collection.flow) {
    const open = members.filter(({ value }, at) => !isRemoved(at) && keepsEmptyLines(text, value));
    return [...splices, ...open.flatMap((member) => emptyLinesAfter(text, member, splices))];
  }
  // The member that is last now gives up its comma, unless the old last one had one too.
  const [kept, last] = [members[lastKept], members.at(-1)];
  const comma = kept && last && !commaAfter(text, last) && commaAfter(text, kept);
  return comma ? [...splices, deletion(comma)] : splices;
}

function fromLines(page: StyledText, removal: Removal): Splice {
  const { text } = page;
  const { start } = removal;
  const end = pastOwnComments(text, removal.end, padTo(text, start));
  const comments = removal.withComments ? [] : commentsIn(page, { start, end });
  if (comments.length > 0)
    return { start, end, text: commentLines(page, comments, start).trimEnd() };

  const below = nextLine(text, end);
  if (startsLine(text, start)) {
    const lines = { start: lineStart(text, start), end: below };
    return deletion(removal.withComments ? withEmptyLine(text, lines, removal) : lines);
  }
  // It shares its line with a dash, so a member right under it moves up.
  const next = below + matchAt(text, below, / */y).length;
  return deletion(
    /[^\s#]/.test(text.charAt(next)) ? { start, end: next } : { start: start - 1, end },
  );
}

/** Takes in one of the empty lines that set some lines apart. */
function withEmptyLine(text: string, lines: TextSpan, { previous, atEnd }: Removal): TextSpan {
  const { start, end } = lines;
  const above = lineStart(text, Math.max(0, start - 1));
  const isEmptyAbove = isBlankLine(text, above);
  if (atEnd) return isEmptyAbove && above > (previous?.end ?? 0) ? { start: above, end } : lines;
  const leads = !previous && !/^\s*(#|\/[/*])/.test(text.slice(above, start));
  const isSpare = isBlankLine(text, end) && (isEmptyAbove || leads);
  return isSpare ? { start, end: nextLine(text, end) } : lines;
}

/** The empty lines that the splices would bring up to a member, and so add to its text. */
function emptyLinesAfter(text: string, member: TextSpan, splices: Splice[]): Splice[] {
  const start = nextLine(text, member.end);
  let end = start;
  for (const splice of splices) {
    if (splice.text === '' && splice.start <= end && end < splice.end) {
      end = splice.end + matchAt(text, splice.end, /(?:[ \t]*\r?\n)*/y).length;
    }
  }
  return end > start ? [deletion({ start, end })] : [];
}

function fromBrackets(page: StyledText, removal: Removal): Splice[] {
  const { text } = page;
  const { start, withComments } = removal;
  const comma = commaAfter(text, removal);
  const beforeComma = text.slice(removal.end, comma?.start);
  const touchesComma =
    comma && (beforeComma.trim() === '' || (withComments && !beforeComma.includes('\n')));
  let end = touchesComma ? comma.end : removal.end;
  const ownsLine = startsLine(text, start);
  if (withComments && ownsLine) end += trailingComments(text, end)?.length ?? 0;
  const next = end + matchAt(text, end, /[ \t]*/y).length;
  const endsLine = next === lineEnd(text, next);
  const comments = withComments ? [] : commentsIn(page, removal);

  let splice = deletion({ start, end: next });
  if (comments.length > 0) {
    const lines =
      (/\S/.test(text.charAt(start - 1)) ? ' ' : '') + commentLines(page, comments, start);
    splice.text = endsLine ? lines.trimEnd() : lines;
  } else if (ownsLine && endsLine) {
    const lines = { start: lineStart(text, start), end: nextLine(text, end) };
    splice = deletion(withComments ? withEmptyLine(text, lines, removal) : lines);
  } else if (!ownsLine && (removal.atEnd || endsLine || text[next] === '#')) {
    splice = deletion({ start: start - Number(text[start - 1] === ' '), end });
  }
  return comma && !touchesComma ? [splice, deletion(comma)] : [splice];
}

function deletion({ start, end }: TextSpan): Splice {
  return { start, end, text: '' };
}

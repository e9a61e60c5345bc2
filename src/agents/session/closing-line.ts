import type { Blocked } from '../../common/warning';
import { shorten, singleSpaced } from '../../common/words';

/** All that Plait tells a session besides its prompt. It has nothing that JSON would escape. */
export const STATUS_NOTE =
  'This session is a task in Plait. When the task is complete, end your last message with the line `PLAIT: done`; background commands are then stopped. If you cannot complete it, end with the line `PLAIT: blocked: <why>`. Write neither while you wait for background work, or if you are a subagent.';

/** How an agent's last message says that its turn ended. */
export type Closing = { kind: 'done' } | Blocked;

/** The words, with any markdown between them. */
function markOf(verbs: readonly string[]): RegExp {
  const name = /(?<![\p{L}\p{N}])(plait)[*_`\]]{0,4}( ?[:：]| [-–—]| )[*_`"“\s]{0,8}/u.source;
  return new RegExp(`${name}(${verbs.join('|')})(?![\\p{L}\\p{N}]|[_-]\\p{L})`, 'giu');
}

const MARK = markOf(['done', 'blocked', 'not done']);
const WORD = /[\p{L}\p{N}]/u;
const FENCE = /^\s*(```|~~~)[\w-]*\s*$/;
const LONGEST_REMARK = 200;
const LONGEST_WHY = 1000;
/** A closing line is never further from the end, and this bounds the time that reading takes. */
const LONGEST_END = 20_000;
const NO_WHY = 'The agent says that it is blocked, but not why. Read its last message.';

/** One place where the words appear, which may be a mere mention. */
interface Mark {
  /** In lower case. */
  verb: string;
  words: string;
  /** The text of its line on either side. */
  before: string;
  after: string;
  above: string[];
  below: string[];
}

/**
 * The last closing line of a message, or else the question that it ends in. A false "done" is the
 * worse error, so a doubtful `done` does not count and a doubtful `blocked` does.
 */
export function readClosing(message: string): Closing | null {
  const text = endOf(message);
  const marks = marksIn(text, MARK);
  for (const mark of marks.toReversed()) {
    if (mark.verb === 'done') {
      if (saysDone(mark) && mark === marks.at(-1)) return { kind: 'done' };
      continue;
    }
    const why = whyOf(mark);
    if (why === null) continue;
    const placeholder = /^<(why|reason)>/i.test(why);
    const echo = placeholder && (marks.length > 1 || placeOf(mark) !== 'line');
    if (echo) continue;
    const stated = WORD.test(why) && !placeholder;
    return { kind: 'stated', why: stated ? shorten(why, LONGEST_WHY) : NO_WHY };
  }
  return questionIn(text);
}

/**
 * Which of these verdicts a message gives. `fail` is read as generously as `blocked`, and any other
 * as strictly as `done`. A message that gives two gives none.
 */
export function readVerdict(message: string, verdicts: readonly string[]): string | null {
  const marks = marksIn(endOf(message), markOf(verdicts));
  const given = marks.filter((mark) =>
    mark.verb === 'fail' ? whyOf(mark) !== null : saysDone(mark) && !/^\W*[/|]/.test(mark.after),
  );
  const last = given.at(-1);
  if (!last || given.some(({ verb }) => verb !== last.verb)) return null;
  const stands = last.verb === 'fail' || last === marks.at(-1);
  return (stands && verdicts.find((verdict) => verdict.toLowerCase() === last.verb)) || null;
}

/**
 * For a terminal's text, which also has what the agent's commands printed, such as a file that the
 * author under review has written. So any verdict but `fail` must be on the last line.
 */
export function readVerdictInOutput(output: string, verdicts: readonly string[]): string | null {
  const onLastLine = readVerdict(endOf(output).split('\n').at(-1) ?? '', verdicts);
  return onLastLine ?? (readVerdict(output, verdicts) === 'fail' ? 'fail' : null);
}

function endOf(message: string): string {
  return message.trimEnd().slice(-LONGEST_END).replace(/\r\n?/g, '\n');
}

function marksIn(text: string, mark: RegExp): Mark[] {
  const lines = text.split('\n');
  return lines.flatMap((line, row) =>
    [...line.matchAll(mark)].flatMap(
      ({ 0: words, 1: name, 2: colon = '', 3: verb = '', index }) => {
        // "Plait blocked the merge" is an ordinary sentence.
        if (name !== 'PLAIT' && !/[:：]/.test(colon)) return [];
        return {
          verb: verb.toLowerCase(),
          words,
          before: line.slice(0, index),
          after: line.slice(index + words.length),
          above: lines.slice(0, row),
          below: lines.slice(row + 1),
        };
      },
    ),
  );
}

/** Whether the words begin a line, begin a sentence, or stand within one. */
function placeOf({ before }: Mark): 'line' | 'sentence' | 'within' {
  const lead = before.replace(/<\/?\w+>|^\s*(\d+[.)]|- \[x\])|(final )?status\W*:/gi, '');
  if (!WORD.test(lead)) return 'line';
  const ended = /((?<!e\.g|i\.e)[.!?。！？…–—]| -|\p{Extended_Pictographic})[^\p{L}\p{N}:,]*$/u;
  return ended.test(lead.slice(-20)) ? 'sentence' : 'within';
}

function saysDone(mark: Mark): boolean {
  const after = mark.after.replace(/<\/\w+>/g, '');
  const remark = [after, ...mark.below].join(' ');
  // As in "`PLAIT: done` is what I will write" and "PLAIT: done, except for the tests".
  const sentenceGoesOn = /^[*_`"'”’\s]*[\p{L}\p{N}?]/u.test(after);
  const qualified = /^\W*(but|except|if|once|when|unless|or|not)\b/i.test(after);
  const quoted = isIntroduced(mark) && WORD.test(mark.below.join(''));
  if (placeOf(mark) === 'within' || sentenceGoesOn || qualified || quoted) return false;
  return singleSpaced(remark).length <= LONGEST_REMARK;
}

/** Whether a line that ends in a colon leads up to it. */
function isIntroduced({ above }: Mark): boolean {
  const lead = above.findLast((line) => WORD.test(line) && !FENCE.test(line));
  return /[:：][*_]*$/.test(lead?.trimEnd() ?? '');
}

/** Null if the words are only mentioned or quoted. */
function whyOf(mark: Mark): string | null {
  const { words, before, after, below } = mark;
  const [joint = '', separator] =
    /^[*_`"'”’\])]*(\s*(?:[:：,.;]|[-–—]+))?(?:[*_`]+(?=\s|$))?/u.exec(after) ?? [];
  const rest = after.slice(joint.length).trim();
  if (!separator && /^(is|was|means|if|when|or|and|lines?|would|will|instead)\b/.test(rest)) {
    return null;
  }
  if (placeOf(mark) === 'within') {
    const inLastParagraph = below.every((line) => line.trim() !== '');
    if (!inLastParagraph || !/[:：–—-]/.test(separator ?? '') || !WORD.test(rest)) return null;
  }
  if (isQuotedBlock(mark)) return null;

  const more = below.filter((line) => !FENCE.test(line)).map((line) => line.replace(/^\s*>/, ''));
  const closer = closerOf(before, words + joint);
  const close = (text: string): string => {
    const end = text.lastIndexOf(closer);
    const atEnd = end >= 0 && !WORD.test(text.slice(end));
    return atEnd ? text.slice(0, end) + text.slice(end + closer.length) : text;
  };
  const first = close(rest);
  const open = closer !== '' && first === rest;
  // As in "`PLAIT: blocked: no key` stops a task".
  if (open && /[`"”]/.test(closer) && /^,? \p{Ll}/u.test(rest.split(closer)[1] ?? '')) return null;
  const why = singleSpaced([first, ...more].join(' '));
  return open ? close(why) : why;
}

const CLOSERS: Record<string, string> = { '“': '”', '[': ']', '(': ')' };

/** What will close the markdown or quotes that are opened before the words and not within them. */
function closerOf(before: string, words: string): string {
  const opener = /[*_`"“[(]*$/.exec(before.slice(-8))?.[0] ?? '';
  const closers = opener.split('').map((sign) => CLOSERS[sign] ?? sign);
  return closers
    .filter((sign) => !words.includes(sign))
    .reverse()
    .join('');
}

/** Whether it is in a code block or a quote that the message introduces, and then goes on from. */
function isQuotedBlock(mark: Mark): boolean {
  const { above, before, below } = mark;
  const fences = above.flatMap((line, row) => (FENCE.test(line) ? row : []));
  const fenced = fences.length % 2 === 1;
  if (!fenced && !/^\s*>/.test(before)) return false;
  const end = below.findIndex((line) => (fenced ? FENCE.test(line) : !/^\s*>/.test(line)));
  const lead = fenced ? above.slice(0, fences.at(-1)) : above.filter((line) => !/^\s*>/.test(line));
  return end >= 0 && WORD.test(below.slice(end).join('')) && isIntroduced({ ...mark, above: lead });
}

function questionIn(text: string): Blocked | null {
  const end = text.slice(-60);
  const asks = /[^\s=(,?]\s?[?？؟]+[^\p{L}\p{N}.。;]*$/u.test(end);
  // As in "I added `empty?`".
  const isCode = /(^|\s)`[^\s`]+\?[^\s`]*`\W*$/.test(end);
  if (!asks || isCode) return null;
  const paragraph = singleSpaced(text.split(/\n\s*\n/).findLast((part) => WORD.test(part)) ?? text);
  const cut = paragraph.slice(-LONGEST_WHY).replace(/^\S*\s|^[\udc00-\udfff]/, '');
  return { kind: 'question', why: paragraph.length > LONGEST_WHY ? `…${cut}` : paragraph };
}

/** Where the comments of a text are, and whose they are. */
import { lineEnd, padTo, startsLine } from '../syntax/lines';
import type { SyntaxNode, TextSpan } from '../syntax/tree';

export interface CommentedText {
  text: string;
  /** In order. */
  comments: TextSpan[];
}

/** An anchor or a tag may hold what would otherwise start a comment. */
const BETWEEN_VALUES = /[&!]\S*|((?:#|\/\/)[^\r\n]*|\/\*[^]*?\*\/)/g;

/** YAML's and JSON's alike. */
export function findComments(text: string, root: SyntaxNode | null): TextSpan[] {
  const comments: TextSpan[] = [];
  let at = 0;
  const searchUpTo = (end: number): void => {
    for (const { 1: comment, index } of text.slice(at, end).matchAll(BETWEEN_VALUES)) {
      if (comment) comments.push({ start: at + index, end: at + index + comment.length });
    }
  };
  const visit = (node: SyntaxNode): void => {
    if (node.kind === 'list') node.items.forEach(visit);
    else if (node.kind === 'mapping') {
      for (const { key, value } of node.entries) [key, value].forEach(visit);
    } else if (node.start < node.end) {
      // The header of a block may have a comment.
      const isBlock = node.kind === 'scalar' && node.style === 'block';
      searchUpTo(isBlock ? lineEnd(text, node.start) : node.start);
      at = node.end;
    }
  };
  if (root) visit(root);
  searchUpTo(text.length);
  return comments;
}

export function commentsIn({ comments }: CommentedText, { start, end }: TextSpan): TextSpan[] {
  return comments.filter((comment) => start <= comment.start && comment.end <= end);
}

/** The comments as lines of their own, to stand before a member that starts at `at`. */
export function commentLines({ text }: CommentedText, comments: TextSpan[], at: number): string {
  const lineBreak = `\n${padTo(text, at)}`;
  return comments.map(({ start, end }) => text.slice(start, end) + lineBreak).join('');
}

const COMMENTED_OUT_TASK = /^(#|\/\/)\s*(-\s+[\w-]+:|(-\s+)?\{)/;
/** Indented after its `#`, it goes on from the line above, as a field that is commented out does. */
const CONTINUATION = /^#( {3}| {2}[a-z]\w*:)/;

/**
 * Where a member starts with its comments: those right above it and in line with it. One that an
 * empty line sets apart is a heading, and a task that is commented out is about nothing else.
 */
export function startWithComments({ text, comments }: CommentedText, memberStart: number): number {
  let [start, below] = [memberStart, memberStart];
  const last = comments.findLastIndex(({ end }) => end <= memberStart);
  for (let index = last, comment; (comment = comments[index]); index--) {
    const gap = text.slice(comment.end, below);
    if (!/^[ \t]*(\r?\n[ \t]*)?$/.test(gap) || !startsLine(text, comment.start)) break;
    if (gap.includes('\n') && padTo(text, comment.start) !== padTo(text, below)) break;
    const source = text.slice(comment.start, comment.end);
    if (COMMENTED_OUT_TASK.test(source)) return memberStart;
    below = comment.start;
    if (!CONTINUATION.test(source)) start = below;
  }
  return start;
}

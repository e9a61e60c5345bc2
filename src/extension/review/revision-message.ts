/** A comment on some lines of a diff. */
export interface LineComment {
  path: string;
  side: 'before' | 'after';
  /** Lines count from 1. */
  firstLine: number;
  lastLine: number;
  /** The lines themselves, so that the comment can be placed after their numbers have changed. */
  quote: string;
  text: string;
}

/** What the agent is told: the person's note, then each comment with its place, in file order. */
export function revisionMessage(note: string, lineComments: readonly LineComment[]): string {
  const comments = lineComments
    .toSorted((a, b) => a.path.localeCompare(b.path) || a.firstLine - b.firstLine)
    .map(({ path, side, firstLine, lastLine, quote, text }) => {
      const lines = firstLine === lastLine ? firstLine : `${firstLine}-${lastLine}`;
      const place = `${path}:${lines}${side === 'before' ? ' (before your change)' : ''}`;
      return [place, ...quote.split(/\r?\n/).map((line) => `> ${line}`), text].join('\n');
    });
  const heading = comments.length > 0 && 'Address these review comments on your changes:';
  return [note.trim(), heading, ...comments].filter(Boolean).join('\n\n');
}

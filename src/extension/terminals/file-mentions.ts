export interface FileMention {
  startIndex: number;
  length: number;
  path: string;
  /** Both count from 1. */
  line: number;
  column: number;
}

/** A path, then perhaps `:line`, `:line:column` or `(line,column)`. */
const MENTION =
  /((?:[A-Za-z]:[\\/])?[\p{L}\p{N}_@~+./\\-]*[\p{L}\p{N}_])(?::(\d+)(?::(\d+))?|\((\d+), ?(\d+)\))?/gu;

/** The words of a terminal's line that could name a file. Whether they do is for the disk to say. */
export function fileMentions(text: string): FileMention[] {
  return [...text.matchAll(MENTION)].map((match) => ({
    startIndex: match.index,
    length: match[0].length,
    path: match[1] ?? '',
    line: Math.max(1, Number(match[2] ?? match[4] ?? 1)),
    column: Math.max(1, Number(match[3] ?? match[5] ?? 1)),
  }));
}

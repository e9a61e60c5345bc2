// Looking around an offset in a text.

export function lineStart(text: string, at: number): number {
  return at === 0 ? 0 : text.lastIndexOf('\n', at - 1) + 1;
}

/** Before the line break. */
export function lineEnd(text: string, at: number): number {
  return at + matchAt(text, at, /[^\r\n]*/y).length;
}

/** After the line break. */
export function nextLine(text: string, at: number): number {
  return at + matchAt(text, at, /[^\n]*\n?/y).length;
}

export function indentAt(text: string, at: number): string {
  return matchAt(text, lineStart(text, at), /[ \t]*/y);
}

/** The space that lines up with `at`. */
export function padTo(text: string, at: number): string {
  return text.slice(lineStart(text, at), at).replace(/[^\t]/g, ' ');
}

export function startsLine(text: string, at: number): boolean {
  let before = at - 1;
  while (text[before] === ' ' || text[before] === '\t') before--;
  return before < 0 || text[before] === '\n';
}

export function isBlankLine(text: string, at: number): boolean {
  return text.slice(lineStart(text, at), lineEnd(text, at)).trim() === '';
}

/** Past space and comments, be they YAML's or JSON's. */
export function nextToken(text: string, at: number): number {
  for (;;) {
    const { length } = matchAt(text, at, /\s+|(?:#|\/\/)[^\n]*|\/\*[^]*?\*\//y);
    if (length === 0) return at;
    at += length;
  }
}

/** The pattern is sticky. Empty if it does not match. */
export function matchAt(text: string, at: number, pattern: RegExp): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

/** The end of the line, or of the lines under it that are indented beyond `pad` and hold no value. */
export function pastOwnComments(text: string, at: number, pad: string): number {
  let end = lineEnd(text, at);
  for (let line = nextLine(text, at); line < text.length; line = nextLine(text, line)) {
    const content = text.slice(line, lineEnd(text, line));
    if (!/^\s*(#|$)/.test(content)) break;
    if (indentAt(text, line).length > pad.length) end = line + content.length;
    else if (content.trim() !== '') break;
  }
  return end;
}

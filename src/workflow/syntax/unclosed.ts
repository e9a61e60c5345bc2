/** A parser notices an open quote or bracket only where it gives up, which may be far below. */
import { createScanner } from 'jsonc-parser';
import { CST, Lexer } from 'yaml';
import { lineStart } from './lines';
import type { SyntaxFault, TextSpan } from './tree';

const CLOSERS: Partial<Record<string, string>> = { '[': ']', '{': '}' };

/** What follows an opening that is never closed is misread, so its faults are dropped. */
export function blamingUnclosed(
  text: string,
  faults: SyntaxFault[],
  format: 'yaml' | 'json',
): SyntaxFault[] {
  const start = format === 'yaml' ? unclosedInYaml(text) : unclosedInJson(text);
  if (start === undefined) return faults;
  const opening = text.charAt(start);
  const closer = CLOSERS[opening];
  let advice = `This ${closer ? opening : 'quote'} is not closed. Add the ${closer ?? opening}`;
  if (format === 'yaml') advice += ', and indent any further lines of the value';
  const message = `This is not valid ${format.toUpperCase()}. ${advice}.`;
  const line = lineStart(text, start);
  const end = start + text.slice(start).search(/\r?\n|$/);
  return [...faults.filter((fault) => fault.start < line), { code: 'syntax', message, start, end }];
}

function unclosedInYaml(text: string): number | undefined {
  const brackets: number[] = [];
  let [start, isText] = [0, false];
  for (const lexeme of new Lexer().lex(text)) {
    const type: string | null = isText ? 'text' : CST.tokenType(lexeme);
    // The text of a scalar follows its marker. Markers take no room.
    isText = type === 'scalar';
    if (type === 'flow-error-end') break;
    if (type !== 'scalar' && type !== 'doc-mode') {
      const end = start + lexeme.length;
      if (type?.endsWith('quoted-scalar') && isOpenQuote(text, { start, end })) return start;
      if (type?.startsWith('flow-')) brackets.push(start);
      start = end;
    }
  }
  return unclosedBracket(text, brackets);
}

function isOpenQuote(text: string, { start, end }: TextSpan): boolean {
  const quoted = text.slice(start, end);
  if (quoted.length === 1 || quoted.at(-1) !== quoted[0]) return true;
  // It ran on to the quote that opens a later value.
  return quoted.includes('\n') && /[:,[{-]\s*.$/.test(quoted) && /[^\s,\]}]/.test(text.charAt(end));
}

/** A string ends with its line, so the parser marks an open one where it is. */
function unclosedInJson(text: string): number | undefined {
  const scanner = createScanner(text, true);
  const brackets: number[] = [];
  while (scanner.getPosition() < text.length) {
    scanner.scan();
    if (scanner.getTokenError()) return undefined;
    const start = scanner.getTokenOffset();
    if (/[[\]{}]/.test(text.charAt(start))) brackets.push(start);
  }
  return unclosedBracket(text, brackets);
}

function unclosedBracket(text: string, brackets: number[]): number | undefined {
  const count = (bracket?: string): number => brackets.filter((at) => text[at] === bracket).length;
  const lacking = Object.keys(CLOSERS).filter(
    (opening) => count(opening) > count(CLOSERS[opening]),
  );
  if (lacking.length === 0) return undefined;
  const open: number[] = [];
  for (const at of brackets) {
    if (CLOSERS[text.charAt(at)]) {
      open.push(at);
      continue;
    }
    const start = open.pop();
    if (start === undefined || !lacking.includes(text.charAt(start))) continue;
    if (text[at] !== CLOSERS[text.charAt(start)] || closesOuter(text, start, at)) return start;
  }
  return open.at(-1);
}

/** Whether a closing bracket starts its line, further left than the line of the opening one. */
function closesOuter(text: string, opening: number, closing: number): boolean {
  let indent = 0;
  while (/[ \t]/.test(text.charAt(closing - indent - 1))) indent++;
  if (text[closing - indent - 1] !== '\n') return false;
  return indent < text.slice(lineStart(text, opening), opening + 1).search(/\S/);
}

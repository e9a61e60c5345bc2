/** Writing a text in the place of one that takes several lines, so that unchanged lines stay. */
import { parseDocument } from 'yaml';
import { matchAt } from '../syntax/lines';
import type { Scalar, SyntaxNode } from '../syntax/tree';

export function isBlock(node: SyntaxNode): node is Scalar & { style: 'block' } {
  return node.kind === 'scalar' && node.style === 'block';
}

/** Whether a node ends in a `|+` or `>+` block, which takes in any empty line that follows. */
export function keepsEmptyLines(text: string, node: SyntaxNode | undefined): boolean {
  if (node?.kind === 'list') return keepsEmptyLines(text, node.items.at(-1));
  if (node?.kind === 'mapping') return keepsEmptyLines(text, node.entries.at(-1)?.value);
  return node !== undefined && isBlock(node) && headerOf(text, node).includes('+');
}

/** How a block ends is up to its header, such as `|-`. A text box hardly shows it. */
export function withEndingOf(old: SyntaxNode, value: unknown): unknown {
  if (!isBlock(old) || typeof value !== 'string' || old.text.trim() === '') return value;
  return withoutEnding(value) + old.text.slice(withoutEnding(old.text).length);
}

/**
 * `value` as a block with the header and indentation of `old`, whose key or dash stands at `pad`.
 * Null if no such block says the same.
 */
export function likeBlock(text: string, old: Scalar, value: string, pad: string): string | null {
  const [, ...oldLines] = text.slice(old.start, old.end).split(/\r?\n/);
  const firstLine = oldLines.find((line) => line.trim() !== '');
  if (firstLine === undefined || /[^\P{Cc}\n\t]/u.test(value)) return null;
  let header = headerOf(text, old);
  const depth = Number(/\d/.exec(header)?.[0] ?? matchAt(firstLine, pad.length, / */y).length);
  if (/^\n* /.test(value) && !/\d/.test(header)) header += String(depth);

  const inner = pad + ' '.repeat(depth);
  const contents = oldLines.map((line) => line.slice(inner.length));
  const body = value.replace(/\n$/, '');
  const lines = (header.startsWith('>') ? folded(body, contents) : body).split('\n');
  const block = [header, ...lines.map((line) => line && inner + line)].join('\n');
  const read = parseDocument(`${pad}- ${block}\n`);
  return read.errors.length === 0 && read.get(0) === value ? block : null;
}

/** One line of plain or quoted text, broken where `old` is. */
export function likeLines(text: string, old: Scalar, written: string): string {
  const oldLines = text.slice(old.start, old.end).split(/\r?\n/);
  if (oldLines.length === 1) return written;
  const pad = matchAt(oldLines.at(-1) ?? '', 0, /\s*/y);
  const contents = oldLines.map((line) => line.trim());
  return folded(written, contents).replaceAll('\n', `\n${pad}`);
}

function headerOf(text: string, block: Scalar): string {
  return matchAt(text, block.start, /\S*/y);
}

function withoutEnding(text: string): string {
  return text.replace(/(?<!\n)\n+$/, '');
}

/** A line that has grown longer than this is wrapped, unless the writer likes them long. */
const LONGEST_LINE = 100;
const WRAP_AT = /(?=.{81})(.{0,79}\S) (?=\S)/gy;

/** In folded text a line break is a space, and an empty line a break. Indented lines are as typed. */
function folded(value: string, oldLines: string[]): string {
  let text = value.replace(/(?<=^|\n)\S[^\n]*(?=\n+\S)/g, '$&\n');
  let from = 0;
  for (const [index, below] of oldLines.entries()) {
    const at = placeOfBreak(text, from, oldLines[index - 1] ?? '', below);
    if (at === undefined) continue;
    text = `${text.slice(0, at)}\n${text.slice(at + 1)}`;
    from = at + 1;
  }
  if (oldLines.some(({ length }) => length > LONGEST_LINE)) return text;
  const wrapped = (line: string): string =>
    line.length > LONGEST_LINE && /^\S/.test(line) ? line.replace(WRAP_AT, '$1\n') : line;
  return text.split('\n').map(wrapped).join('\n');
}

/** The space that stands for the break between two old lines, if one of them is still there. */
function placeOfBreak(
  text: string,
  from: number,
  above: string,
  below: string,
): number | undefined {
  if (!/^\S/.test(above) || !/^\S/.test(below)) return undefined;
  const between = (before: string, after: string): number => {
    const found = text.indexOf(`${before} ${after}`, from);
    return found < 0 ? -1 : found + before.length;
  };
  const mayBreak = (at: number): boolean =>
    at > from &&
    /\S/.test(text.charAt(at + 1)) &&
    /^\S/.test(text.charAt(text.lastIndexOf('\n', at) + 1));
  return [between(above, below), between('', below), between(above, '')].find(mayBreak);
}

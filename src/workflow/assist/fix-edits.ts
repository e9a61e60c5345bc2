/** The edits that a diagnostic's fixes stand for. Whether they help is for `quickFixesFor` to say. */
import { planEdit } from '../edits/plan-edit';
import { inline } from '../edits/render';
import type { Splice } from '../edits/splices';
import { TASK_FIELDS } from '../fields';
import type { Diagnostic, Fix } from '../model';
import type { WrittenWorkflow } from '../parse';
import { quote } from '../spelling';
import { suggestBooleans } from '../suggestions';
import { lineEnd, lineStart, matchAt, padTo } from '../syntax/lines';
import type { TextSpan } from '../syntax/tree';
import { unquotedTextAt } from './unquoted-text';
import { valuesIn, type WrittenValue } from './values';

export interface FixEdit {
  title: string;
  /** In order and apart. */
  splices: Splice[];
  /** It is the one clear reading of the mistake. */
  preferred: boolean;
  /** The only part of the text whose meaning it may change. */
  subject?: TextSpan;
}

interface MarkedText {
  /** Without a byte order mark. */
  text: string;
  json: boolean;
  written: WrittenWorkflow | null;
  /** What the diagnostic marks. */
  span: TextSpan;
}

type Edit = Omit<FixEdit, 'preferred'>;

export function editsFor(diagnostic: Diagnostic, marked: MarkedText): FixEdit[] {
  const { code, task, fix, possibleFixes = [] } = diagnostic;
  if (code === 'syntax') return syntaxEdits(marked);
  return [...(fix ? [fix] : []), ...possibleFixes].flatMap((each) => {
    const edit = editFor(each, task, marked);
    return edit ? [{ ...edit, preferred: possibleFixes.length === 0 }] : [];
  });
}

function editFor(fix: Fix, task: string | undefined, marked: MarkedText): Edit | null {
  if ('replaceWith' in fix) return replacing(fix.replaceWith, marked);
  if ('splitInto' in fix) return splitting(fix.splitInto, marked);
  if ('startWith' in fix) return prefixing(fix.startWith, marked);
  if ('putInQuotes' in fix) return quoting(marked.text, textToQuote(marked));
  if (task === undefined) return null;
  return 'dependOn' in fix
    ? connecting(fix.dependOn, task, marked)
    : connecting(task, fix.neededBy, marked);
}

/** The parser only knows that it is lost, so the line is read again here. */
function syntaxEdits(marked: MarkedText): FixEdit[] {
  const { text, span, json } = marked;
  if (json) {
    const typed = text.slice(span.start, span.end);
    const words = /^\w+$/.test(typed) ? suggestBooleans(typed) : [];
    return words.map((word) => ({ ...replacing(word, marked), preferred: true }));
  }
  const { whole, beforeComment } = unquotedTextAt(text, span.start) ?? {};
  if (!whole) return [];
  // It may as well be two fields on one line.
  const keys = Array.from(text.slice(whole.start, whole.end).matchAll(/\b(\w+): /g));
  const preferred = !beforeComment && !keys.some(([, key = '']) => TASK_FIELDS.find(key));
  const edits = [{ ...quoting(text, whole), preferred }];
  if (!beforeComment) return edits;
  const title = 'Put the text before the comment in quotes';
  return [...edits, { ...quoting(text, beforeComment), title, preferred }];
}

function replacing(word: string | boolean, marked: MarkedText): Edit {
  const { span } = marked;
  const text = isPartOfText(marked) ? String(word) : writtenLike(word, marked);
  const title = `Change to ${typeof word === 'string' ? quote(word) : word}`;
  return { title, splices: [{ start: span.start, end: span.end, text }], subject: span };
}

function splitting(parts: string[], marked: MarkedText): Edit {
  const { text, span } = marked;
  const list = valueAt(marked, span.start)?.list;
  const items = parts.map((part) => writtenLike(part, marked));
  let written = `[${items.join(', ')}]`;
  if (isPartOfText(marked)) written = parts.join(', ');
  else if (list?.kind === 'list') {
    const dash = list.itemStarts.findLast((start) => start <= span.start) ?? span.start;
    written = items.join(list.flow ? ', ' : `${lineBreakOf(text)}${padTo(text, dash)}- `);
  }
  const title = `Split into ${parts.map(quote).join(', ')}`;
  return { title, splices: [{ ...span, text: written }], subject: span };
}

function prefixing(command: string, { text, span }: MarkedText): Edit {
  const first = text.charAt(span.start);
  let at = span.start;
  if (first === '|' || first === '>') at += matchAt(text, at, /.*\s*/y).length;
  else if (first === '"' || first === "'") at++;
  // A line of its own, in the styles that keep one.
  let separator = first === '"' ? '\\n' : '; ';
  if (first === '|') separator = lineBreakOf(text) + text.slice(lineStart(text, at), at);
  const splices = [{ start: at, end: at, text: command + separator }];
  return { title: `Start with ${quote(command)}`, splices, subject: span };
}

/** A marked comment belongs to the text before it. */
function textToQuote(marked: MarkedText): TextSpan {
  const { text, span } = marked;
  if (text[span.start] !== '#') return span;
  const end = text.slice(0, span.start).trimEnd().length;
  return { start: valueAt(marked, end - 1)?.node.start ?? span.start, end: span.end };
}

/** In the quotes that need the fewest escapes. Lines fold in them as they do without. */
function quoting(text: string, span: TextSpan): Edit {
  const source = text.slice(span.start, span.end);
  const quoted = /["\\]/.test(source) ? `'${source.replaceAll("'", "''")}'` : `"${source}"`;
  return { title: 'Put the text in quotes', splices: [{ ...span, text: quoted }], subject: span };
}

function connecting(from: string, to: string, { text, json }: MarkedText): Edit | null {
  const plan = planEdit(text, { kind: 'connect', from, to }, json ? 'json' : 'yaml');
  const title = `Make ${quote(to)} depend on ${quote(from)}`;
  return 'splices' in plan ? { title, splices: plan.splices } : null;
}

/** In the quotes of what is marked. */
function writtenLike(word: string | boolean, { text, span, json }: MarkedText): string {
  const first = text.charAt(span.start);
  const style = first === '"' ? 'double' : first === "'" ? 'single' : 'plain';
  return inline(word, { json, step: '' }, { inBrackets: true, style });
}

/** As one id of `needs: a, b` is. */
function isPartOfText(marked: MarkedText): boolean {
  const { start, end } = marked.span;
  const node = valueAt(marked, start)?.node;
  return node?.kind === 'scalar' && node.end - node.start > end - start;
}

function valueAt({ written }: MarkedText, offset: number): WrittenValue | undefined {
  const values = written ? valuesIn(written.reading) : [];
  return values.find(({ node }) => node.start <= offset && offset < node.end);
}

function lineBreakOf(text: string): string {
  return text[lineEnd(text, 0)] === '\r' ? '\r\n' : '\n';
}

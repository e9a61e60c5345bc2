/** A quick fix is offered only if the file then has fewer problems and loses nothing. */
import { applySplices, type Splice } from '../edits/splices';
import type { Diagnostic } from '../model';
import { wordsOf } from '../nearest';
import type { WrittenWorkflow } from '../parse';
import { lineEnd, lineStart, nextLine } from '../syntax/lines';
import type { TextSpan } from '../syntax/tree';
import { editsFor, type FixEdit } from './fix-edits';
import { valuesIn } from './values';

export type QuickFix = Omit<FixEdit, 'subject'>;

interface CheckedText {
  /** Without a byte order mark. */
  text: string;
  diagnostics: Diagnostic[];
  written: WrittenWorkflow | null;
}

/** Each fix is tried: `check` reads the fixed text in the way that `before` was read. */
export async function quickFixesFor(
  diagnostic: Diagnostic,
  before: CheckedText & { json: boolean },
  check: (text: string) => Promise<Omit<CheckedText, 'text'>>,
): Promise<QuickFix[]> {
  const span = spanOf(diagnostic, before.text);
  const fixes: QuickFix[] = [];
  for (const { subject, ...fix } of editsFor(diagnostic, { ...before, span })) {
    const text = applySplices(before.text, fix.splices);
    const after = { ...(await check(text)), text };
    const lines = changedLines(before.text, text, fix.splices);
    if (
      hasFewerProblems(before, after, lines.after) &&
      keepsValues(before.written, after.written, subject) &&
      keepsWords(
        slice(before.text, lines.before),
        slice(text, lines.after),
        subject ? slice(before.text, subject) : '',
      )
    ) {
      fixes.push(fix);
    }
  }
  return fixes;
}

function hasFewerProblems(before: CheckedText, after: CheckedText, changed: TextSpan): boolean {
  // A syntax error hides all other problems. Those that show once it is gone were there before.
  if (!before.written && after.written) {
    const first = after.text.slice(0, changed.start).split('\n').length;
    const last = first + slice(after.text, changed).split('\n').length - 1;
    return !after.diagnostics.some(
      ({ severity, line }) => severity === 'error' && first <= line && line <= last,
    );
  }
  if (before.written && !after.written) return false;
  const change = (severity: Diagnostic['severity']): number => {
    const count = ({ diagnostics }: CheckedText): number =>
      diagnostics.filter((each) => each.severity === severity).length;
    return count(after) - count(before);
  };
  return change('error') <= 0 && (change('error') + change('warning') || change('hint')) < 0;
}

/** Every value outside the subject still holds, and the subject has not become a repeat of one. */
function keepsValues(
  before: WrittenWorkflow | null,
  after: WrittenWorkflow | null,
  subject: TextSpan | undefined,
): boolean {
  if (!before || !after) return !before;
  const had = statementsOf(before);
  const has = new Set(statementsOf(after).map(({ says }) => says));
  const isSubject = ({ start, end }: TextSpan): boolean =>
    !!subject && start < subject.end && subject.start < end;
  return (
    has.size >= new Set(had.map(({ says }) => says)).size &&
    had.every(({ says, span }) => has.has(says) || isSubject(span))
  );
}

/** Each value and each dependency, in a form that does not depend on how it is written. */
function statementsOf({ reading, tasks }: WrittenWorkflow): { says: string; span: TextSpan }[] {
  const values = valuesIn(reading).filter(({ path }) => path[2] !== 'dependencies');
  return [
    ...values.map(({ path, value, node }) => ({ says: JSON.stringify([path, value]), span: node })),
    ...tasks.flatMap(({ id, references }) =>
      references.map((span) => ({ says: JSON.stringify([id, span.id]), span })),
    ),
  ];
}

/** Comments count too. A word may go only from the subject, and only for another. */
function keepsWords(before: string, after: string, subject: string): boolean {
  const [had, has] = [wordsOf(before), wordsOf(after)];
  const gone = without(had, has);
  if (gone.length === 0) return true;
  return without(gone, wordsOf(subject)).length === 0 && without(has, had).length > 0;
}

/** Each of `others` takes out one of the words. */
function without(words: string[], others: string[]): string[] {
  const counts = new Map<string, number>();
  for (const word of others) counts.set(word, (counts.get(word) ?? 0) + 1);
  return words.filter((word) => {
    const left = counts.get(word) ?? 0;
    counts.set(word, left - 1);
    return left <= 0;
  });
}

/** The whole lines that the splices touch, in both texts. */
function changedLines(
  before: string,
  after: string,
  splices: Splice[],
): { before: TextSpan; after: TextSpan } {
  const start = lineStart(before, splices[0]?.start ?? 0);
  const end = lineEnd(before, splices.at(-1)?.end ?? 0);
  return { before: { start, end }, after: { start, end: end + after.length - before.length } };
}

function spanOf({ line, column, endLine, endColumn }: Diagnostic, text: string): TextSpan {
  const startOf = (number: number): number => {
    let at = 0;
    for (let passed = 1; passed < number; passed++) at = nextLine(text, at);
    return at;
  };
  return { start: startOf(line) + column - 1, end: startOf(endLine) + endColumn - 1 };
}

function slice(text: string, { start, end }: TextSpan): string {
  return text.slice(start, end);
}

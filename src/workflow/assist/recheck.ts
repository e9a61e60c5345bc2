import type { Diagnostic } from '../model';
import type { WrittenWorkflow } from '../parse';
import { lineStart, nextLine, startsLine } from '../syntax/lines';
import { commonEnds } from '../syntax/reread-tree';
import { LineIndex } from '../syntax/tree';

interface CheckedWorkflow {
  written: WrittenWorkflow | null;
  diagnostics: Diagnostic[];
}

/**
 * A first answer after typing in one task: that task is checked in a workflow of its own, and the
 * others keep their diagnostics. What concerns several tasks, such as a cycle, takes a check of the
 * whole text. Null if the change is not within one task, or breaks the syntax.
 */
export function recheckTask(
  text: string,
  { written: old, diagnostics }: CheckedWorkflow,
  check: (text: string) => CheckedWorkflow,
): Diagnostic[] | null {
  const list = old?.reading.fields?.get('tasks')?.node;
  if (!old || list?.kind !== 'list') return null;
  const { itemStarts } = list;
  if (!itemStarts.every((start) => startsLine(old.text, start))) return null;
  const listEnd = list.flow ? lineStart(old.text, list.end - 1) : nextLine(old.text, list.end);
  const startOf = (index: number): number => {
    const start = itemStarts[index];
    return start === undefined ? listEnd : lineStart(old.text, start);
  };
  const { head } = commonEnds(old.text, text);
  const index = itemStarts.findLastIndex((start) => start < head);
  const [start, oldEnd] = [startOf(index), startOf(index + 1)];
  const end = oldEnd + text.length - old.text.length;
  if (index < 0 || end <= start || text.slice(end) !== old.text.slice(oldEnd)) return null;

  const task = text.slice(start, end);
  if (end < text.length && !task.endsWith('\n')) return null;
  const alone = check(old.text.slice(0, startOf(0)) + task + old.text.slice(listEnd));
  if (!alone.written) return null;

  const lineOf = (offset: number): number => old.lines.positionOf(offset).line;
  const [top, first, last] = [lineOf(startOf(0)), lineOf(start), lineOf(oldEnd - 1)];
  const height = new LineIndex(task).positionOf(task.length - 1).line;
  const elsewhere = placesNamingOthers(alone.written, old);
  const own = alone.diagnostics.filter(
    ({ code, line, column }) =>
      top <= line &&
      line < top + height &&
      !(code === 'unknown-dependency' && elsewhere.has(`${line}:${column}`)),
  );
  return [
    ...diagnostics.filter(({ line }) => line < first),
    ...own.map(movedBy(first - top)),
    ...diagnostics.filter(({ line }) => line > last).map(movedBy(first + height - 1 - last)),
  ];
}

/** Where `part` names a task of `whole`, each as `line:column`. */
function placesNamingOthers(part: WrittenWorkflow, whole: WrittenWorkflow): Set<string> {
  const references = part.tasks.flatMap((task) => task.references);
  const ids = new Set(whole.tasks.map(({ id }) => id));
  const places = references
    .filter(({ id }) => ids.has(id))
    .map(({ start }) => part.lines.positionOf(start));
  return new Set(places.map(({ line, column }) => `${line}:${column}`));
}

function movedBy(lines: number): (diagnostic: Diagnostic) => Diagnostic {
  return (each) => ({ ...each, line: each.line + lines, endLine: each.endLine + lines });
}

import { findCycles } from './graph';
import { nearest } from './nearest';
import type { Report } from './report';
import { quote } from './spelling';
import type { WrittenTask } from './written-tasks';

/** Each suggestion compares with every id, so only the first few unknown ids get one. */
const MAX_SUGGESTIONS = 50;
const MAX_CYCLES = 100;

export function checkGraph(tasks: WrittenTask[], report: Report): void {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  let unknown = 0;
  for (const task of tasks) {
    for (const reference of task.references.filter(({ id }) => !byId.has(id))) {
      const near =
        ++unknown > MAX_SUGGESTIONS ? null : nearest(reference.id, otherIds(tasks, task));
      const remedy = remedyFor(reference.id, near);
      const message = `Task ${quote(task.id)} depends on ${quote(reference.id)}, but no task has that id. ${remedy}`;
      report.error(reference, 'unknown-dependency', message, {
        task: task.id,
        fix: near === null ? undefined : { replaceWith: near },
      });
    }
  }
  for (const cycle of findCycles(tasks, MAX_CYCLES)) {
    const task = byId.get(cycle[0] ?? '');
    const reference = task?.references.find(({ id }) => id === cycle[1]);
    if (!task || !reference) continue;
    const message = `The dependencies form a cycle: ${describeCycle(cycle)}. Remove one of them.`;
    report.error(reference, 'cycle', message, { task: task.id });
  }
}

function remedyFor(typed: string, near: string | null): string {
  if (near === null) return 'Add that task, or remove the dependency.';
  return near.normalize() === typed.normalize()
    ? `One looks the same, but encodes its accents differently. Copy it from that task.`
    : `Did you mean ${quote(near)}?`;
}

const SHOWN_AT_EACH_END = 25;

export function describeCycle(cycle: string[]): string {
  const hidden = cycle.length - 2 * SHOWN_AT_EACH_END;
  const shown = hidden > 1 ? cycle.toSpliced(SHOWN_AT_EACH_END, hidden, `(${hidden} more)`) : cycle;
  return `${shown.join(' → ')}, where each needs the next`;
}

function otherIds(tasks: WrittenTask[], except: WrittenTask): string[] {
  return tasks.filter((task) => task !== except).map(({ id }) => id);
}

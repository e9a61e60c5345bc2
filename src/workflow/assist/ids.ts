import type { WrittenWorkflow } from '../parse';
import type { TextSpan } from '../syntax/tree';
import type { WrittenTask } from '../written-tasks';
import { touches } from './place';

/** The task whose id is written at `offset`, as its own or among dependencies. */
export function idAt(
  { tasks }: WrittenWorkflow,
  offset: number,
): { task: WrittenTask; span: TextSpan } | null {
  for (const task of tasks) {
    if (touches(task.idNode, offset)) return { task, span: task.idNode };
    const span = task.references.find((reference) => touches(reference, offset));
    const named = span && tasks.find(({ id }) => id === span.id);
    if (named) return { task: named, span };
  }
  return null;
}

/** Each place once, however many aliases repeat it. */
export function referencesTo({ tasks }: WrittenWorkflow, id: string): TextSpan[] {
  const references = tasks.flatMap((task) => task.references).filter((each) => each.id === id);
  return [...new Map(references.map((each) => [each.start, each])).values()];
}

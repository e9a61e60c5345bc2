import type { WrittenWorkflow } from '../parse';
import { oneLine } from '../spelling';
import type { TextSpan } from '../syntax/tree';
import { scalarOf } from '../written-tasks';

export interface Heading {
  name: string;
  detail: string;
  whole: TextSpan;
  /** The key or the id, inside `whole`. */
  head: TextSpan;
  /** For `tasks`. */
  children: Heading[];
}

/** The workflow's keys, with its tasks under theirs. */
export function outlineOf({ root, reading, tasks }: WrittenWorkflow): Heading[] {
  const headings = tasks.map(({ id, idNode, reading: task }): Heading => {
    // An id may come from an anchor elsewhere.
    const isInside = task.node.start <= idNode.start && idNode.end <= task.node.end;
    const detail = oneLine(scalarOf(task, 'title')?.text ?? '');
    return {
      name: id,
      detail,
      whole: task.node,
      head: isInside ? idNode : task.node,
      children: [],
    };
  });
  const list = reading.fields?.get('tasks')?.key;
  return (root?.entries ?? [])
    .filter(({ key }) => key.text.trim() !== '')
    .map(({ key, value }) => ({
      name: key.text,
      detail: '',
      whole: { start: key.start, end: Math.max(key.end, value.end) },
      head: key,
      children: key === list ? headings : [],
    }));
}

import { listed } from '../../common/words';
import { INSTRUCTION_KEYS } from '../fields';
import { upstreamOf } from '../graph';
import type { WrittenWorkflow } from '../parse';
import { fold, quote } from '../spelling';
import type { TextSpan } from '../syntax/tree';
import { scalarOf, scalarsOf, type WrittenTask } from '../written-tasks';
import { idAt } from './ids';
import { choicesAt, placeAt } from './place';

/** All of it is plain text. */
export interface Explanation {
  span: TextSpan;
  title: string;
  paragraphs: string[];
}

const MOST_NAMED = 12;

export function explainAt(written: WrittenWorkflow, offset: number): Explanation | null {
  const named = idAt(written, offset);
  if (named) return { span: named.span, ...explainTask(named.task, written.tasks) };
  const { root } = written;
  const place = root && placeAt(root, offset);
  if (!root || !place?.field) return null;
  const { node, field } = place;
  if (place.role === 'key') {
    const fallback = field.fallback === undefined ? [] : [`Default: ${field.fallback}.`];
    return { span: node, title: field.key, paragraphs: [field.description, ...fallback] };
  }
  const choice = choicesAt(root, place).find(
    ({ value }) => fold(String(value)) === fold(node.text),
  );
  if (choice?.meaning === undefined) return null;
  return { span: node, title: String(choice.value), paragraphs: [choice.meaning] };
}

function explainTask(
  { id, reading }: WrittenTask,
  tasks: WrittenTask[],
): Omit<Explanation, 'span'> {
  const instructions = INSTRUCTION_KEYS.flatMap((key) => {
    const node = scalarOf(reading, key);
    return node ? [`${key}: ${quote(node.text.trim())}`] : [];
  });
  const upstream = [...upstreamOf(tasks, [id])];
  const outputs = scalarsOf(reading, 'outputs').map(({ text }) => text);
  return {
    title: scalarOf(reading, 'title')?.text ?? id,
    paragraphs: [
      ...instructions,
      upstream.length > 0
        ? `Starts from the results of ${listed(upstream, MOST_NAMED)}.`
        : 'Depends on no task.',
      ...(outputs.length > 0 ? [`Outputs ${listed(outputs, MOST_NAMED)}.`] : []),
    ],
  };
}

import type { TaskState, TaskStatus } from '../../protocol/status';
import { dotted, oneLine, plainText, taskStateText } from '../wording';

/** About as much as the editor's list of terminals shows after the mark, at its usual width. */
const VISIBLE_LENGTH = 6;

const MARKS: Record<TaskState, string> = {
  waiting: '○',
  running: '▶',
  'needs-input': '⚠',
  review: '⚠',
  accepted: '✓',
  failed: '✗',
  stopped: '■',
  skipped: '○',
};

/** What tells tasks apart comes first, since the rest is often cut. */
export function tabName(id: string, task: TaskStatus, workflow: string): string {
  const title = task.title !== task.id && oneLine(task.title);
  return plainText(
    `${MARKS[task.state]} ${dotted(oneLine(id), title, taskStateText(task), workflow)}`,
  );
}

/** The id, without its first words if those are all that would be seen of it and of another. */
export function shortId(id: string, tasks: readonly { id: string }[]): string {
  const start = id.slice(0, VISIBLE_LENGTH);
  const alike = tasks.filter((other) => other.id !== id && other.id.startsWith(start));
  const wordStarts = Array.from(id.matchAll(/[-_./ ](?=.)/g), ({ index }) => index + 1);
  const cut = wordStarts.findLast((at) =>
    alike.some((other) => other.id.startsWith(id.slice(0, at))),
  );
  return cut === undefined ? id : `…${id.slice(cut)}`;
}

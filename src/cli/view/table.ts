import { elapsedWords } from '../../common/elapsed-words';
import { usageParts } from '../../common/usage';
import type { RunStatus, TaskState, TaskStatus } from '../../protocol/status';
import { alignColumns } from './columns';
import { oneLine, paint } from './text';

const MARKS: Record<TaskState, [string, Parameters<typeof paint>[0]]> = {
  waiting: ['·', 'dim'],
  running: ['▸', 'cyan'],
  'needs-input': ['?', 'yellow'],
  review: ['?', 'yellow'],
  accepted: ['✓', 'green'],
  failed: ['✗', 'red'],
  stopped: ['■', 'red'],
  skipped: ['-', 'dim'],
};

export function headline({ workflow, runNumber, state, usage, problem }: RunStatus): string {
  const spent = usageParts(usage).join(', ');
  const heldUp = problem ? `. ${paint('red', oneLine(problem))}` : '';
  return `${paint('bold', oneLine(workflow))}, run ${runNumber}: ${state}${spent && ` (${spent})`}${heldUp}`;
}

export function describeState({ state, reason, resumeAt }: TaskStatus): string {
  const until = resumeAt === null ? '' : ` until ${new Date(resumeAt).toLocaleTimeString()}`;
  return reason === null ? state : `${state} (${reason}${until})`;
}

export function taskRows(tasks: TaskStatus[]): string[] {
  return alignColumns(
    tasks.map((task) => {
      const [mark, style] = MARKS[task.state];
      return [
        `  ${paint(style, mark)} ${oneLine(task.id)}`,
        paint(style, describeState(task)),
        elapsedWords(task) ?? '',
        usageParts(task.usage).join(', '),
        task.title === task.id || task.id.startsWith('@') ? '' : oneLine(task.title),
      ];
    }),
  );
}

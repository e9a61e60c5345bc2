import type { RunStatus, TaskState, TaskStatus, Usage } from '../../protocol/replies';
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
  const spent = describeUsage(usage);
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
        elapsed(task),
        describeUsage(task.usage),
        task.title === task.id || task.id.startsWith('@') ? '' : oneLine(task.title),
      ];
    }),
  );
}

function elapsed({ workedMs, workingSince }: TaskStatus): string {
  const ms = workedMs + (workingSince === null ? 0 : Date.now() - Date.parse(workingSince));
  if (ms <= 0) return '';
  const seconds = Math.round(ms / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60
    ? `${minutes}m ${seconds % 60}s`
    : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

function describeUsage({ inputTokens, outputTokens, costUsd }: Usage): string {
  const tokens = inputTokens + outputTokens;
  if (tokens === 0) return '';
  const amount = tokens.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
  return `${amount} tokens${costUsd === null ? '' : `, $${costUsd.toFixed(2)}`}`;
}

import { allTasksOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import { headline, taskRows } from './table';
import { oneLine, paint, printable, shellWord } from './text';

/** Where a run stands, what each task said, and what can be done next. */
export function summary(status: RunStatus): string[] {
  const tasks = allTasksOf(status);
  const details = tasks.flatMap((task) => detailsOf(status, task));
  return [headline(status), ...taskRows(tasks), ...details, ...nextStep(status)];
}

function detailsOf(status: RunStatus, task: TaskStatus): string[] {
  const { message, lastMessage, snapshots, worktree, state } = task;
  const needsPerson = ['needs-input', 'review', 'failed', 'stopped'].includes(state);
  const lines = [
    ...(message === null ? [] : printable(message).split('\n')),
    ...(lastMessage === null ? [] : quote(lastMessage)),
    ...(needsPerson && worktree !== null ? [`Worktree: ${oneLine(worktree)}`] : []),
    ...snapshots.map((ref) => `Snapshot: ${ref}`),
    ...(needsPerson && !status.superseded ? advice(status, task) : []),
  ];
  if (lines.length === 0) return [];
  return ['', paint('bold', oneLine(task.id)), ...lines.map((line) => `  ${line}`)];
}

function quote(text: string): string[] {
  return printable(text.trim())
    .split('\n')
    .map((line) => `${paint('dim', '│')} ${line}`);
}

function advice({ workflow }: RunStatus, task: TaskStatus): string[] {
  const target = `${shellWord(workflow)} ${shellWord(task.id)}`;
  const look = task.live ? 'attach' : task.state === 'review' ? 'diff' : 'logs';
  const first = task.reason === 'conflict' ? [] : [`plait ${look} ${target}`];
  const actions = task.actions.filter((action) => action !== 'stop');
  // Unlike `redo`, `run` goes on in the session that has been paid for.
  const resume = ['failed', 'stopped'].includes(task.state)
    ? [`plait run ${shellWord(workflow)}`]
    : [];
  const decide = actions.length > 0 ? [`plait ${actions.join('|')} ${target}`] : [];
  const ways = [...resume, ...decide];
  const then = ways.length > 0 ? [ways.join(' or ')] : [];
  return [`Next: ${[...first, ...then].join(', then ')}`];
}

function nextStep({ state, workflow, integration, superseded }: RunStatus): string[] {
  const name = shellWord(workflow);
  if (superseded) return ['', `A later run has replaced this one: see \`plait status ${name}\`.`];
  switch (state) {
    case 'done':
      if (integration.branch === null) return [];
      return [
        '',
        `The result is on ${integration.branch}.`,
        `See it with \`plait diff ${name}\`, and merge it with \`plait land ${name}\`.`,
      ];
    case 'failed':
    case 'stopped':
    case 'paused':
    case 'partial':
      return ['', `\`plait run ${name}\` goes on from here.`];
    case 'needs-input':
      return ['', `The run is alive and waits for you. \`plait wait ${name}\` follows it again.`];
    default:
      return [];
  }
}

import type { TaskStatus } from '../../protocol/status';
import { taskTargets, type TaskTarget } from '../commands/target';
import type { WorkspaceRuns } from '../workspace-runs';

/** The tasks that need a person. Those that keep a session and a slot waiting come first. */
export function waitingTasks(runs: WorkspaceRuns): TaskTarget[] {
  return taskTargets(runs.workflows)
    .filter(({ run, task }) => run.state !== 'landed' && urgencyOf(task) > 0)
    .sort((a, b) => urgencyOf(b.task) - urgencyOf(a.task));
}

function urgencyOf(task: TaskStatus): number {
  if (task.state === 'needs-input') return task.live ? 4 : 3;
  if (task.state === 'review') return 2;
  return task.state === 'failed' || task.reason === 'crash' ? 1 : 0;
}

/** What the person is asked, or has to know. */
export function requestOf(task: TaskStatus): string | null {
  if (task.reason === 'conflict') return task.conflicts.join(', ');
  if (task.reason === 'crash') return 'Run it again to go on from its work.';
  return task.message ?? task.lastMessage;
}

/** The command that takes a person to where they can deal with the task. */
export function commandToOpen(task: TaskStatus): string {
  if (task.reason === 'conflict') return 'plait.resolveConflict';
  if (task.live) return 'plait.openTerminal';
  return task.commit !== null || task.state === 'review' ? 'plait.showChanges' : 'plait.showOutput';
}

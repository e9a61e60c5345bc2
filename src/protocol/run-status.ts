import type { RunStatus, TaskStatus } from './replies';

export function isUnderWay(run: RunStatus | undefined): boolean {
  return run?.state === 'running' || run?.state === 'needs-input';
}

export function allTasksOf(run: RunStatus): TaskStatus[] {
  return [...run.tasks, run.integration];
}

export function taskIn(run: RunStatus | undefined, id: string): TaskStatus | undefined {
  return run && allTasksOf(run).find((task) => task.id === id);
}

// Looks one step ahead of the scheduler, on the guess that the running tasks will pass.
import type { Rev } from '../common/revisions';
import { runningStepOf } from './activity';
import { assess, isPlanned } from './assess';
import { activeTasksOf, attemptOf, taskOf, type Run, type Task } from './model';
import { blockerOf, type SchedulerInput } from './schedule';

/** A task that needs a workspace next, and a commit near the one that it will start from. */
export interface Upcoming {
  task: Task;
  near: Rev;
}

/** The tasks that start next, beyond those that can take over a running task's workspace. */
export function upcomingWithoutWorkspace(run: Run, input: SchedulerInput): Upcoming[] {
  const upcoming: Upcoming[] = [];
  for (const id of run.order.longestChainFirst) {
    if (upcoming.length === run.settings.maxConcurrency) break;
    const task = taskOf(run, id);
    const near = likelyStartOf(run, task, input);
    if (near) upcoming.push({ task, near });
  }
  const awaited = new Set(upcoming.flatMap(({ task }) => task.spec.dependencies));
  // A task in review gives up its slot, but not its workspace.
  const freed = activeTasksOf(run).filter(
    (task) =>
      runningStepOf(task) !== null &&
      (awaited.has(task.spec.id) || !task.spec.gates.some(({ kind }) => kind === 'person')),
  );
  return upcoming.slice(freed.length);
}

/** Null unless the task has work to start, and waits for nothing but running tasks. */
export function likelyStartOf(run: Run, task: Task, input: SchedulerInput): Rev | null {
  const { id, work, dependencies, candidates } = task.spec;
  if (work.kind === 'none' || candidates.length > 0 || task.skipped || run.active.has(id))
    return null;
  if (attemptOf(task)?.workspace || blockerOf(run, task, 'work', input)) return null;
  const { need, progress, baseline, inputs } = assess(run, id);
  if (!isPlanned(run, id) || progress === 'accepted' || need === 'resolution') return null;
  const pending = dependencies.filter((other) => assess(run, other).need !== 'nothing');
  if (pending.some((other) => runningStepOf(taskOf(run, other)) === null)) return null;
  return baseline ?? inputs?.[0] ?? (pending[0] ? assess(run, pending[0]).baseline : null);
}

import { outlookOf } from '../../engine/outlook';
import { conflictOf, taskOf, usesCommits, type Run, type TaskRecord } from '../../engine/run';
import { INTEGRATION } from '../../workflow/model';

/** What a task's place in a run means for the board. A task that the run has no hold on has none. */
export type Stance = { kind: 'started' } | { kind: 'accepted'; commit: string | null };

/** Dependencies first. */
export function stancesOf(run: Run): Map<string, Stance> {
  const stances = new Map<string, Stance>();
  for (const id of run.graph.dependencyOrder) {
    const stance = id === INTEGRATION ? null : stanceOf(run, taskOf(run, id));
    if (stance) stances.set(id, stance);
  }
  return stances;
}

/** Whether starting again would throw away something that was paid for. */
export function hasWork({ attempt, worktree, session }: TaskRecord): boolean {
  if (!attempt || attempt.abandoned) return false;
  return worktree !== null || session !== null || attempt.progress.result !== null;
}

function stanceOf(run: Run, task: TaskRecord): Stance | null {
  if (task.skipped) return null;
  const { need, offer } = outlookOf(run, task.plan.id);
  const result = offer?.[0];
  if (result) return { kind: 'accepted', commit: usesCommits(run) ? result.commit : null };
  const begun = task.attempt !== null || task.activity.kind !== 'idle' || !!conflictOf(run, task);
  return begun && need !== 'upstream' ? { kind: 'started' } : null;
}

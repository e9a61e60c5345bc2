import { listed } from '../../common/words';
import {
  allTasksOf,
  isFinished,
  isSettled,
  taskIn,
  type RunStatus,
  type TaskStatus,
} from '../../protocol/status';
import { upstreamOf } from '../../workflow/graph';

/** How a task of tasks.json ends. What depends on it starts only after a success. */
export type Outcome = { success: true } | { success: false; why: string };

/**
 * Null while what was asked for can still be done, by an agent or a person.
 * `asked` is empty for the whole workflow.
 */
export function outcomeOf(run: RunStatus, asked: string[]): Outcome | null {
  const all = allTasksOf(run);
  const gone = asked.filter((id) => !taskIn(run, id));
  if (gone.length > 0) return failure(`The workflow no longer has ${listed(gone)}.`);

  const isWhole = asked.length === 0;
  const wanted = isWhole
    ? all
    : all.filter(
        ({ id, itemOf }) => asked.includes(id) || (itemOf !== undefined && asked.includes(itemOf)),
      );
  if (isFinished(run) || (!isWhole && wanted.every(isSettled))) return { success: true };
  if (run.state === 'discarded') return failure(`Run ${run.runNumber} was discarded.`);

  const upstream = upstreamOf(
    all,
    wanted.map(({ id }) => id),
  );
  const needed = new Set([...wanted, ...all.filter(({ id }) => upstream.has(id))]);
  const open = [...needed].filter((task) => !isSettled(task));
  if (run.hold === 'stopped') return run.state === 'running' ? null : failure(notDone(open));
  const goesOn = (isWhole && run.state === 'running') || open.some(isAdvancing);
  return goesOn || !open.some(isStuck) ? null : failure(notDone(open));
}

function isStuck({ state, reason }: TaskStatus): boolean {
  return state === 'failed' || state === 'stopped' || reason === 'not-selected';
}

function isAdvancing(task: TaskStatus): boolean {
  return !isStuck(task) && task.reason !== 'upstream';
}

function notDone(tasks: TaskStatus[]): string {
  return `Not done: ${listed(tasks.map(({ id }) => id))}.`;
}

function failure(why: string): Outcome {
  return { success: false, why };
}

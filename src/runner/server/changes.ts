import type { RunChange } from '../../protocol/replies';
import type { RunStatus } from '../../protocol/status';

/** What a client that knows `before` needs to know `after`. Null if that is nothing. */
export function changeBetween(before: RunStatus | undefined, after: RunStatus): RunChange | null {
  const sameTasks =
    before?.runNumber === after.runNumber &&
    before.tasks.length === after.tasks.length &&
    before.tasks.every(({ id }, i) => id === after.tasks[i]?.id);
  if (!sameTasks) return { ...after, order: after.tasks.map(({ id }) => id) };

  const tasks = after.tasks.filter((task, i) => task !== before.tasks[i]);
  const unchanged =
    tasks.length === 0 &&
    before.state === after.state &&
    before.problem === after.problem &&
    before.integration === after.integration;
  return unchanged ? null : { ...after, tasks };
}

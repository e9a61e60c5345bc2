import { isDeepStrictEqual } from 'node:util';
import type { Plan } from '../plan/spec';
import type { RunEvent } from './events';
import type { Run } from './model';

/** What brings the run to this plan. Nothing, if it is there. */
export function planChanges(run: Run, { settings, tasks }: Plan): RunEvent[] {
  const order = tasks.map(({ id }) => id);
  const changed = tasks.filter((spec) => !isDeepStrictEqual(spec, run.tasks.get(spec.id)?.spec));
  const unchanged =
    changed.length === 0 && isDeepStrictEqual([order, settings], [run.order.file, run.settings]);
  return unchanged ? [] : [{ type: 'planned', settings, order, changed }];
}

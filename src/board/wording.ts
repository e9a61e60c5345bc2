import { listIds, type BoardTask } from './task';

/** Status, owner and open blockers, such as `pending, blocked by 2, 3`. */
export function standingOf({ status, owner, ready, openBlockers }: BoardTask): string {
  const blocked = status !== 'completed' && openBlockers.length > 0;
  return [
    status,
    owner !== null && `owner ${owner}`,
    ready && 'ready',
    blocked && `blocked by ${listIds(openBlockers)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

import { setTimeout as delay } from 'node:timers/promises';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';

/** How long a landing waits for another one in the same checkout. */
const CHECKOUT_PATIENCE_MS = 5000;

/** The landing that is under way in each checkout. */
const landings = new Map<string, { workflow: string; ended: Promise<unknown> }>();

/** Two merges in one checkout would undo each other. One whose hook hangs is not waited for. */
export async function aloneIn<T>(
  checkout: string,
  workflow: string,
  merge: () => Promise<T>,
): Promise<T> {
  for (let other; (other = landings.get(checkout));) {
    const timeUp = delay(CHECKOUT_PATIENCE_MS, 'time is up', { ref: false });
    if ((await Promise.race([other.ended, timeUp])) !== 'time is up') continue;
    const remedy = `Wait for it, or cancel it with ${plaitCommand('stop', other.workflow)}, then try again.`;
    throw new Problem(
      'checkout-busy',
      `${other.workflow} is being landed in this checkout.`,
      remedy,
    );
  }
  const merging = merge().finally(() => landings.delete(checkout));
  landings.set(checkout, { workflow, ended: Promise.allSettled([merging]) });
  return merging;
}

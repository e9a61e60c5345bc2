import { setTimeout as delay } from 'node:timers/promises';
import { glob } from 'tinyglobby';
import { remove, statOf } from './files';
import type { Repository } from './repository';

/** Git holds a ref's lock for milliseconds, so one that lasts this long has lost its process. */
const PATIENCE_MS = 1000;

/** Removes what a killed git left on Plait's own refs. The user's locks are never touched. */
export async function clearOwnLocks({ commonDir }: Repository): Promise<void> {
  const patterns = ['refs/plait/**/*.lock', 'refs/heads/plait/**/*.lock'];
  const locks = await glob(patterns, { cwd: commonDir, absolute: true });
  await Promise.all(
    locks.map(async (lock) => {
      const before = await statOf(lock);
      await delay(PATIENCE_MS);
      if (before && before.ctimeMs === (await statOf(lock))?.ctimeMs) await remove(lock);
    }),
  );
}

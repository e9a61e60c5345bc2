import { renameSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from './problem';

// Windows refuses a rename while a program has either file open, as a virus scanner does for a
// moment after each write. The package graceful-fs does not retry where the target exists.

const IN_USE = ['EPERM', 'EBUSY', 'EACCES'];
/** About two seconds in all. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 640];

/** How long to wait after a rename's failure, of which the first is number 0. Null to give up. */
export function pauseAfter(
  error: unknown,
  failure: number,
  platform: NodeJS.Platform,
): number | null {
  if (platform !== 'win32' || !IN_USE.includes(errorCode(error))) return null;
  return PAUSES_MS[failure] ?? null;
}

export async function renameFile(from: string, to: string): Promise<void> {
  for (let failure = 0; ; failure++) {
    try {
      await rename(from, to);
      return;
    } catch (error) {
      const pause = pauseAfter(error, failure, process.platform);
      if (pause === null) throw error;
      await sleep(pause);
    }
  }
}

export function renameFileSync(from: string, to: string): void {
  for (let failure = 0; ; failure++) {
    try {
      renameSync(from, to);
      return;
    } catch (error) {
      const pause = pauseAfter(error, failure, process.platform);
      if (pause === null) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}

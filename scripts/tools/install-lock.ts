import { lock } from 'proper-lockfile';

interface LockSettings {
  /** How long a holder may be silent. A synchronous install is so for all of its time. */
  staleMs: number;
  /** In place of one beside the folder. */
  lockfilePath?: string;
}

const RETRY_MS = 200;
const LONGEST_WAIT_MS = 3_600_000;

/** Lets one process at a time install into `folder`, since test runs and checkouts share it. */
export async function withInstallLock<T>(
  folder: string,
  { staleMs, lockfilePath }: LockSettings,
  install: () => T | Promise<T>,
): Promise<T> {
  const retries = { retries: LONGEST_WAIT_MS / RETRY_MS, factor: 1, minTimeout: RETRY_MS };
  const release = await lock(folder, { stale: staleMs, lockfilePath, retries });
  try {
    return await install();
  } finally {
    await release();
  }
}

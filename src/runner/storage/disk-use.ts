import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { DiskUse } from '../../protocol/replies';

/** Worktrees with their dependencies installed can hold millions of files. */
const PATIENCE_MS = 3000;

/** The size of a folder's files. Links are not followed, and what is out of reach counts as empty. */
export async function diskUseOf(folder: string): Promise<DiskUse> {
  const deadline = performance.now() + PATIENCE_MS;
  const pending = [folder];
  let bytes = 0;
  for (let next; performance.now() < deadline && (next = pending.pop());) {
    const parent = next;
    const names = await readdir(parent).catch(() => []);
    await Promise.all(
      names.map(async (name) => {
        const stat = await lstat(join(parent, name)).catch(() => null);
        if (stat?.isDirectory()) pending.push(join(parent, name));
        else bytes += stat?.size ?? 0;
      }),
    );
  }
  return { bytes, complete: pending.length === 0 };
}

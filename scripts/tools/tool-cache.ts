import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { withInstallLock } from './install-lock';

/** Where the programs and images that the tests need are kept between runs. */
export const toolCache = envPaths('plait-dev', { suffix: '' }).cache;

const UNUSED_MS = 7 * 24 * 3_600_000;

/**
 * Returns the folder that `make` fills for these inputs, calling it only the first time.
 * A folder never changes once it is made, so runs and checkouts can share it.
 */
export async function cachedFolder(
  kind: string,
  inputs: (string | Buffer)[],
  make: (folder: string) => Promise<void>,
): Promise<string> {
  const parent = join(toolCache, kind);
  const hash = inputs.reduce((sum, input) => sum.update(input).update('\0'), createHash('sha256'));
  const folder = join(parent, hash.digest('hex').slice(0, 12));
  await mkdir(parent, { recursive: true });
  return withInstallLock(parent, { staleMs: 60_000 }, async () => {
    if (!existsSync(folder)) {
      console.error(`Making ${folder}. Later runs reuse it.`);
      await removeUnused(parent);
      const partial = join(parent, 'partial');
      await rm(partial, { recursive: true, force: true });
      await mkdir(partial);
      await make(partial);
      await rename(partial, folder);
    }
    await utimes(folder, new Date(), new Date());
    return folder;
  });
}

async function removeUnused(parent: string): Promise<void> {
  for (const name of await readdir(parent)) {
    const folder = join(parent, name);
    if (Date.now() - (await stat(folder)).mtimeMs > UNUSED_MS)
      await rm(folder, { recursive: true });
  }
}

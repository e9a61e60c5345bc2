import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import envPaths from 'env-paths';
import { lock } from 'proper-lockfile';
import which from 'which';
import { Problem } from '../../src/common/problem';

/** Pinned, because the API suite reports through two of the workbench's internal hooks. */
const VERSION = '4.114.0';

const cache = envPaths('plait-dev', { suffix: '' }).cache;
const condaPrefix = join(cache, `code-server-${VERSION}`);

/** code-server needs Node 22, whichever version runs the tests, so it comes with its own. */
interface Installation {
  node: string;
  entry: string;
}

const fromConda: Installation = {
  node: join(condaPrefix, 'bin', 'node'),
  entry: join(condaPrefix, 'share', 'code-server', 'out', 'node', 'entry.js'),
};

/** Finds code-server in the user's cache folder, installing it there the first time. */
export async function installCodeServer(): Promise<Installation> {
  if (existsSync(fromConda.entry)) return fromConda;
  const micromamba = await which('micromamba', { nothrow: true });
  if (!micromamba) {
    throw new Problem('no-editor', 'code-server is not installed.', 'Install micromamba.');
  }
  await mkdir(cache, { recursive: true });
  const release = await lock(cache, { stale: 600_000, retries: { forever: true } });
  try {
    await rm(condaPrefix, { recursive: true, force: true });
    execFileSync(
      micromamba,
      ['create', '-y', '-p', condaPrefix, '-c', 'conda-forge', `code-server=${VERSION}`],
      { stdio: 'inherit' },
    );
  } finally {
    await release();
  }
  return fromConda;
}

import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { lock } from 'proper-lockfile';
import { projectRoot } from './paths';

const programs = join(projectRoot, 'test', 'agents', 'programs');

let installed: Promise<string> | undefined;

/** Installs the pinned agent programs unless they are there, and returns their `bin` folder. */
export function installPinnedAgents(): Promise<string> {
  return (installed ??= install());
}

async function install(): Promise<string> {
  const release = await lock(programs, {
    lockfilePath: join(projectRoot, 'node_modules', '.pinned-agents.lock'),
    stale: 60_000,
    retries: { retries: 3000, factor: 1, minTimeout: 200 },
  });
  try {
    const installer = join(projectRoot, 'scripts', 'install-packages.mjs');
    await promisify(execFile)(process.execPath, [installer, programs]);
  } finally {
    await release();
  }
  return join(programs, 'node_modules', '.bin');
}

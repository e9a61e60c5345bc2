import { execFile } from 'node:child_process';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { withInstallLock } from './install-lock';
import { packageInstaller, projectRoot } from './paths';

/** Pins the oldest release of each agent that Plait works with. */
export const OLDEST_AGENTS = join(projectRoot, 'test', 'agents', 'oldest');

/** Pins the programs of the presets. `PLAIT_TEST_PRESETS` names a folder with other releases. */
export const PRESET_AGENTS = resolve(
  projectRoot,
  process.env.PLAIT_TEST_PRESETS ?? 'test/agents/presets',
);

/** `PLAIT_TEST_AGENTS` puts other releases to the tests: those that its folder's lock file pins. */
const TESTED_AGENTS = resolve(projectRoot, process.env.PLAIT_TEST_AGENTS ?? 'test/agents/programs');

const installed = new Map<string, Promise<string>>();

/** Installs the agents that `programs` pins unless they are there, and returns their `bin` folder. */
export function installPinnedAgents(programs = TESTED_AGENTS): Promise<string> {
  const bin = installed.get(programs) ?? install(programs);
  installed.set(programs, bin);
  return bin;
}

async function install(programs: string): Promise<string> {
  const lockfilePath = join(projectRoot, 'node_modules', '.pinned-agents.lock');
  await withInstallLock(programs, { lockfilePath, staleMs: 60_000 }, () =>
    promisify(execFile)(process.execPath, [packageInstaller, programs]),
  );
  return join(programs, 'node_modules', '.bin');
}

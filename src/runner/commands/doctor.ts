import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { locateAgent } from '../../agents/locate';
import { agents } from '../../agents/registry';
import { VERSION } from '../../common/version';
import { gitVersion } from '../../git/repository';
import { recordsFolder, runnerLogFile } from '../../protocol/address';
import type { AgentReport, DiskUse, DoctorReport } from '../../protocol/replies';
import type { Caller } from '../../protocol/requests';
import { AGENT_NAMES, type AgentName } from '../../workflow/model';
import type { Services } from '../services';
import { examineRunsOn } from './doctor-runs-on';

export async function doctor(
  { repository, workers, worktrees: { pool } }: Services,
  caller: Caller,
): Promise<DoctorReport> {
  const [reports, records, worktrees, runsOn] = await Promise.all([
    Promise.all(AGENT_NAMES.map((name) => examine(name, caller))),
    diskUseOf(recordsFolder(repository.commonDir)),
    diskUseOf(pool.folder),
    examineRunsOn(workers, caller),
  ]);
  const hasAgent =
    reports.some(({ remedy }) => remedy === null) ||
    runsOn.some((it) => it.agents.some(({ version, loggedIn }) => version && loggedIn !== false));
  return {
    ok: hasAgent && runsOn.every(({ problem }) => problem === null),
    version: VERSION,
    git: { version: await gitVersion() },
    repository: {
      checkout: caller.checkout,
      records: recordsFolder(repository.commonDir),
      worktrees: pool.folder,
    },
    runner: {
      pid: process.pid,
      version: VERSION,
      node: process.versions.node,
      log: runnerLogFile(repository.commonDir),
    },
    disk: { records, worktrees },
    agents: reports,
    runsOn,
  };
}

async function examine(name: AgentName, { env, executables }: Caller): Promise<AgentReport> {
  const agent = agents[name];
  const known = { name, testedVersion: agent.testedVersion };
  const program = await locateAgent(name, env, executables?.[name]);
  if (!program) {
    return { ...known, path: null, version: null, loggedIn: null, remedy: agent.installRemedy };
  }
  const { version, loggedIn } = await agent.inspect(program.executable, program.env);
  const broken = version === null ? `It does not start. ${agent.installRemedy}` : null;
  const remedy = broken ?? (loggedIn === false ? agent.loginRemedy : null);
  return { ...known, path: program.executable, version, loggedIn, remedy };
}

/** Worktrees with their dependencies installed can hold millions of files. */
const PATIENCE_MS = 3000;

/** The size of a folder's files. Links are not followed, and what is out of reach counts as empty. */
async function diskUseOf(folder: string): Promise<DiskUse> {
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

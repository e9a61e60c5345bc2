import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Agent } from '../../agents/agent';
import { inspect, tooOld } from '../../agents/installation';
import { locateAgent } from '../../agents/locate';
import { BUILT_IN_AGENTS } from '../../agents/registry';
import { VERSION } from '../../common/version';
import { gitVersion } from '../../git/run-git';
import { recordsFolder, runnerLogFile } from '../../protocol/address';
import type { AgentReport, DiskUse, DoctorReport } from '../../protocol/replies';
import type { Caller } from '../../protocol/requests';
import { descriptorOf, isNative, isTooOld } from '../../workflow/model';
import type { Services } from '../services';
import { examineRunsOn } from './doctor-runs-on';

export async function doctor(
  { repository, workers, worktrees: { pool } }: Services,
  caller: Caller,
): Promise<DoctorReport> {
  const [reports, records, worktrees, runsOn] = await Promise.all([
    examineAgents(caller),
    diskUseOf(recordsFolder(repository.commonDir)),
    diskUseOf(pool.folder),
    examineRunsOn(workers, caller),
  ]);
  const hasAgent =
    reports.some(({ remedy }) => remedy === null) ||
    runsOn.some((it) =>
      it.agents.some(
        ({ name, version, loggedIn }) =>
          version && loggedIn !== false && !isTooOld(descriptorOf({ agent: name }), version),
      ),
    );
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

/** A preset is listed only if it is installed, or a setting says where it should be. */
async function examineAgents(caller: Caller): Promise<AgentReport[]> {
  const reports = await Promise.all(BUILT_IN_AGENTS.map((agent) => examine(agent, caller)));
  return reports.filter(
    ({ name, path }) => isNative(name) || path !== null || caller.executables?.[name],
  );
}

async function examine(agent: Agent, { env, executables }: Caller): Promise<AgentReport> {
  const { id: name, versions, installRemedy, loginRemedy = null } = agent;
  const known = {
    name,
    testedVersion: versions?.tested ?? '',
    minimumVersion: versions?.minimum ?? '',
  };
  const program = await locateAgent(agent, env, executables?.[name]);
  if (!program) {
    return { ...known, path: null, version: null, loggedIn: null, remedy: installRemedy };
  }
  const { version, loggedIn } = await inspect(agent, program);
  const old = tooOld(agent, program, version);
  const remedy =
    (version === null ? `It does not start, or tells no version. ${installRemedy}` : null) ??
    (old && `It is too old: Plait needs ${known.minimumVersion} or later. ${old.remedy}`) ??
    (loggedIn === false ? loginRemedy : null);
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

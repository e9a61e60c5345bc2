import { locateAgent } from '../../agents/locate';
import { agents } from '../../agents/registry';
import { VERSION } from '../../common/version';
import { gitVersion } from '../../git/repository';
import { recordsFolder, runnerLogFile } from '../../protocol/address';
import type { AgentReport, DoctorReport } from '../../protocol/replies';
import type { Caller } from '../../protocol/requests';
import { AGENT_NAMES, type AgentName } from '../../workflow/model';
import type { Services } from '../services';
import { diskUseOf } from '../storage/disk-use';

export async function doctor(
  { repository, pool }: Services,
  caller: Caller,
): Promise<DoctorReport> {
  const [reports, records, worktrees] = await Promise.all([
    Promise.all(AGENT_NAMES.map((name) => examine(name, caller))),
    diskUseOf(recordsFolder(repository.commonDir)),
    diskUseOf(pool.folder),
  ]);
  return {
    ok: reports.some(({ remedy }) => remedy === null),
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

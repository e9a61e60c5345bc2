import { EXIT } from '../../common/problem';
import { findRepository } from '../../git/repository';
import { shutDownRunner } from '../../protocol/connect';
import type { AgentReport, DiskUse, DoctorReport } from '../../protocol/replies';
import { cleanLines, runsOnLines } from '../../protocol/upkeep-text';
import { answer, type Invocation, type OutputOptions } from '../invocation';
import { withRunner } from '../runner-session';
import { alignColumns } from '../view/columns';
import { oneLine } from '../view/text';

export async function clean(cli: Invocation, options: OutputOptions): Promise<number> {
  const removed = await withRunner(cli, await findRepository(cli.cwd), ({ client, caller }) =>
    client.request('clean', { caller }),
  );
  answer(cli, options, removed, () => cleanLines(removed));
  return EXIT.success;
}

/** Exits 0 whatever it finds: a workflow of commands needs no agent. */
export async function doctor(cli: Invocation, options: OutputOptions): Promise<number> {
  const report = await withRunner(cli, await findRepository(cli.cwd), ({ client, caller }) =>
    client.request('doctor', { caller }),
  );
  answer(cli, options, report, () =>
    alignColumns(doctorRows(report).map((row) => row.map(oneLine))),
  );
  return EXIT.success;
}

export async function shutdown(cli: Invocation, options: OutputOptions): Promise<number> {
  const stopped = await shutDownRunner(await findRepository(cli.cwd));
  answer(cli, options, { stopped }, () => [
    stopped ? 'The runner has stopped.' : 'No runner is alive.',
  ]);
  return EXIT.success;
}

function doctorRows(report: DoctorReport): string[][] {
  const { version, git, repository, runner, disk, agents, runsOn } = report;
  return [
    ['plait', version],
    ['git', git.version],
    ['checkout', repository.checkout],
    ['records', `${repository.records} (${describeSize(disk.records)})`],
    ['worktrees', `${repository.worktrees} (${describeSize(disk.worktrees)})`],
    ['runner', `pid ${runner.pid}, Node ${runner.node}, log in ${runner.log}`],
    ...agents.map((agent) => [agent.name, describeAgent(agent)]),
    ...runsOn.flatMap((it) => runsOnLines(it).map((line, at) => [at === 0 ? it.kind : '', line])),
  ];
}

function describeSize({ bytes, complete }: DiskUse): string {
  const megabytes = (bytes / 1e6).toLocaleString('en', { maximumFractionDigits: 1 });
  return `${complete ? '' : 'at least '}${megabytes} MB`;
}

function describeAgent({ path, version, testedVersion, loggedIn, remedy }: AgentReport): string {
  if (path === null) return `not found. ${remedy ?? ''}`;
  const login = loggedIn === null ? 'login unknown' : loggedIn ? 'logged in' : 'not logged in';
  return `${version ?? 'unknown version'} (tested with ${testedVersion}) at ${path}, ${login}. ${remedy ?? ''}`;
}

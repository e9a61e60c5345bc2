import { locateAgent } from '../../agents/locate';
import { agentNotFound, agents } from '../../agents/registry';
import { Problem } from '../../common/problem';
import { branchInTheWayOf, branchTip, clearOwnLocks, isValidBranchName } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Preview, Replies } from '../../protocol/replies';
import type { Caller, Params } from '../../protocol/requests';
import { INTEGRATION, type AgentName } from '../../workflow/model';
import type { Runs } from '../live/runs';
import { taskEnvOf } from '../live/surroundings';
import { branchOf } from '../names';
import { restoreIntegrationBranch } from '../steps/isolated/branches';
import { refuseInsideTask, refuseSecondSharedRun } from './admission';
import { prepareRun, type PreparedRun } from './prepare-run';
import { noticeLanding, retire } from './retire';

/** Starts a run, or brings the current one up to date. A refusal changes nothing. */
export async function startRun(runs: Runs, request: Params<'run'>): Promise<Replies['run']> {
  const { caller } = request;
  await refuseInsideTask(runs, caller);
  const prepared = await prepareRun(runs, request);
  const { origin } = prepared;
  await requireAgents(prepared, prepared.propose().preview, caller);
  await requireFreeBranches(runs, prepared);
  if (origin.executionMode === 'shared-workspace') refuseSecondSharedRun(runs, origin.workflow);

  const superseded = prepared.live ? null : runs.findReadable(origin.workflow);
  if (superseded) {
    await noticeLanding(superseded);
    await retire(superseded);
  }
  await clearOwnLocks(runs.services.repository);
  if (prepared.live) await restoreIntegrationBranch(runs.services.repository, prepared.live.run);
  const { events, preview } = prepared.propose();
  const live = prepared.live ?? runs.create(origin, events);
  live.currentSurroundings = { caller, taskEnv: taskEnvOf(prepared.workflow) };
  return { preview, status: await live.apply(prepared.live ? events : []) };
}

/** Finding out now is better than finding out after an hour of upstream work. */
async function requireAgents(
  { plan, live }: PreparedRun,
  preview: Preview,
  { env, executables }: Caller,
): Promise<void> {
  const starting = new Set(
    preview.tasks.filter(({ action }) => action === 'run').map(({ id }) => id),
  );
  const continuing = preview.tasks.filter(({ action }) => action === 'continue');
  const needed = new Set<AgentName>([
    ...plan.tasks.flatMap(({ id, work }) =>
      work.kind === 'agent' && starting.has(id) ? work.choice.agent : [],
    ),
    ...continuing.flatMap(({ id }) => live?.run.tasks.get(id)?.attempt?.choice?.agent ?? []),
  ]);
  for (const agent of needed) {
    if (await locateAgent(agent, env, executables?.[agent])) continue;
    const cause = agentNotFound(agent, executables?.[agent]);
    throw new Problem('agent-missing', cause, agents[agent].installRemedy);
  }
}

async function requireFreeBranches(runs: Runs, { plan, live, origin }: PreparedRun): Promise<void> {
  const { repository } = runs.services;
  const others = runs.all().filter(({ run }) => run.origin.workflow !== origin.workflow);
  for (const { id, branch } of plan.tasks) {
    if (branch !== null && id === INTEGRATION && !live) await requireRoomFor(repository, branch);
    if (branch === null || branch === branchOf(origin, id)) continue;
    if (live?.run.tasks.get(id)?.branchTip?.branch === branch) continue;
    if (!(await isValidBranchName(repository, branch))) {
      const cause = `Git does not take ${JSON.stringify(branch)}, the branchName of ${id}, as a branch name.`;
      throw new Problem('invalid-branch', cause, 'Choose another.', 'invalid');
    }
    const promised = others.some(
      ({ run, status }) => !run.landed && status.tasks.some((task) => task.branch === branch),
    );
    if (promised || (await branchTip(repository, branch)) !== null) {
      const cause = `The branch ${branch}, the branchName of ${id}, belongs to you or to another run.`;
      const remedy =
        'Choose another name, or rename that branch. `plait clean` removes those of landed runs.';
      throw new Problem('branch-taken', cause, remedy);
    }
    await requireRoomFor(repository, branch);
  }
}

async function requireRoomFor(repository: Repository, branch: string): Promise<void> {
  const other = await branchInTheWayOf(repository, branch);
  if (other === null) return;
  const cause = `Git cannot have a branch ${branch} beside your branch ${other}.`;
  throw new Problem('branch-taken', cause, 'Rename yours with `git branch -m`, and run again.');
}

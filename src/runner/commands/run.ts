import { locateAgent } from '../../agents/locate';
import { agentNotFound, agents } from '../../agents/registry';
import { Problem } from '../../common/problem';
import { attemptOf } from '../../engine/model';
import { branchInTheWayOf, branchTip, clearOwnLocks, isValidBranchName } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { branchOf } from '../../plan/names';
import type { TaskSpec } from '../../plan/spec';
import type { Preview, Replies } from '../../protocol/replies';
import type { Caller, Params } from '../../protocol/requests';
import type { AgentName } from '../../workflow/model';
import type { RunController } from '../controller';
import {
  launchContextOf,
  requireIsolation,
  taskEnvOf,
  type LaunchContext,
} from '../launch-context';
import type { Runs } from '../runs';
import { refuseIfCancelled, refuseInsideTask, refuseSecondSharedRun } from './admission';
import { restoreIntegrationBranch } from './integration';
import { prepareRun, type PreparedRun } from './prepare-run';

/** Starts a run, or brings the current one up to date. A refusal changes nothing. */
export async function startRun(
  runs: Runs,
  request: Params<'run'>,
  signal: AbortSignal,
): Promise<Replies['run']> {
  const { caller } = request;
  await refuseInsideTask(runs, caller);
  const prepared = await prepareRun(runs, request);
  const { header, current } = prepared;
  const forecast = prepared.propose().preview;
  await requireAgents(prepared, forecast, caller);
  const launchContext = await prepareLaunch(runs, prepared, forecast, caller);
  // A run that was merged by hand has no claim on its branch names.
  if (newBranchNames(prepared).some(({ branch }) => branch)) await runs.statusesOf(runs.all());
  refuseWhatOthersHold(runs, prepared);
  await requireFreeBranches(runs.services.repository, prepared);

  refuseIfCancelled(signal, 'run');
  if (!current) await runs.findReadable(header.workflow)?.retire();
  await clearOwnLocks(runs.services.repository);
  if (current) await restoreIntegrationBranch(current);
  // Again, since other commands have gone on meanwhile.
  refuseIfCancelled(signal, 'run');
  refuseWhatOthersHold(runs, prepared);
  const { events, preview } = prepared.propose();
  const controller = current ?? runs.create(header, events);
  controller.launchContext = launchContext;
  return { preview, status: await controller.apply(current ? events : []) };
}

/** Refuses, before anything is paid for, if the tasks would not see their own code. */
async function prepareLaunch(
  { services }: Runs,
  { plan, workflow, header }: PreparedRun,
  preview: Preview,
  caller: Caller,
): Promise<LaunchContext> {
  const taskEnv = taskEnvOf(workflow);
  const context = await launchContextOf(services, { caller, taskEnv }, plan.tasks);
  const atRest = new Set(
    preview.tasks.flatMap(({ id, action }) => (['keep', 'skip'].includes(action) ? id : [])),
  );
  const toDo = plan.tasks.filter(({ id }) => !atRest.has(id));
  if (toDo.length === 0) return context;
  requireIsolation(context, toDo);
  await context.isolation?.refuseCopiedInstalls(plan.settings.workspace.copy, header.base.commit);
  return context;
}

/** Finding out now is better than finding out after an hour of upstream work. */
async function requireAgents(
  { plan, current }: PreparedRun,
  preview: Preview,
  { env, executables }: Caller,
): Promise<void> {
  const starting = new Set(
    preview.tasks.filter(({ action }) => action === 'run').map(({ id }) => id),
  );
  const continuing = preview.tasks
    .filter(({ action }) => action === 'continue')
    .flatMap(({ id }) => current?.run.tasks.get(id) ?? []);
  const needed = new Set<AgentName>([
    ...plan.tasks.flatMap(({ id, work }) =>
      work.kind === 'agent' && starting.has(id) ? work.agent.agent : [],
    ),
    ...continuing.flatMap((task) => attemptOf(task)?.agent?.agent ?? []),
  ]);
  for (const agent of needed) {
    if (await locateAgent(agent, env, executables?.[agent])) continue;
    const cause = agentNotFound(agent, executables?.[agent]);
    throw new Problem('agent-missing', cause, agents[agent].installRemedy);
  }
}

/** The `branchName`s that the run does not have yet. */
function newBranchNames({ plan, current, header }: PreparedRun): Pick<TaskSpec, 'id' | 'branch'>[] {
  return plan.tasks.filter(
    ({ id, branch }) =>
      branch !== branchOf(header, id) && branch !== current?.run.tasks.get(id)?.branchTip?.branch,
  );
}

function refuseWhatOthersHold(runs: Runs, prepared: PreparedRun): void {
  refuseSecondSharedRun(runs, prepared);
  const others = runs.all().filter(({ run }) => run.header.workflow !== prepared.header.workflow);
  for (const { id, branch } of newBranchNames(prepared)) {
    const isPromised = ({ status }: RunController): boolean =>
      status.state !== 'landed' && status.tasks.some((task) => task.branch === branch);
    if (branch !== null && others.some(isPromised)) throw branchTaken(id, branch);
  }
}

async function requireFreeBranches(repository: Repository, prepared: PreparedRun): Promise<void> {
  const integration = prepared.plan.tasks.at(-1)?.branch;
  if (integration && !prepared.current) await requireRoomFor(repository, integration);
  for (const { id, branch } of newBranchNames(prepared)) {
    if (branch === null) continue;
    if (!(await isValidBranchName(repository, branch))) {
      const cause = `Git does not take ${JSON.stringify(branch)}, the branchName of ${id}, as a branch name.`;
      throw new Problem('invalid-branch', cause, 'Choose another.', 'invalid');
    }
    if ((await branchTip(repository, branch)) !== null) throw branchTaken(id, branch);
    await requireRoomFor(repository, branch);
  }
}

function branchTaken(task: string, branch: string): Problem {
  return new Problem(
    'branch-taken',
    `The branch ${branch}, the branchName of ${task}, belongs to you or to another run.`,
    'Choose another name, or rename that branch. `plait clean` removes those of landed runs.',
  );
}

async function requireRoomFor(repository: Repository, branch: string): Promise<void> {
  const other = await branchInTheWayOf(repository, branch);
  if (other === null) return;
  const cause = `Git cannot have a branch ${branch} beside your branch ${other}.`;
  throw new Problem('branch-taken', cause, 'Rename yours with `git branch -m`, and run again.');
}

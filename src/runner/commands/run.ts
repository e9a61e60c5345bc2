import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { isSelected } from '../../engine/model';
import { branchInTheWayOf, clearOwnLocks } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Preview, Replies } from '../../protocol/replies';
import type { Caller, Params } from '../../protocol/requests';
import { isClosed } from '../../protocol/status';
import { obstacleTo, renameCommand, type NamedBranch } from '../branch-names';
import {
  launchContextOf,
  requireIsolation,
  taskEnvOf,
  type LaunchContext,
} from '../launch-context';
import type { Runs } from '../runs';
import { refuseIfCancelled, refuseInsideTask, refuseSecondSharedRun } from './admission';
import { restoreIntegrationBranch } from './integration';
import { prepareRun, type PreparedRun, type RunRequest } from './prepare-run';
import { requireAgents } from './require-agents';

/** Starts a run, or brings the current one up to date. A refusal changes nothing. */
export async function startRun(
  runs: Runs,
  request: RunRequest,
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
  if (requiredBranchNames(prepared).length > 0) await runs.statusesOf(runs.all());
  refuseWhatOthersHold(runs, prepared);
  await requireFreeBranches(runs.services.repository, prepared, request);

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

/** Unrelated tickets do not wait for each other: one whose `branchName` is taken fails alone. */
function requiredBranchNames({ plan, branchNames }: PreparedRun): NamedBranch[] {
  return plan.settings.integration ? branchNames : [];
}

function refuseWhatOthersHold(runs: Runs, prepared: PreparedRun): void {
  refuseSecondSharedRun(runs, prepared);
  const { workflow } = prepared.header;
  const others = runs.all().filter(({ run }) => run.header.workflow !== workflow);
  for (const { task, branch } of requiredBranchNames(prepared)) {
    const holder = others.find(
      ({ run, status }) =>
        !isClosed(status) &&
        status.tasks.some((it) => it.branch === branch && isSelected(run, it.id)),
    );
    if (!holder) continue;
    throw new Problem(
      'branch-taken',
      `The branch ${branch}, the branchName of ${task}, belongs to the run of ${holder.status.workflow}.`,
      `Change the task's branchName, then run ${plaitCommand('run', workflow)}.`,
    );
  }
}

async function requireFreeBranches(
  repository: Repository,
  prepared: PreparedRun,
  { tasks, fresh }: Params<'run'>,
): Promise<void> {
  const { plan, current, header } = prepared;
  const flags = [...(fresh ? ['--fresh'] : []), ...tasks.flatMap((id) => ['--task', id])];
  const again = plaitCommand('run', header.workflow, ...flags);
  const integration = plan.tasks.at(-1)?.branch;
  const other = integration && !current ? await branchInTheWayOf(repository, integration) : null;
  if (other !== null) {
    throw new Problem(
      'branch-taken',
      `Git cannot have a branch ${integration ?? ''} beside your branch ${other}.`,
      `Rename yours with ${await renameCommand(repository, other)}, then run ${again}.`,
    );
  }
  for (const named of requiredBranchNames(prepared)) {
    const obstacle = await obstacleTo(repository, named, again);
    if (obstacle) throw obstacle;
  }
}

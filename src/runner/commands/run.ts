import { findUsableProgram } from '../../agents/installation';
import { isRelativePath } from '../../agents/locate';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { agentOf, attemptOf, isSelected } from '../../engine/model';
import { branchInTheWayOf, clearOwnLocks } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { localAgentsOf } from '../../plan/spec';
import type { Preview, Replies } from '../../protocol/replies';
import type { Caller, Params } from '../../protocol/requests';
import { isClosed } from '../../protocol/status';
import { descriptorOf, type AgentRef } from '../../workflow/model';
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

/** Finding out now is better than finding out after an hour of upstream work. */
async function requireAgents(
  { plan, current, workflow }: PreparedRun,
  preview: Preview,
  { env, executables }: Caller,
): Promise<void> {
  const starting = new Set(
    preview.tasks.filter(({ action }) => action === 'run').map(({ id }) => id),
  );
  const elsewhere = new Set(plan.tasks.flatMap(({ id, runsOn }) => (runsOn ? id : [])));
  const continuing = preview.tasks
    .filter(({ id, action }) => action === 'continue' && !elsewhere.has(id))
    .flatMap(({ id }) => current?.run.tasks.get(id) ?? []);
  const specs = new Map(plan.tasks.map((spec) => [spec.id, spec]));
  const needed = [
    ...plan.tasks.flatMap((spec) =>
      starting.has(spec.id)
        ? localAgentsOf(spec.forEach?.template.spec ?? spec, plan.settings)
        : [],
    ),
    ...continuing.flatMap(
      (task) =>
        (attemptOf(task)?.agent &&
          agentOf({ ...task, spec: specs.get(task.spec.id) ?? task.spec })) ??
        [],
    ),
  ];
  const problemsOf = async (choices: AgentRef[]): Promise<Problem[]> => {
    const searches = [...new Map(choices.map((it) => [it.agent, it])).values()].map(
      async (choice) => {
        const agent = descriptorOf(choice);
        const setting = choice.declared ? undefined : executables?.[agent.id];
        return isRelativePath(agent.executable) ? null : findUsableProgram(agent, env, { setting });
      },
    );
    return (await Promise.all(searches)).filter((it) => it instanceof Problem);
  };
  // A conflict may never come, and a person can take it. So only one that the file asks for counts.
  const asksForResolver = workflow.mergeConflictAgent && !plan.settings.runsOn && starting.size > 0;
  const resolvers = asksForResolver ? plan.tasks.flatMap(({ resolver }) => resolver ?? []) : [];
  const [problem] = [
    ...(await problemsOf(needed)),
    ...(await problemsOf(resolvers)).filter(({ code }) => code === 'agent-too-old'),
  ];
  if (problem) throw problem;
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

import { findUsableProgram } from '../../agents/installation';
import { isRelativePath } from '../../agents/locate';
import { Problem } from '../../common/problem';
import { agentOf, attemptOf } from '../../engine/model';
import { localAgentsOf } from '../../plan/spec';
import type { Preview } from '../../protocol/replies';
import type { Caller } from '../../protocol/requests';
import { descriptorOf, type AgentRef } from '../../workflow/model';
import type { PreparedRun } from './prepare-run';

/** Finding out now is better than finding out after an hour of upstream work. */
export async function requireAgents(
  prepared: PreparedRun,
  preview: Preview,
  caller: Caller,
): Promise<void> {
  const [unusable] = await problemsOf(agentsToStart(prepared, preview), caller);
  if (unusable) throw unusable;
  const ofResolvers = await problemsOf(resolversAskedFor(prepared, preview), caller);
  const tooOld = ofResolvers.find(({ code }) => code === 'agent-too-old');
  if (tooOld) throw tooOld;
}

/** Those that start on this machine. */
function agentsToStart({ plan, current }: PreparedRun, preview: Preview): AgentRef[] {
  const specs = new Map(plan.tasks.map((spec) => [spec.id, spec]));
  const starting = new Set(
    preview.tasks.filter(({ action }) => action === 'run').map(({ id }) => id),
  );
  const ofStarting = plan.tasks
    .filter(({ id }) => starting.has(id))
    .flatMap((spec) => localAgentsOf(spec.forEach?.template.spec ?? spec, plan.settings));
  const ofContinuing = preview.tasks.flatMap(({ id, action }) => {
    const [task, spec] = [current?.run.tasks.get(id), specs.get(id)];
    if (action !== 'continue' || spec?.runsOn || !task || !attemptOf(task)?.agent) return [];
    return agentOf({ ...task, spec: spec ?? task.spec }) ?? [];
  });
  return [...ofStarting, ...ofContinuing];
}

/** A conflict may never come, and a person can take it. So only one that the file asks for counts. */
function resolversAskedFor({ plan, workflow }: PreparedRun, preview: Preview): AgentRef[] {
  const startsAny = preview.tasks.some(({ action }) => action === 'run');
  if (!workflow.mergeConflictAgent || plan.settings.runsOn || !startsAny) return [];
  return plan.tasks.flatMap(({ resolver }) => resolver ?? []);
}

async function problemsOf(choices: AgentRef[], { env, executables }: Caller): Promise<Problem[]> {
  const distinct = [...new Map(choices.map((it) => [it.agent, it])).values()];
  const searches = distinct.map(async (choice) => {
    const agent = descriptorOf(choice);
    const setting = choice.declared ? undefined : executables?.[agent.id];
    return isRelativePath(agent.executable) ? null : findUsableProgram(agent, env, { setting });
  });
  return (await Promise.all(searches)).filter((it) => it instanceof Problem);
}

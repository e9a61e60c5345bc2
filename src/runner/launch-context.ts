import { overlay, type Environment } from '../common/environment';
import { forgetInstructions } from '../executor/worktree/personal-files';
import { withoutInheritedGit } from '../git/run-git';
import { publicIdOf, startsPrograms, type TaskSpec } from '../plan/spec';
import type { Caller } from '../protocol/requests';
import { fill, type Values } from '../workflow/expressions';
import { INTEGRATION, TEMPLATE_TASK, type Workflow } from '../workflow/model';
import { Isolation } from './environment/isolation';
import type { Services } from './services';

/** What a run's processes start from. It is held in memory only. */
export interface LaunchContext {
  caller: Caller;
  /** Each task's own `env`. */
  taskEnv: { get(task: string): Environment | undefined };
  /** Null if no task has a worktree. */
  isolation: Isolation | null;
}

/** Looks at where the caller's variables lead, once for all the tasks. */
export async function launchContextOf(
  { repository, worktrees }: Services,
  { caller, taskEnv }: Omit<LaunchContext, 'isolation'>,
  tasks: readonly TaskSpec[],
): Promise<LaunchContext> {
  const isolated = tasks.filter(({ executor }) => executor.kind === 'worktree');
  if (isolated.length === 0) return { caller, taskEnv, isolation: null };
  forgetInstructions(caller.checkout);
  const isolation = await Isolation.prepare(
    { ...repository, checkout: caller.checkout },
    worktrees.pool.folder,
    inheritedFrom(caller),
    [...isolated.map(({ id }) => id), TEMPLATE_TASK].map((id) => taskEnv.get(id) ?? {}),
  );
  return { caller, taskEnv, isolation };
}

/** Refuses now what would otherwise fail these tasks when they start a process. */
export function requireIsolation(
  { taskEnv, isolation }: LaunchContext,
  tasks: readonly TaskSpec[],
): void {
  for (const spec of tasks) {
    if (!startsPrograms(spec) || spec.runsOn) continue;
    isolation?.requireOwnImports(taskEnv.get(spec.itemOf?.task ?? spec.id) ?? {});
  }
}

export function inheritedFrom({ env }: Caller): Environment {
  // These describe the client's own situation. One would make Electron apps start as Node.
  const { ELECTRON_RUN_AS_NODE, OLDPWD, PLAIT_CANDIDATE, PLAIT_ITEM, ...inherited } =
    withoutInheritedGit(env);
  return inherited;
}

/** The task's `env`, with its expressions filled in. */
export function ownEnvironment(
  { taskEnv }: LaunchContext,
  spec: TaskSpec,
  values: Values,
): Environment {
  const written = Object.entries(taskEnv.get(spec.itemOf?.task ?? publicIdOf(spec)) ?? {});
  return Object.fromEntries(written.map(([name, value]) => [name, fill(value, values)]));
}

export function taskEnvironment(
  { caller, isolation }: LaunchContext,
  own: Environment,
  place: { checkout: string; cwd: string },
): Environment {
  const env = isolation?.environmentIn(place.cwd, own) ?? overlay(inheritedFrom(caller), own);
  return overlay(env, { PWD: place.cwd, PLAIT_REPO: place.checkout });
}

export function taskEnvOf({ tasks, finalEnv }: Workflow): LaunchContext['taskEnv'] {
  const own = new Map(tasks.map(({ id, env }) => [id, env])).set(INTEGRATION, finalEnv);
  return { get: (id) => own.get(id) ?? own.get(TEMPLATE_TASK) };
}

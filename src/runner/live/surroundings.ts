import { overlay, type Environment } from '../../common/environment';
import { withoutInheritedGit } from '../../git/run-git';
import type { Caller } from '../../protocol/requests';
import { INTEGRATION, TEMPLATE_TASK, type Workflow } from '../../workflow/model';

/** What a run's processes start from. It is held in memory only. */
export interface Surroundings {
  caller: Caller;
  /** Each task's own `env`. */
  taskEnv: { get(task: string): Environment | undefined };
}

export function taskEnvironment(
  { caller, taskEnv }: Surroundings,
  place: { workflow: string; task: string; port: number; cwd: string },
): Environment {
  // These describe the client's own situation. One would make Electron apps start as Node.
  const { ELECTRON_RUN_AS_NODE, OLDPWD, ...inherited } = withoutInheritedGit(caller.env);
  return overlay(inherited, {
    ...taskEnv.get(place.task),
    PWD: place.cwd,
    PLAIT_WORKFLOW: place.workflow,
    PLAIT_TASK: place.task,
    PLAIT_REPO: caller.checkout,
    PLAIT_PORT: String(place.port),
  });
}

export function taskEnvOf({ tasks }: Workflow): Surroundings['taskEnv'] {
  const own = new Map(tasks.map(({ id, env }) => [id, env]));
  return { get: (id) => own.get(id) ?? (id === INTEGRATION ? undefined : own.get(TEMPLATE_TASK)) };
}

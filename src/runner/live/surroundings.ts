import { overlay, type Environment } from '../../common/environment';
import type { Caller } from '../../protocol/requests';
import { INTEGRATION, TEMPLATE_TASK, type Workflow } from '../../workflow/model';

/** What a run's processes start from. It is held in memory only. */
export interface Surroundings {
  caller: Caller;
  /** Each task's own `env`. */
  taskEnv: { get(task: string): Environment | undefined };
}

/**
 * These describe the client's own situation. Passed on, one would make Electron apps start as Node,
 * and the others would aim a task's git at the user's checkout.
 */
const NOT_INHERITED = new Set([
  'ELECTRON_RUN_AS_NODE',
  'GIT_DIR',
  'GIT_COMMON_DIR',
  'GIT_WORK_TREE',
  'GIT_INDEX_FILE',
  'GIT_PREFIX',
  'OLDPWD',
]);

export function taskEnvironment(
  { caller, taskEnv }: Surroundings,
  place: { workflow: string; task: string; port: number; cwd: string },
): Environment {
  const inherited = Object.entries(caller.env).filter(([name]) => !NOT_INHERITED.has(name));
  return overlay(Object.fromEntries(inherited), {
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

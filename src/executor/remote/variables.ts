import type { Environment } from '../../common/environment';
import type { RunsOn } from '../../workflow/runs-on';

/** Those of the caller's variables that `passEnv` names, and the names that it has no value for. */
export function passedVariables(
  { passEnv }: RunsOn,
  env: Environment,
): { passed: Environment; unset: string[] } {
  return {
    passed: Object.fromEntries(Object.entries(env).filter(([name]) => passEnv.includes(name))),
    unset: passEnv.filter((name) => !Object.hasOwn(env, name)),
  };
}

/** How long a pod may wait for room. */
export function patienceMsOf(env: Environment): number {
  return milliseconds(env.PLAIT_POD_WAIT_SECONDS, 600);
}

export function captureMsOf(env: Environment): number {
  return milliseconds(env.PLAIT_CAPTURE_SECONDS, 60);
}

function milliseconds(seconds: string | undefined, otherwise: number): number {
  return Math.min(Number(seconds) > 0 ? Number(seconds) : otherwise, 86_400) * 1000;
}

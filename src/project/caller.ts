import { type Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { BUILT_IN_NAMES, pathVariableOf, type AgentName } from '../workflow/model';
import { alternatives } from '../workflow/spelling';

interface EnvironmentCaller {
  checkout: string;
  env: Environment;
  executables: Partial<Record<AgentName, string>>;
  defaultAgent: AgentName | undefined;
}

/** A command as a caller, with the settings that its variables give. */
export function callerFromEnvironment(checkout: string, env: Environment): EnvironmentCaller {
  const executables = Object.fromEntries(
    BUILT_IN_NAMES.flatMap((agent) => {
      const path = env[pathVariableOf(agent)];
      return path ? [[agent, path]] : [];
    }),
  );
  const wanted = env.PLAIT_DEFAULT_AGENT?.toLowerCase();
  const defaultAgent = BUILT_IN_NAMES.find((agent) => agent === wanted);
  if (wanted && !defaultAgent) {
    const remedy = `Set it to ${alternatives(BUILT_IN_NAMES)}.`;
    throw new Problem('usage', `PLAIT_DEFAULT_AGENT names no agent: ${wanted}.`, remedy, 'invalid');
  }
  return { checkout, env, executables, defaultAgent };
}

import { type Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { AGENT_NAMES, pathVariableOf, type AgentName } from '../workflow/model';

interface EnvironmentCaller {
  checkout: string;
  env: Environment;
  executables: Partial<Record<AgentName, string>>;
  defaultAgent: AgentName | undefined;
}

/** A command as a caller, with the settings that its variables give. */
export function callerFromEnvironment(checkout: string, env: Environment): EnvironmentCaller {
  const executables = Object.fromEntries(
    AGENT_NAMES.flatMap((agent) => {
      const path = env[pathVariableOf(agent)];
      return path ? [[agent, path]] : [];
    }),
  );
  const wanted = env.PLAIT_DEFAULT_AGENT?.toLowerCase();
  const defaultAgent = AGENT_NAMES.find((agent) => agent === wanted);
  if (wanted && !defaultAgent) {
    const remedy = `Set it to ${AGENT_NAMES.join(' or ')}.`;
    throw new Problem('usage', `PLAIT_DEFAULT_AGENT names no agent: ${wanted}.`, remedy, 'invalid');
  }
  return { checkout, env, executables, defaultAgent };
}

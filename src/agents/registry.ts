import type { Environment } from '../common/environment';
import { byAgent, type AgentName } from '../workflow/model';
import type { Agent } from './agent';
import { CATALOGUE } from './catalogue';
import type { AgentDescriptor } from './descriptor';
import type { Driver } from './driver';
import { askProgram, inspect } from './program';
import { JsonLines } from './session/json-lines';
import { startSession } from './session/start';

/** The runner's own, and those with which an agent would attach itself to an editor window. */
const EDITOR_VARIABLES = /^(ELECTRON_RUN_AS_NODE|TERM_PROGRAM(_VERSION)?)$/;
const INHERITED = [EDITOR_VARIABLES, ...CATALOGUE.map((agent) => agent.sessionVariables)];

export const agents: Record<AgentName, Agent> = byAgent((descriptor) => ({
  ...descriptor,
  inspect: async (executable, env) =>
    inspect(await driverOf(descriptor), executable, withoutInherited(env)),
  logInWithKey: async (executable, env) => {
    const login = (await driverOf(descriptor)).keyLogin?.(env);
    if (login) await askProgram(executable, login.args, withoutInherited(env), login.input);
  },
  start: async (request) =>
    startSession(await driverOf(descriptor), { ...request, env: withoutInherited(request.env) }),
  readConversation: async (record) =>
    (await new JsonLines(record, (await driverOf(descriptor)).conversationRow).read()).flat(),
}));

export function agentNotFound(agent: AgentName, setting: string | undefined): string {
  const { label, executable } = agents[agent];
  return `${label} (\`${setting ?? executable}\`) was not found.`;
}

/**
 * A driver is found by its folder, so the catalogue stays the only list of agents. esbuild bundles
 * every file that fits the pattern.
 */
export async function driverOf({ id }: AgentDescriptor): Promise<Driver<unknown>> {
  const { driver } = (await import(`./${id}/driver.ts`)) as { driver: Driver<unknown> };
  return driver;
}

/** Plait may itself have been started from an editor, or from a session of any agent. */
function withoutInherited(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !INHERITED.some((pattern) => pattern.test(name))),
  );
}

import type { Environment } from '../common/environment';
import type { AgentRef } from '../workflow/model';
import type { Agent } from './agent';
import { NATIVE_AGENTS } from './catalogue';
import { declaredAgent } from './declared';
import type { CommandDescriptor, NativeDescriptor } from './descriptor';
import type { Driver } from './driver';
import { PRESETS } from './presets';
import { askProgram, isLoggedIn } from './program';
import { startCommandSession } from './session/command-session';
import { JsonLines } from './session/json-lines';
import { startSession } from './session/start';

/** The runner's own, and those with which an agent would attach itself to an editor window. */
const EDITOR_VARIABLES = /^(ELECTRON_RUN_AS_NODE|TERM_PROGRAM(_VERSION)?)$/;
const INHERITED = [EDITOR_VARIABLES, ...NATIVE_AGENTS.map((agent) => agent.sessionVariables)];

export const BUILT_IN_AGENTS = [...NATIVE_AGENTS.map(nativeAgent), ...PRESETS.map(commandAgent)];

/** Undefined for a name that only a later Plait knows. */
export function findAgent({ agent, declared }: AgentRef): Agent | undefined {
  return declared
    ? commandAgent(declaredAgent(agent, declared))
    : BUILT_IN_AGENTS.find(({ id }) => id === agent);
}

function nativeAgent(descriptor: NativeDescriptor): Agent {
  return {
    ...descriptor,
    loggedIn: async (executable, env) =>
      isLoggedIn(await driverOf(descriptor), executable, withoutInherited(env)),
    logInWithKey: async (executable, env) => {
      const login = (await driverOf(descriptor)).keyLogin?.(env);
      if (login) await askProgram(executable, login.args, withoutInherited(env), login.input);
    },
    start: async (request) =>
      startSession(await driverOf(descriptor), { ...request, env: withoutInherited(request.env) }),
    readConversation: async (record) =>
      (await new JsonLines(record, (await driverOf(descriptor)).conversationRow).read()).flat(),
  };
}

function commandAgent(descriptor: CommandDescriptor): Agent {
  return {
    ...descriptor,
    loggedIn: () => Promise.resolve(null),
    logInWithKey: () => Promise.resolve(),
    start: (request) =>
      startCommandSession(descriptor, { ...request, env: withoutInherited(request.env) }),
    readConversation: () => Promise.resolve([]),
  };
}

/**
 * A driver is found by its folder, so the catalogue stays the only list of agents. esbuild bundles
 * every file that fits the pattern.
 */
export async function driverOf({ id }: NativeDescriptor): Promise<Driver<unknown>> {
  const { driver } = (await import(`./${id}/driver.ts`)) as { driver: Driver<unknown> };
  return driver;
}

/** Plait may itself have been started from an editor, or from a session of any agent. */
function withoutInherited(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !INHERITED.some((pattern) => pattern.test(name))),
  );
}

import type { Environment } from '../common/environment';
import type { AgentName } from '../workflow/model';
import type { Adapter } from './adapter';
import type { Agent } from './agent';
import { claude } from './claude/claude';
import { codex } from './codex/codex';
import { inspect } from './inspect';
import { startSession } from './session/start';

/** The runner's own, and those with which an agent would attach itself to an editor window. */
const EDITOR_VARIABLES = /^(ELECTRON_RUN_AS_NODE|TERM_PROGRAM(_VERSION)?)$/;
const inherited = [EDITOR_VARIABLES];

export const agents: Record<AgentName, Agent> = {
  claude: register(claude),
  codex: register(codex),
};

export function agentNotFound(agent: AgentName, setting: string | undefined): string {
  return `${agents[agent].label} (\`${setting ?? agent}\`) was not found.`;
}

function register<Signal>(adapter: Adapter<Signal>): Agent {
  const { name, label, testedVersion, installRemedy, loginRemedy } = adapter;
  inherited.push(adapter.sessionVariables);
  return {
    name,
    label,
    testedVersion,
    installRemedy,
    loginRemedy,
    inspect: (executable, env) => inspect(adapter, executable, withoutInherited(env)),
    start: (request) => startSession(adapter, { ...request, env: withoutInherited(request.env) }),
  };
}

/** Plait may itself have been started from an editor, or from a session of any agent. */
function withoutInherited(env: Environment): Environment {
  return Object.fromEntries(
    Object.entries(env).filter(([name]) => !inherited.some((pattern) => pattern.test(name))),
  );
}

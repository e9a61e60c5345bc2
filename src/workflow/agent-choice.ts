import type { AgentChoice, AgentFields, AgentName } from './model';

/** The default `mode`, `model` and `effort` reach only tasks of the default agent. */
export function chooseAgent(
  own: AgentFields,
  defaults: AgentFields,
  preferred: AgentName,
): AgentChoice {
  const defaultAgent = defaults.agent ?? preferred;
  const agent = own.agent ?? defaultAgent;
  const inherited = agent === defaultAgent ? defaults : null;
  return {
    agent,
    mode: own.mode ?? inherited?.mode ?? null,
    model: own.model ?? inherited?.model ?? null,
    effort: own.effort ?? inherited?.effort ?? null,
  };
}

import {
  descriptorOf,
  type AgentChoice,
  type AgentFields,
  type AgentName,
  type Workflow,
  type WrittenReviewer,
} from './model';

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

/** The agents that are checks, or that choose among candidates. */
export function reviewersIn({ tasks, finalCheck }: Workflow): WrittenReviewer[] {
  const all = [...finalCheck, ...tasks.flatMap(({ check, choose }) => [...check, choose])];
  return all.filter((each) => typeof each === 'object');
}

interface ModeChoice {
  value: string;
  /** What the agent may do without asking, as a sentence. */
  allows: string;
  fullAccess: boolean;
}

/** The modes worth offering, from the most careful to the least. Others are valid too. */
export function modeChoices(agent: AgentName): ModeChoice[] {
  return Object.entries(descriptorOf(agent).modes.choices).map(([value, allows]) => ({
    value,
    allows,
    fullAccess: isFullAccess(agent, value),
  }));
}

export function isFullAccess(agent: AgentName, mode: string | null): boolean {
  return mode !== null && descriptorOf(agent).modes.isFullAccess(mode);
}

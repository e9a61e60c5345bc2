import {
  descriptorOf,
  type AgentChoice,
  type AgentDeclarations,
  type AgentFields,
  type AgentName,
  type AgentRef,
  type Workflow,
  type WrittenReviewer,
} from './model';
import { spelledAs } from './spelling';

/** What decides the agent of a task, besides its own fields and its defaults. */
export interface KnownAgents {
  preferred: AgentName;
  declared: AgentDeclarations;
}

/** The default `mode`, `model` and `effort` reach only tasks of the default agent. */
export function chooseAgent(
  own: AgentFields,
  defaults: AgentFields,
  { preferred, declared }: KnownAgents,
): AgentChoice {
  const usual = agentNamed(defaults.agent ?? preferred, declared);
  const chosen = own.agent === null ? usual : agentNamed(own.agent, declared);
  const inherited = chosen.agent === usual.agent ? defaults : null;
  return {
    ...chosen,
    mode: own.mode ?? inherited?.mode ?? null,
    model: own.model ?? inherited?.model ?? null,
    effort: own.effort ?? inherited?.effort ?? null,
  };
}

export function agentNamed(typed: AgentName, declared: AgentDeclarations): AgentRef {
  const name = spelledAs(typed, Object.keys(declared));
  return name === undefined ? { agent: typed } : { agent: name, declared: declared[name] };
}

/** For a file that may have errors: the agents that it declares, without their commands. */
export function namesAsDeclarations(names: Iterable<string>): AgentDeclarations {
  return Object.fromEntries(Array.from(names, (name) => [name, { command: [], doneWhen: 'exit' }]));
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
export function modeChoices(agent: AgentRef): ModeChoice[] {
  return Object.entries(descriptorOf(agent).modes.choices).map(([value, allows]) => ({
    value,
    allows,
    fullAccess: isFullAccess(agent, value),
  }));
}

export function isFullAccess(agent: AgentRef, mode: string | null): boolean {
  return mode !== null && descriptorOf(agent).modes.isFullAccess(mode);
}

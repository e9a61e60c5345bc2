import { descriptorOf, type AgentName } from './model';

export interface ModeChoice {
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

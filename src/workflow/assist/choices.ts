import { TASK_FIELDS, WORKFLOW_FIELDS } from '../fields';
import { AGENT_NAMES, byAgent, descriptorOf, type AgentName } from '../model';
import { modeChoices } from '../modes';
import { spelledAs } from '../spelling';
import type { Mapping } from '../syntax/tree';
import { valueIn, type Place } from './place';

export interface Choice {
  value: string | boolean;
  meaning?: string;
}

const MEANINGS: Partial<Record<string, string>> = {
  ...byAgent(({ label }) => `${label}.`),
  'isolated-branches': 'Each task works in a worktree of its own, and the results are merged.',
  'shared-workspace': 'Every task works in your checkout as it is, with no branches or commits.',
};

/** The values worth offering for a field, other than ids. */
export function choicesAt(root: Mapping, { field, group }: Place): Choice[] {
  if (field?.control === 'boolean') return [{ value: true }, { value: false }];
  if (field?.control === 'mode') return modesFor(agentOf(root, group));
  const agent = field?.key === 'effort' ? agentOf(root, group) : undefined;
  if (agent) return descriptorOf(agent).efforts.map((value) => ({ value }));
  const words = field?.suggestions ?? field?.choices ?? [];
  return words.map((value) => ({ value, meaning: MEANINGS[value] }));
}

function agentOf(root: Mapping, group: Mapping): AgentName | undefined {
  const defaults = valueIn(root, WORKFLOW_FIELDS, 'defaults');
  const named = valueIn(group, TASK_FIELDS, 'agent') ?? valueIn(defaults, TASK_FIELDS, 'agent');
  return named?.kind === 'scalar' ? spelledAs(named.text, AGENT_NAMES) : undefined;
}

/** Where the file names no agent, it may be any. */
function modesFor(agent: AgentName | undefined): Choice[] {
  const meanings = new Map<string, string[]>();
  for (const name of agent ? [agent] : AGENT_NAMES) {
    for (const { value, allows } of modeChoices(name)) {
      const meaning = agent ? allows : `With ${name}: ${allows}`;
      meanings.set(value, [...(meanings.get(value) ?? []), meaning]);
    }
  }
  return Array.from(meanings, ([value, parts]) => ({ value, meaning: parts.join(' ') }));
}

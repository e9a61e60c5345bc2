import { TASK_FIELDS, WORKFLOW_FIELDS } from '../fields';
import { AGENT_NAMES } from '../model';
import { modeChoices } from '../modes';
import { spelledAs } from '../spelling';
import type { Mapping } from '../syntax/tree';
import { valueIn, type Place } from './place';

export interface Choice {
  value: string | boolean;
  meaning?: string;
}

const MEANINGS: Partial<Record<string, string>> = {
  claude: 'Claude Code.',
  codex: 'Codex.',
  'isolated-branches': 'Each task works in a worktree of its own, and the results are merged.',
  'shared-workspace': 'Every task works in your checkout as it is, with no branches or commits.',
};

/** The values worth offering for a field, other than ids. */
export function choicesAt(root: Mapping, { field, group }: Place): Choice[] {
  if (field?.control === 'boolean') return [{ value: true }, { value: false }];
  if (field?.control === 'mode') return modesFor(root, group);
  const words = field?.suggestions ?? field?.choices ?? [];
  return words.map((value) => ({ value, meaning: MEANINGS[value] }));
}

/** Where the file names no agent, it may be either. */
function modesFor(root: Mapping, group: Mapping): Choice[] {
  const defaults = valueIn(root, WORKFLOW_FIELDS, 'defaults');
  const named = valueIn(group, TASK_FIELDS, 'agent') ?? valueIn(defaults, TASK_FIELDS, 'agent');
  const agent = named?.kind === 'scalar' ? spelledAs(named.text, AGENT_NAMES) : undefined;
  const meanings = new Map<string, string[]>();
  for (const name of agent ? [agent] : AGENT_NAMES) {
    for (const { value, allows } of modeChoices(name)) {
      const meaning = agent ? allows : `With ${name}: ${allows}`;
      meanings.set(value, [...(meanings.get(value) ?? []), meaning]);
    }
  }
  return Array.from(meanings, ([value, parts]) => ({ value, meaning: parts.join(' ') }));
}

import { CATALOGUE } from '../../agents/catalogue';
import { agentNamed, modeChoices, namesAsDeclarations } from '../agent-choice';
import { TASK_FIELDS, WORKFLOW_FIELDS, type WorkflowField, type FieldSet } from '../fields';
import {
  BUILT_IN_NAMES,
  descriptorOf,
  NATIVE_NAMES,
  type AgentDeclarations,
  type AgentRef,
} from '../model';
import { entriesOf } from '../reading';
import { spelledAs } from '../spelling';
import { resolve, type Mapping, type Scalar, type TextSpan, type SyntaxNode } from '../syntax/tree';

/** A key or a value, and what the schema makes of it. */
export interface SchemaPlace {
  role: 'key' | 'value';
  node: Scalar;
  /** Undefined for an unknown key. */
  field: WorkflowField | undefined;
  /** The mapping that holds the field, and the fields that it may have. */
  group: Mapping;
  known: FieldSet;
}

/** The cursor may stand at either end. */
export function touches({ start, end }: TextSpan, offset: number): boolean {
  return start <= offset && offset <= end;
}

export function placeAt(
  group: Mapping,
  offset: number,
  known = WORKFLOW_FIELDS,
): SchemaPlace | null {
  for (const { key, value } of group.entries) {
    const field = known.find(key.text);
    if (touches(key, offset)) return { role: 'key', node: key, field, group, known };
    if (!field || !touches(value, offset)) continue;
    const isNamed = field.control === 'named-groups' && value.kind === 'mapping';
    const parts = isNamed
      ? value.entries.map((it) => it.value)
      : value.kind === 'list'
        ? value.items
        : [value];
    const node = parts.find((part) => touches(part, offset));
    if (node?.kind === 'scalar' && !isNamed) return { role: 'value', node, field, group, known };
    const hasFields = node?.kind === 'mapping' && field.children.all.length > 0;
    return hasFields ? placeAt(node, offset, field.children) : null;
  }
  return null;
}

/** What a mapping gives for a key, however that is spelled. */
function valueIn(
  group: SyntaxNode | undefined,
  known: FieldSet,
  key: string,
): SyntaxNode | undefined {
  const mapping = group && resolve(group);
  if (mapping?.kind !== 'mapping') return undefined;
  const entry = entriesOf(mapping).find((each) => known.find(each.key.text)?.key === key);
  return entry && resolve(entry.value);
}

interface ValueChoice {
  value: string | boolean;
  meaning?: string;
}

const MEANINGS: Partial<Record<string, string>> = {
  exit: 'The task goes on to its checks when the program exits with 0.',
  finish: 'The task goes on to its checks when you finish it.',
  'isolated-branches': 'Each task works in a worktree of its own, and the results are merged.',
  'shared-workspace': 'Every task works in your checkout as it is, with no branches or commits.',
  local: 'On this machine, whatever the default is.',
  review: 'You pick among the candidates that pass.',
  first: 'The first candidate to pass wins, and the others stop.',
  'in-order': 'One candidate at a time: the next starts only if the last has failed.',
};

/** The values worth offering for a field, other than ids. */
export function choicesAt(root: Mapping, { field, group }: SchemaPlace): ValueChoice[] {
  if (field?.control === 'boolean') return [{ value: true }, { value: false }];
  if (field?.control === 'agent') return agentChoices(declaredIn(root));
  if (field?.control === 'mode') return modesFor(agentOf(root, group));
  const agent = field?.key === 'effort' ? agentOf(root, group) : undefined;
  if (agent) return descriptorOf(agent).efforts.map((value) => ({ value }));
  const words = field?.suggestions ?? field?.choices ?? [];
  return words.map((value) => ({ value, meaning: MEANINGS[value] }));
}

function declaredIn(root: Mapping): AgentDeclarations {
  const agents = valueIn(root, WORKFLOW_FIELDS, 'agents');
  return namesAsDeclarations(
    agents?.kind === 'mapping' ? entriesOf(agents).map(({ key }) => key.text) : [],
  );
}

function agentChoices(declared: AgentDeclarations): ValueChoice[] {
  return [
    ...Object.keys(declared).map((value) => ({ value, meaning: 'Declared under agents.' })),
    ...CATALOGUE.filter(({ id }) => !agentNamed(id, declared).declared).map(({ id, label }) => ({
      value: id,
      meaning: `${label}.`,
    })),
  ];
}

function agentOf(root: Mapping, group: Mapping): AgentRef | undefined {
  const defaults = valueIn(root, WORKFLOW_FIELDS, 'defaults');
  const named = valueIn(group, TASK_FIELDS, 'agent') ?? valueIn(defaults, TASK_FIELDS, 'agent');
  if (named?.kind !== 'scalar') return undefined;
  const builtIn = spelledAs(named.text, BUILT_IN_NAMES);
  const agent = agentNamed(builtIn ?? named.text, declaredIn(root));
  return (agent.declared ?? builtIn) ? agent : undefined;
}

/** Where the file names no agent, it may be any. */
function modesFor(agent: AgentRef | undefined): ValueChoice[] {
  const meanings = new Map<string, string[]>();
  for (const each of agent ? [agent] : NATIVE_NAMES.map((name) => ({ agent: name }))) {
    for (const { value, allows } of modeChoices(each)) {
      const meaning = agent ? allows : `With ${each.agent}: ${allows}`;
      meanings.set(value, [...(meanings.get(value) ?? []), meaning]);
    }
  }
  return Array.from(meanings, ([value, parts]) => ({ value, meaning: parts.join(' ') }));
}

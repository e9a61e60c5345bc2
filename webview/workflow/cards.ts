import { isRecord } from '../../src/common/is-record';
import { count } from '../../src/common/words';
import type { TaskProgress } from '../../src/protocol/graph-messages';
import {
  chooseAgent,
  isFullAccess,
  namesAsDeclarations,
  type KnownAgents,
} from '../../src/workflow/agent-choice';
import { lastTasksOf } from '../../src/workflow/graph';
import {
  labelOf,
  NATIVE_NAMES,
  INTEGRATION,
  type AgentFields,
  type AgentName,
  type Diagnostic,
} from '../../src/workflow/model';
import {
  withInherited,
  type PartialTask,
  type PartialWorkflow,
} from '../../src/workflow/partial-workflow';
import { ELSEWHERE, whereText, type RunsOn } from '../../src/workflow/runs-on';
import type { CanvasNode, Tone } from '../canvas/model';

/** What the file says about one node. */
export interface Card {
  id: string;
  title: string;
  dependencies: string[];
  kind: 'agent' | 'command' | 'merge';
  /** Null if there are several, or it is whichever is found when the task starts. */
  agent: AgentName | null;
  review: boolean;
  checks: string[];
  /** How many; 0 for a task that is done once. */
  candidates: number;
  /** With a `forEach`: how many it lists, or `unknown` if a run reads them. */
  items: number | 'unknown' | null;
  fullAccess: boolean;
  /** Null if its programs run on this machine. */
  elsewhere: Elsewhere | null;
  problems: Diagnostic[];
}

type Elsewhere = Pick<RunsOn, 'kind' | 'image'>;

export const STATE_STYLES: Record<TaskProgress['state'], { icon: string; tone: Tone }> = {
  waiting: { icon: 'circle-large-outline', tone: 'idle' },
  running: { icon: 'loading', tone: 'busy' },
  'needs-input': { icon: 'bell-dot', tone: 'attention' },
  review: { icon: 'eye', tone: 'attention' },
  accepted: { icon: 'pass', tone: 'success' },
  failed: { icon: 'error', tone: 'failure' },
  stopped: { icon: 'stop-circle', tone: 'muted' },
  skipped: { icon: 'debug-step-over', tone: 'muted' },
};

/** The tasks in file order, and then the integration if there is anything to integrate. */
export function cardsOf(
  written: PartialWorkflow,
  diagnostics: Diagnostic[],
  preferred: AgentName | null,
): Card[] {
  const workflow = { ...written, fields: withInherited(written.fields, written.inherited) };
  const problems = new Map<string | undefined, Diagnostic[]>();
  for (const problem of diagnostics) {
    problems.set(problem.task, [...(problems.get(problem.task) ?? []), problem]);
  }
  const cards = workflow.tasks.map((task) =>
    taskCard(workflow, task, preferred, problems.get(task.id) ?? []),
  );
  const isJoined = cards.length > 0 && workflow.fields.integration !== false;
  return isJoined ? [...cards, integrationCard(workflow)] : cards;
}

export function nodeOf(
  card: Card,
  progress: TaskProgress | undefined,
  outdated: boolean,
): CanvasNode {
  const { id, title, dependencies } = card;
  const ariaText = [
    title !== id && id !== INTEGRATION && id,
    card.agent ?? card.kind,
    outdated ? 'outdated' : progress?.stateText,
    card.review && 'stops for review',
    card.checks.length > 0 && 'checked',
    card.candidates > 0 && count(card.candidates, 'candidate'),
    itemsText(card, progress),
    progress?.forecast.length && 'conflict ahead',
    card.fullAccess && 'full access',
    card.elsewhere && whereText(card.elsewhere),
    card.problems.length > 0 && 'has problems',
  ];
  return {
    id,
    title,
    dependencies,
    tone: outdated ? 'muted' : STATE_STYLES[progress?.state ?? 'waiting'].tone,
    ariaText: ariaText.filter(Boolean).join(', '),
    implied: id === INTEGRATION,
  };
}

/** Such as "3 items" before a run, and "38/40" accepted in one. */
export function itemsText({ items }: Card, progress: TaskProgress | undefined): string | null {
  const all = progress?.items ?? [];
  if (all.length > 0)
    return `${all.filter(({ state }) => state === 'accepted').length}/${all.length}`;
  return items === null ? null : items === 'unknown' ? 'for each' : count(items, 'item');
}

function taskCard(
  workflow: PartialWorkflow,
  task: PartialTask,
  preferred: AgentName | null,
  problems: Diagnostic[],
): Card {
  const { id, dependencies, fields } = task;
  const setting = (key: string): unknown =>
    fields[key] ?? valueAt(workflow.fields, ['defaults', key]);
  const [own, defaults] = [agentFieldsOf(fields), agentFieldsOf(workflow.fields.defaults)];
  const known = knownAgentsOf(workflow.fields, preferred);
  const choice = chooseAgent(own, defaults, known);
  const listed = Array.isArray(fields.candidates) ? fields.candidates : [{}];
  const workers = listed.map((it) => chooseAgent(agentFieldsOf(it), choice, known));
  const reviewers = [setting('check'), fields.choose].flat().filter(isRecord);
  const others = reviewers.map((it) => chooseAgent(agentFieldsOf(it), defaults, known));
  const named = new Set(
    listed.map((it) => agentFieldsOf(it).agent ?? own.agent ?? defaults.agent ?? preferred),
  );
  const isCommand = fields.run !== undefined;
  return {
    id,
    dependencies,
    title: textOf(fields.title).trim() || id,
    kind: isCommand ? 'command' : 'agent',
    agent: (!isCommand && named.size === 1 && [...named][0]) || null,
    review: setting('review') === true,
    checks: checkNamesOf(setting('check')),
    candidates: Array.isArray(fields.candidates) ? listed.length : Number(fields.candidates) || 0,
    items: Array.isArray(fields.forEach)
      ? fields.forEach.length
      : fields.forEach
        ? 'unknown'
        : null,
    fullAccess: [...(isCommand ? [] : workers), ...others].some((it) => isFullAccess(it, it.mode)),
    elsewhere: elsewhereOf(setting('runsOn')),
    problems,
  };
}

/** It depends on every task, but edges from the last ones say as much. */
function integrationCard({ tasks, fields }: PartialWorkflow): Card {
  return {
    id: INTEGRATION,
    title: 'Integration',
    dependencies: lastTasksOf(tasks),
    kind: 'merge',
    agent: null,
    review: fields.finalReview === true,
    checks: checkNamesOf(fields.finalCheck),
    candidates: 0,
    items: null,
    fullAccess: false,
    // With nothing to check, it starts no program.
    elsewhere: fields.finalCheck ? elsewhereOf(valueAt(fields, ['defaults', 'runsOn'])) : null,
    problems: [],
  };
}

/** The fields of a workflow or a task. They hold whatever was typed, valid or not. */
export type FieldValues = Record<string, unknown>;

export function valueAt(fields: FieldValues, path: readonly string[]): unknown {
  return path.reduce<unknown>((value, key) => (isRecord(value) ? value[key] : undefined), fields);
}

/** Empty for anything that is not a single value. */
export function textOf(value: unknown): string {
  return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : '';
}

export function listOf(value: unknown): string[] {
  return [value].flat().map(textOf).filter(Boolean);
}

export function checkNamesOf(checks: unknown): string[] {
  return [checks].flat().flatMap((check) => {
    if (!isRecord(check)) return listOf(check);
    const { agent } = agentFieldsOf(check);
    return agent ? labelOf(agent) : 'an agent';
  });
}

export function elsewhereOf(runsOn: unknown): Elsewhere | null {
  if (!isRecord(runsOn)) return null;
  const kind = ELSEWHERE.find((key) => key in runsOn);
  return kind ? { kind, image: textOf(valueAt(runsOn, [kind, 'image'])) } : null;
}

export function agentFieldsOf(fields: unknown): AgentFields {
  const read = (key: string): string | null => (isRecord(fields) && textOf(fields[key])) || null;
  return { agent: read('agent'), mode: read('mode'), model: read('model'), effort: read('effort') };
}

export function knownAgentsOf({ agents }: FieldValues, preferred: AgentName | null): KnownAgents {
  return {
    preferred: preferred ?? NATIVE_NAMES[0],
    declared: namesAsDeclarations(isRecord(agents) ? Object.keys(agents) : []),
  };
}

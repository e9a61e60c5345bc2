import type { TaskProgress } from '../../src/protocol/graph-messages';
import { chooseAgent } from '../../src/workflow/agent-choice';
import { lastTasksOf } from '../../src/workflow/graph';
import { INTEGRATION, type AgentName, type Diagnostic } from '../../src/workflow/model';
import { isFullAccess } from '../../src/workflow/modes';
import type { PartialWorkflow, PartialTask } from '../../src/workflow/partial-workflow';
import type { CanvasNode, Tone } from '../canvas/model';
import { agentFieldsOf, listOf, textOf, valueAt } from './values';

/** What the file says about one node. */
export interface Card {
  id: string;
  title: string;
  dependencies: string[];
  /** `agent` is whichever is found when the task starts. */
  worker: AgentName | 'agent' | 'command' | 'merge';
  review: boolean;
  checks: string[];
  fullAccess: boolean;
  problems: Diagnostic[];
}

export const STATE_LOOKS: Record<TaskProgress['state'], { icon: string; tone: Tone }> = {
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
  partial: PartialWorkflow,
  diagnostics: Diagnostic[],
  preferred: AgentName | null,
): Card[] {
  const problems = new Map<string | undefined, Diagnostic[]>();
  for (const problem of diagnostics) {
    problems.set(problem.task, [...(problems.get(problem.task) ?? []), problem]);
  }
  const cards = partial.tasks.map((task) =>
    taskCard(partial, task, preferred, problems.get(task.id) ?? []),
  );
  return cards.length > 0 ? [...cards, integrationCard(partial)] : [];
}

export function nodeOf(
  card: Card,
  progress: TaskProgress | undefined,
  outdated: boolean,
): CanvasNode {
  const { id, title, dependencies } = card;
  const spoken = [
    card.worker,
    outdated ? 'outdated' : progress?.words,
    card.review && 'stops for review',
    card.checks.length > 0 && 'checked',
    card.fullAccess && 'full access',
    card.problems.length > 0 && 'has problems',
  ];
  return {
    id,
    title,
    dependencies,
    tone: outdated ? 'muted' : STATE_LOOKS[progress?.state ?? 'waiting'].tone,
    spoken: spoken.filter(Boolean).join(', '),
    implied: id === INTEGRATION,
  };
}

function taskCard(
  partial: PartialWorkflow,
  task: PartialTask,
  preferred: AgentName | null,
  problems: Diagnostic[],
): Card {
  const { id, dependencies, fields } = task;
  const setting = (key: string): unknown =>
    fields[key] ?? valueAt(partial.fields, ['defaults', key]);
  const [own, defaults] = [agentFieldsOf(fields), agentFieldsOf(partial.fields.defaults)];
  const { agent, mode } = chooseAgent(own, defaults, preferred ?? 'claude');
  const isCommand = fields.run !== undefined;
  return {
    id,
    dependencies,
    title: textOf(fields.title).trim() || id,
    worker: isCommand ? 'command' : (own.agent ?? defaults.agent ?? preferred ?? 'agent'),
    review: setting('review') === true,
    checks: listOf(setting('check')),
    fullAccess: !isCommand && isFullAccess(agent, mode),
    problems,
  };
}

/** It depends on every task, but edges from the last ones say as much. */
function integrationCard({ tasks, fields }: PartialWorkflow): Card {
  return {
    id: INTEGRATION,
    title: 'Integration',
    dependencies: lastTasksOf(tasks),
    worker: 'merge',
    review: fields.finalReview === true,
    checks: listOf(fields.finalCheck),
    fullAccess: false,
    problems: [],
  };
}

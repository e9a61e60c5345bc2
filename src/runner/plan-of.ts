import { createHash } from 'node:crypto';
import type { Origin } from '../engine/events';
import type { Plan, TaskPlan } from '../engine/plan';
import { chooseAgent } from '../workflow/agent-choice';
import { lastTasksOf } from '../workflow/graph';
import {
  INTEGRATION,
  type AgentChoice,
  type AgentFields,
  type AgentName,
  type WorkflowTask,
  type Workflow,
} from '../workflow/model';
import { branchOf } from './names';

export interface PlanSource {
  workflow: Workflow;
  /** Each task's prompt or command. */
  texts: ReadonlyMap<string, string>;
  /** The workflow file, relative to the checkout. */
  file: string;
  preferredAgent: AgentName;
}

const UNSPECIFIED: AgentFields = { agent: null, mode: null, model: null, effort: null };

/** Turns a workflow into what the engine runs. */
export function planOf(source: PlanSource, origin: Origin): Plan {
  const { workflow, file } = source;
  const tasks = workflow.tasks.map((task) => planTask(task, source, origin));
  return {
    settings: { file, maxConcurrency: workflow.maxConcurrency, ...workflow.workspace },
    tasks: [...tasks, planIntegration(source, origin)],
  };
}

export function fingerprintOf(kind: TaskPlan['work']['kind'], text: string): string {
  return createHash('sha256').update(`${kind}\0${text}`).digest('hex');
}

function planTask(task: WorkflowTask, source: PlanSource, origin: Origin): TaskPlan {
  const { id, title, dependencies, outputs, check, fixAttempts, review, timeoutMs } = task;
  const text = source.texts.get(id) ?? '';
  const shared = origin.executionMode === 'shared-workspace';
  const choice =
    task.instruction.kind === 'run'
      ? null
      : chooseAgent(task, source.workflow.defaults, source.preferredAgent);
  const work: TaskPlan['work'] = choice
    ? { kind: 'agent', prompt: text, choice }
    : { kind: 'command', command: text };
  return {
    id,
    title,
    dependencies,
    outputs,
    check,
    fixAttempts,
    review,
    timeoutMs,
    work,
    fingerprint: fingerprintOf(work.kind, text),
    resolver: resolverFor(choice, source),
    allowEmpty: task.allowEmpty || shared,
    branch: shared ? null : (task.branchName ?? branchOf(origin, id)),
    hasEnv: Object.keys(task.env).length > 0,
  };
}

function planIntegration(source: PlanSource, origin: Origin): TaskPlan {
  const { tasks, finalCheck, finalReview } = source.workflow;
  return {
    id: INTEGRATION,
    title: 'Integration',
    dependencies: lastTasksOf(tasks),
    work: { kind: 'merge' },
    fingerprint: '',
    resolver: resolverFor(null, source),
    outputs: [],
    check: finalCheck,
    fixAttempts: 0,
    review: finalReview,
    allowEmpty: true,
    timeoutMs: null,
    branch: origin.executionMode === 'shared-workspace' ? null : branchOf(origin, INTEGRATION),
    hasEnv: false,
  };
}

function resolverFor(
  joining: AgentChoice | null,
  { workflow, preferredAgent }: PlanSource,
): AgentChoice | null {
  if (workflow.mergeConflictAgent === false) return null;
  const fallback = joining ?? workflow.defaults;
  return chooseAgent(workflow.mergeConflictAgent ?? UNSPECIFIED, fallback, preferredAgent);
}

import { createHash } from 'node:crypto';
import { chooseAgent } from '../workflow/agent-choice';
import { lastTasksOf } from '../workflow/graph';
import {
  INTEGRATION,
  type AgentChoice,
  type AgentFields,
  type AgentName,
  type Workflow,
  type WorkflowTask,
  type WrittenCheck,
  type WrittenReviewer,
} from '../workflow/model';
import { branchOf } from './names';
import type { Candidate, Gate, Plan, Reviewer, RunHeader, TaskSpec, Work } from './spec';

export interface PlanSource {
  workflow: Workflow;
  /** Each task's prompt or command. */
  texts: ReadonlyMap<string, string>;
  /** By path, as typed. */
  promptFiles: ReadonlyMap<string, string>;
  /** The workflow file, relative to the checkout. */
  file: string;
  checkout: string | null;
  preferredAgent: AgentName;
}

/** What of it decides one task. */
type TaskContext = Pick<PlanSource, 'texts' | 'promptFiles' | 'preferredAgent'> & {
  workflow: Pick<Workflow, 'defaults' | 'mergeConflictAgent'>;
};

const UNSPECIFIED: AgentFields = { agent: null, mode: null, model: null, effort: null };

/** Turns a workflow into what the engine runs. */
export function planOf(source: PlanSource, header: RunHeader): Plan {
  const { workflow, file, checkout } = source;
  const { maxConcurrency, workspace, integration } = workflow;
  const tasks = workflow.tasks.map((task) => planTask(task, source, header));
  return {
    settings: { file, maxConcurrency, workspace, integration, checkout, board: null },
    tasks: [...tasks, planIntegration(source, header)],
  };
}

/** Journals hold this hash. If it changes, every stored task runs, and is paid for, again. */
export function workKeyOf(kind: 'agent' | 'command', text: string): string {
  return createHash('sha256').update(`${kind}\0${text}`).digest('hex');
}

export function isShared({ executionMode }: Pick<RunHeader, 'executionMode'>): boolean {
  return executionMode === 'shared-workspace';
}

export function planTask(task: WorkflowTask, source: TaskContext, header: RunHeader): TaskSpec {
  const { id, title, dependencies, fixAttempts, timeoutMs } = task;
  const text = source.texts.get(id) ?? '';
  const agent =
    task.instruction.kind === 'run'
      ? null
      : chooseAgent(task, source.workflow.defaults, source.preferredAgent);
  const work: Work = agent
    ? { kind: 'agent', prompt: text, agent }
    : { kind: 'command', command: text };
  return {
    id,
    title,
    dependencies,
    inherits: [],
    work,
    workKey: workKeyOf(work.kind, text),
    gates: gatesOf({
      ...task,
      check: checksOf(task.check, source),
      allowEmpty: task.allowEmpty || isShared(header),
    }),
    fixAttempts,
    timeoutMs,
    resolver: resolverFor(agent, source),
    ...placeOf(header, task.branchName ?? branchOf(header, id)),
    hasEnv: Object.keys(task.env).length > 0,
    statusNote: task.statusNote,
    onUpstreamChange: task.onUpstreamChange,
    fixer: null,
    candidates: candidatesOf(task, agent, header),
    choose: typeof task.choose === 'string' ? task.choose : reviewerOf(task.choose, source),
  };
}

/** A candidate is known by what it says itself, but for its mode, and by how many before it say the same. */
function candidatesOf(
  { id: task, candidates }: WorkflowTask,
  ofTask: AgentChoice | null,
  header: RunHeader,
): Candidate[] {
  const names = candidates.map(({ agent, model, effort }) =>
    JSON.stringify([agent, model, effort]),
  );
  return candidates.map((own, index) => {
    const alike = names.slice(0, index).filter((name) => name === names[index]).length;
    const hash = createHash('sha256').update(`${names[index]} ${alike}`).digest('hex');
    const id = `@${task}/${hash.slice(0, 8)}`;
    const agent = ofTask && chooseAgent(own, ofTask, ofTask.agent);
    return { id, agent, branch: branchOf(header, id) };
  });
}

function reviewerOf(written: WrittenReviewer, source: TaskContext): Reviewer {
  const { instruction } = written;
  return {
    agent: chooseAgent(written, source.workflow.defaults, source.preferredAgent),
    prompt:
      instruction.kind === 'prompt'
        ? instruction.text
        : (source.promptFiles.get(instruction.path) ?? ''),
  };
}

function planIntegration(source: PlanSource, header: RunHeader): TaskSpec {
  const { tasks, finalCheck, finalReview, finalEnv, finalTimeoutMs } = source.workflow;
  const { finalFix, finalFixAttempts, defaults } = source.workflow;
  return {
    id: INTEGRATION,
    title: 'Integration',
    dependencies: lastTasksOf(tasks),
    inherits: [],
    work: { kind: 'none' },
    workKey: '',
    gates: gatesOf({
      outputs: [],
      check: checksOf(finalCheck, source),
      allowEmpty: true,
      review: finalReview,
    }),
    fixAttempts: finalFix ? finalFixAttempts : 0,
    timeoutMs: finalTimeoutMs,
    resolver: resolverFor(null, source),
    ...placeOf(header, source.workflow.integration ? branchOf(header, INTEGRATION) : null),
    hasEnv: Object.keys(finalEnv).length > 0,
    statusNote: source.workflow.finalStatusNote,
    onUpstreamChange: 'redo',
    fixer: finalFix && chooseAgent(finalFix, defaults, source.preferredAgent),
    candidates: [],
    choose: 'review',
  };
}

function checksOf(checks: WrittenCheck[], source: TaskContext): (string | Reviewer)[] {
  return checks.map((check) => (typeof check === 'string' ? check : reviewerOf(check, source)));
}

export function gatesOf(
  fields: Pick<WorkflowTask, 'outputs' | 'allowEmpty' | 'review'> & {
    check: (string | Reviewer)[];
  },
): Gate[] {
  const gates = fields.check.map((check): Gate =>
    typeof check === 'string' ? { kind: 'command', command: check } : { kind: 'agent', ...check },
  );
  if (fields.outputs.length > 0) gates.unshift({ kind: 'outputs', paths: fields.outputs });
  if (!fields.allowEmpty) gates.push({ kind: 'changed' });
  if (fields.review) gates.push({ kind: 'person' });
  return gates;
}

function placeOf(header: RunHeader, branch: string | null): Pick<TaskSpec, 'executor' | 'branch'> {
  return isShared(header)
    ? { executor: { kind: 'checkout' }, branch: null }
    : { executor: { kind: 'worktree' }, branch };
}

function resolverFor(
  joining: AgentChoice | null,
  { workflow, preferredAgent }: TaskContext,
): AgentChoice | null {
  if (workflow.mergeConflictAgent === false) return null;
  const fallback = joining ?? workflow.defaults;
  return chooseAgent(workflow.mergeConflictAgent ?? UNSPECIFIED, fallback, preferredAgent);
}

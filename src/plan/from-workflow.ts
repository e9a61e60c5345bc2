import type { Environment } from '../common/environment';
import { sha256 } from '../common/sha256';
import { chooseAgent, type KnownAgents } from '../workflow/agent-choice';
import { expressionsIn, fill, variableOf, variablesNamedIn } from '../workflow/expressions';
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
import {
  programChecksOf,
  instructionOf,
  type Candidate,
  type Gate,
  type Plan,
  type Reviewer,
  type RunHeader,
  type RunSettings,
  type TaskSpec,
  type TaskTemplate,
  type Work,
} from './spec';
import { instantiate, listingTaskOf } from './templates';

interface PlanSource {
  workflow: Workflow;
  /** Each task's prompt or command. */
  texts: ReadonlyMap<string, string>;
  /** By path, as typed. */
  promptFiles: ReadonlyMap<string, string>;
  /** The workflow file, relative to the checkout. */
  file: string;
  checkout: string | null;
  preferredAgent: AgentName;
  inputs?: RunSettings['inputs'];
}

/** What of it decides one task. */
type TaskContext = Pick<PlanSource, 'texts' | 'promptFiles' | 'preferredAgent' | 'inputs'> & {
  workflow: Pick<Workflow, 'agents' | 'defaults' | 'mergeConflictAgent'> &
    Partial<Pick<Workflow, 'workspace'>>;
};

const UNSPECIFIED: AgentFields = { agent: null, mode: null, model: null, effort: null };

/** Turns a workflow into what the engine runs. `withItems` adds the tasks that a `forEach` makes. */
export function planOf(source: PlanSource, header: RunHeader): Plan {
  const { workflow, file, checkout, inputs } = source;
  const { maxConcurrency, integration, budget, notify, runsOn, agents } = workflow;
  const values = { inputs: inputs?.values };
  const { setup } = workflow.workspace;
  const workspace = { ...workflow.workspace, setup: setup && fill(setup, values) };
  const tasks = workflow.tasks.map((task) => planTask(task, source, header));
  const optional = {
    ...(inputs && { inputs }),
    ...(budget && { budget }),
    ...(notify && { notify: fill(notify, values) }),
    ...(runsOn && { runsOn }),
    ...(Object.keys(agents).length > 0 && { agents }),
  };
  return {
    settings: { file, maxConcurrency, workspace, integration, checkout, board: null, ...optional },
    tasks: [...tasks, planIntegration(source, header)],
  };
}

export function isShared({ executionMode }: Pick<RunHeader, 'executionMode'>): boolean {
  return executionMode === 'shared-workspace';
}

export function planTask(task: WorkflowTask, source: TaskContext, header: RunHeader): TaskSpec {
  const template = templateOf(specOf(task, source, header), task.env, source);
  const values = { inputs: source.inputs?.values };
  return task.forEach
    ? listingTaskOf(template, task.forEach, values)
    : instantiate(template, values, header);
}

/** Work is repeated, and checks are, when an input changes that they name or that their `env` has. */
function templateOf(
  spec: TaskSpec,
  env: Environment,
  { inputs, workflow }: TaskContext,
): TaskTemplate {
  const values = { inputs: inputs?.values };
  const inEnv = Object.values(env)
    .flatMap(expressionsIn)
    .flatMap(({ meaning }) => (meaning.kind === 'input' ? variableOf(meaning.name) : []));
  const keyOf = (texts: string[]): string => {
    const used = Object.entries(
      variablesNamedIn([...texts, ...inEnv, workflow.workspace?.setup ?? ''], values),
    ).sort(([a], [b]) => (a < b ? -1 : 1));
    return used.length > 0 ? sha256(JSON.stringify(used)) : '';
  };
  const checks = programChecksOf(spec).map((it) => (it.kind === 'agent' ? it.prompt : it.command));
  const checkInputsKey = checks.length > 0 && keyOf(checks);
  return {
    spec: { ...spec, ...(checkInputsKey && { checkInputsKey }) },
    inputsKey: keyOf([instructionOf(spec.work)]),
  };
}

function specOf(task: WorkflowTask, source: TaskContext, header: RunHeader): TaskSpec {
  const { id, title, dependencies, fixAttempts, timeoutMs, cwd, budget, runsOn } = task;
  const text = source.texts.get(id) ?? '';
  const agent =
    task.instruction.kind === 'run'
      ? null
      : chooseAgent(task, source.workflow.defaults, knownIn(source));
  const work: Work = agent
    ? { kind: 'agent', prompt: text, agent }
    : { kind: 'command', command: text };
  return {
    id,
    title,
    dependencies,
    inherits: [],
    work,
    workKey: '',
    gates: gatesOf({
      ...task,
      check: checksOf(task.check, source),
      allowEmpty: task.allowEmpty || isShared(header),
    }),
    fixAttempts,
    timeoutMs,
    resolver: resolverFor(agent, source),
    ...placeOf(header, task.branchName),
    hasEnv: Object.keys(task.env).length > 0,
    statusNote: task.statusNote,
    onUpstreamChange: task.onUpstreamChange,
    fixer: null,
    candidates: candidatesOf(task, agent, knownIn(source)),
    choose: typeof task.choose === 'string' ? task.choose : reviewerOf(task.choose, source),
    ...(cwd && { cwd }),
    ...(budget && { budget }),
    ...(runsOn && { runsOn }),
  };
}

/** A candidate is known by what it says itself, but for its mode, and by how many before it say the same. */
function candidatesOf(
  { candidates }: WorkflowTask,
  ofTask: AgentChoice | null,
  known: KnownAgents,
): Candidate[] {
  const names = candidates.map(({ agent, model, effort }) =>
    JSON.stringify([agent, model, effort]),
  );
  return candidates.map((own, index) => {
    const alike = names.slice(0, index).filter((name) => name === names[index]).length;
    const hash = sha256(`${names[index]} ${alike}`);
    const agent = ofTask && chooseAgent(own, ofTask, known);
    return { id: hash.slice(0, 8), agent, branch: null };
  });
}

function reviewerOf(written: WrittenReviewer, source: TaskContext): Reviewer {
  const { instruction } = written;
  return {
    agent: chooseAgent(written, source.workflow.defaults, knownIn(source)),
    prompt:
      instruction.kind === 'prompt'
        ? instruction.text
        : (source.promptFiles.get(instruction.path) ?? ''),
  };
}

function planIntegration(source: PlanSource, header: RunHeader): TaskSpec {
  const { tasks, finalCheck, finalReview, finalEnv, finalTimeoutMs } = source.workflow;
  const { finalFix, finalFixAttempts, finalCwd: cwd, defaults, runsOn } = source.workflow;
  const spec: TaskSpec = {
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
    ...placeOf(header, null),
    hasEnv: Object.keys(finalEnv).length > 0,
    statusNote: source.workflow.finalStatusNote,
    onUpstreamChange: 'redo',
    fixer: finalFix && chooseAgent(finalFix, defaults, knownIn(source)),
    candidates: [],
    choose: 'review',
    ...(cwd && { cwd }),
    ...(runsOn && { runsOn }),
  };
  const filled = instantiate(
    templateOf(spec, finalEnv, source),
    { inputs: source.inputs?.values },
    header,
  );
  return source.workflow.integration ? filled : { ...filled, branch: null };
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

function resolverFor(joining: AgentChoice | null, source: TaskContext): AgentChoice | null {
  const { workflow } = source;
  if (workflow.mergeConflictAgent === false) return null;
  const fallback = joining ?? workflow.defaults;
  return chooseAgent(workflow.mergeConflictAgent ?? UNSPECIFIED, fallback, knownIn(source));
}

function knownIn({ workflow, preferredAgent }: TaskContext): KnownAgents {
  return { preferred: preferredAgent, declared: workflow.agents };
}

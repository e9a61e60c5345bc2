/** From the data of a file without errors to a workflow with every default filled in. */

import type { Budget } from '../common/budget';
import { durationMs } from './duration';
import type {
  AgentDeclarations,
  AgentFields,
  Instruction,
  ItemSource,
  PromptSource,
  Workflow,
  WorkflowInput,
  WorkflowTask,
  WrittenCheck,
  WrittenReviewer,
} from './model';
import { cleanPattern, repositoryPath } from './paths';
import { runsOnOf } from './schema/runs-on-schema';
import type { ReviewerData, TaskData } from './schema/task-schema';
import type { WorkflowData } from './schema/workflow-schema';
import type { WrittenTask } from './written-tasks';

const FIX_ATTEMPTS = 2;

type Listed = Pick<WrittenTask, 'id' | 'dependencies'>;

type Defaults = NonNullable<WorkflowData['defaults']>;

/** The file has no errors, so `written` matches `data.tasks` one to one. */
export function buildWorkflow(data: WorkflowData, written: Listed[]): Workflow {
  const { defaults = {}, workspace = {}, mergeConflictAgent = null } = data;
  const executionMode = data.executionMode ?? 'isolated-branches';
  const maxConcurrency = data.maxConcurrency ?? (executionMode === 'shared-workspace' ? 1 : 4);
  return {
    description: data.description ?? '',
    executionMode,
    maxConcurrency: maxConcurrency > 0 ? maxConcurrency : null,
    baseRef: data.baseRef ?? 'HEAD',
    agents: declarationsOf(data.agents),
    defaults: agentFields(defaults),
    workspace: {
      setup: workspace.setup ?? null,
      setupInputs: (workspace.setupInputs ?? []).map(cleanPattern),
      copy: (workspace.copy ?? []).map(cleanPattern),
      keep: (workspace.keep ?? []).map(cleanPattern),
    },
    mergeConflictAgent: mergeConflictAgent && agentFields(mergeConflictAgent),
    integration: data.integration ?? true,
    finalCheck: checksOf(data.finalCheck),
    finalFix: data.finalFix ? agentFields(data.finalFix) : null,
    finalFixAttempts: Math.max(1, defaults.fixAttempts ?? FIX_ATTEMPTS),
    finalEnv: defaults.env ?? {},
    finalTimeoutMs: defaults.timeout === undefined ? null : durationMs(defaults.timeout),
    finalStatusNote: defaults.statusNote ?? true,
    finalReview: data.finalReview ?? false,
    finalCwd: defaults.cwd,
    runsOn: runsOnOf(defaults.runsOn),
    inputs: data.inputs && inputsOf(data.inputs),
    budget: budgetOf(data.budget),
    notify: data.notify,
    tasks: written.map((task, index) => buildTask(task, data.tasks?.[index] ?? {}, defaults)),
  };
}

function buildTask({ id, dependencies }: Listed, data: TaskData, defaults: Defaults): WorkflowTask {
  const instruction = instructionOf(data);
  const timeout = data.timeout ?? defaults.timeout;
  const { candidates = [], choose = 'review' } = data;
  return {
    id,
    title: data.title?.trim() ?? id,
    description: data.description ?? '',
    instruction,
    dependencies,
    ...agentFields(data),
    outputs: [...new Set(data.outputs?.flatMap((path) => repositoryPath(path) ?? []))],
    check: checksOf(data.check ?? defaults.check),
    fixAttempts: data.fixAttempts ?? defaults.fixAttempts ?? FIX_ATTEMPTS,
    review: data.review ?? defaults.review ?? false,
    allowEmpty: data.allowEmpty ?? defaults.allowEmpty ?? instruction.kind === 'run',
    statusNote: data.statusNote ?? defaults.statusNote ?? true,
    onUpstreamChange: data.onUpstreamChange ?? defaults.onUpstreamChange ?? 'update',
    timeoutMs: timeout === undefined ? null : durationMs(timeout),
    env: data.env ? { ...defaults.env, ...data.env } : (defaults.env ?? {}),
    branchName: data.branchName ?? null,
    candidates:
      typeof candidates === 'number'
        ? Array.from({ length: candidates }, () => agentFields({}))
        : candidates.map(agentFields),
    choose: typeof choose === 'string' ? choose : reviewerOf(choose),
    cwd: data.cwd ?? defaults.cwd,
    budget: budgetOf({ ...defaults.budget, ...data.budget }),
    forEach: data.forEach && itemSourceOf(data.forEach),
    runsOn: runsOnOf(data.runsOn ?? defaults.runsOn),
  };
}

function inputsOf(inputs: NonNullable<WorkflowData['inputs']>): WorkflowInput[] {
  return Object.entries(inputs).map(([name, input]) => ({
    name,
    description: input.description ?? '',
    default: input.default ?? (input.required === false ? '' : null),
    options: input.options ?? (input.type === 'boolean' ? ['true', 'false'] : []),
  }));
}

function declarationsOf(agents: WorkflowData['agents'] = {}): AgentDeclarations {
  return Object.fromEntries(
    Object.entries(agents).map(([name, { command = [], doneWhen = 'exit' }]) => [
      name,
      { command, doneWhen },
    ]),
  );
}

function budgetOf({ usd, tokens }: TaskData['budget'] = {}): Budget | undefined {
  return (usd ?? tokens) === undefined ? undefined : { usd: usd ?? null, tokens: tokens ?? null };
}

function itemSourceOf(data: NonNullable<TaskData['forEach']>): ItemSource {
  if (Array.isArray(data)) return { kind: 'list', items: data };
  return data.files === undefined
    ? { kind: 'lines', path: data.lines ?? '' }
    : { kind: 'files', glob: data.files };
}

function instructionOf(data: TaskData): Instruction {
  return data.run === undefined ? promptOf(data) : { kind: 'run', text: data.run };
}

function promptOf({ prompt = '', promptFile }: ReviewerData): PromptSource {
  return promptFile === undefined
    ? { kind: 'prompt', text: prompt }
    : { kind: 'promptFile', path: promptFile };
}

function checksOf(checks: TaskData['check'] = []): WrittenCheck[] {
  return checks.map((check) => (typeof check === 'string' ? check : reviewerOf(check)));
}

function reviewerOf(data: ReviewerData): WrittenReviewer {
  return { ...agentFields(data), instruction: promptOf(data) };
}

function agentFields({ agent, mode, model, effort }: Partial<AgentFields>): AgentFields {
  return {
    agent: agent ?? null,
    mode: mode ?? null,
    model: model ?? null,
    effort: effort ?? null,
  };
}

import { durationMs } from './duration';
import type { AgentFields, Instruction, Task, Workflow } from './model';
import { cleanPattern, repositoryPath } from './paths';
import type { TaskData } from './schema/task-schema';
import type { WorkflowData } from './schema/workflow-schema';
import type { WrittenTask } from './written-tasks';

type Listed = Pick<WrittenTask, 'id' | 'dependencies'>;
type Defaults = NonNullable<WorkflowData['defaults']>;

/** Fills in the defaults. The file has no errors, so `written` matches `data.tasks` one to one. */
export function buildWorkflow(data: WorkflowData, written: Listed[]): Workflow {
  const { defaults = {}, workspace = {}, mergeConflictAgent = null } = data;
  const executionMode = data.executionMode ?? 'isolated-branches';
  const maxConcurrency = data.maxConcurrency ?? (executionMode === 'shared-workspace' ? 1 : 4);
  return {
    description: data.description ?? '',
    executionMode,
    maxConcurrency: maxConcurrency > 0 ? maxConcurrency : null,
    baseRef: data.baseRef ?? 'HEAD',
    defaults: agentFields(defaults),
    workspace: {
      setup: workspace.setup ?? null,
      copy: (workspace.copy ?? []).map(cleanPattern),
      keep: (workspace.keep ?? []).map(cleanPattern),
    },
    mergeConflictAgent: mergeConflictAgent && agentFields(mergeConflictAgent),
    finalCheck: data.finalCheck ?? [],
    finalEnv: defaults.env ?? {},
    finalTimeoutMs: defaults.timeout === undefined ? null : durationMs(defaults.timeout),
    finalReview: data.finalReview ?? false,
    tasks: written.map((task, index) => buildTask(task, data.tasks?.[index] ?? {}, defaults)),
  };
}

function buildTask({ id, dependencies }: Listed, data: TaskData, defaults: Defaults): Task {
  const instruction = instructionOf(data);
  const timeout = data.timeout ?? defaults.timeout;
  return {
    id,
    title: data.title?.trim() ?? id,
    description: data.description ?? '',
    instruction,
    dependencies,
    ...agentFields(data),
    outputs: [...new Set(data.outputs?.flatMap((path) => repositoryPath(path) ?? []))],
    check: data.check ?? defaults.check ?? [],
    fixAttempts: data.fixAttempts ?? defaults.fixAttempts ?? 2,
    review: data.review ?? defaults.review ?? false,
    allowEmpty: data.allowEmpty ?? instruction.kind === 'run',
    timeoutMs: timeout === undefined ? null : durationMs(timeout),
    env: data.env ? { ...defaults.env, ...data.env } : (defaults.env ?? {}),
    branchName: data.branchName ?? null,
  };
}

function instructionOf({ prompt = '', promptFile, run }: TaskData): Instruction {
  if (promptFile !== undefined) return { kind: 'promptFile', path: promptFile };
  return run === undefined ? { kind: 'prompt', text: prompt } : { kind: 'run', text: run };
}

function agentFields({ agent, mode, model, effort }: Partial<AgentFields>): AgentFields {
  return {
    agent: agent ?? null,
    mode: mode ?? null,
    model: model ?? null,
    effort: effort ?? null,
  };
}

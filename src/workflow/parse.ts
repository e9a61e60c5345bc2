import type { Budget } from '../common/budget';
import { checkAgents } from './agent-checks';
import { checkGraph, checkTasks, checkValues } from './checks';
import { NO_SETTINGS, type ProjectSettings } from './codedag-settings';
import { checkCombinations, refuseInputs, warnOfBoardFields } from './combinations';
import { checkCommandSizes, hintAtIgnoredFailures } from './commands';
import { checkDeclarations } from './declaration-checks';
import { durationMs } from './duration';
import { checkExpressions } from './expression-checks';
import { HandOffs, inlinePrompts } from './hand-offs';
import { LIMIT_MESSAGES, MAX_TASKS } from './limits';
import { warnOfMisreadings } from './misreadings';
import {
  TEMPLATE_TASK,
  type AgentDeclarations,
  type AgentFields,
  type Diagnostic,
  type Instruction,
  type ItemSource,
  type PromptSource,
  type WorkflowInput,
  type WorkflowTask,
  type Workflow,
  type WrittenCheck,
  type WrittenReviewer,
} from './model';
import { partialWorkflowOf, withInherited, type PartialWorkflow } from './partial-workflow';
import { cleanPattern, repositoryPath } from './paths';
import { adoptAcceptance, readWorkflow, type Reading } from './reading';
import { Report } from './report';
import { checkRunsOn } from './runs-on-checks';
import { runsOnOf } from './schema/runs-on-schema';
import type { ReviewerData, TaskData } from './schema/task-schema';
import { workflowSchema, type WorkflowData } from './schema/workflow-schema';
import { withPastingAdvice } from './syntax/pasted-text';
import { readTree } from './syntax/read-tree';
import { LineIndex, MAX_FAULTS, type Mapping, type SyntaxFault } from './syntax/tree';
import { collectTasks, type WorkflowText, type WrittenTask } from './written-tasks';

export interface ParsedWorkflow {
  /** Null if and only if there is an error. */
  workflow: Workflow | null;
  /** In file order. Those that need other files come from `loadWorkflow`. */
  diagnostics: Diagnostic[];
  /** Null when the text cannot be read as a mapping with a list of tasks. */
  partial: PartialWorkflow | null;
  /** Null when the text cannot be read as a mapping. */
  written: WrittenWorkflow | null;
}

/** Where everything is. Offsets are into `text`, which has no byte order mark. */
export interface WrittenWorkflow extends WorkflowText {
  /** Null for a file that holds only comments and space. */
  root: Mapping | null;
  reading: Reading;
  tasks: WrittenTask[];
}

interface ParseOptions {
  forBoard?: boolean;
  /** They give the file its defaults, and an error in them is an error of the file. */
  settings?: ProjectSettings;
}

const NO_TASKS =
  'This workflow has no tasks. List at least one under "tasks", with an id and a prompt.';
const BOARD_HAS_TASKS =
  'The settings of the board have no "tasks". Remove them, and add tasks with `plait board create "What to do"`.';
const NOT_A_MAPPING =
  'A workflow is a mapping with a list under "tasks". Start the file with "tasks:".';
const FIX_ATTEMPTS = 2;
const EMPTY: Mapping = {
  kind: 'mapping',
  flow: false,
  entries: [],
  start: 0,
  end: 0,
};

/**
 * Reads YAML or JSON, and reports every problem at once. It never throws. The board's settings list
 * no tasks, and give a workflow whose one task is a template.
 */
export function parseWorkflow(
  typed: string,
  { forBoard = false, settings = NO_SETTINGS }: ParseOptions = {},
): ParsedWorkflow {
  const text = typed.replace(/^\uFEFF/, '').replace(/\r(?!\n)/g, '\n');
  const lines = new LineIndex(text);
  const tree = readTree(text);
  if ('faults' in tree) {
    return unreadable(withPastingAdvice(text, tree.faults.slice(0, MAX_FAULTS)), lines);
  }
  const { root } = tree;
  if (root && root.kind !== 'mapping') {
    return unreadable([{ ...root, code: 'syntax', message: NOT_A_MAPPING }], lines);
  }

  const report = new Report(lines, settings.diagnostics);
  const reading = readWorkflow(root ?? EMPTY, report);
  const list = reading.fields?.get('tasks');
  const tooMany = list?.items?.[MAX_TASKS];
  if (tooMany) {
    return unreadable([{ ...tooMany.node, code: 'limit', message: LIMIT_MESSAGES.tasks }], lines);
  }
  const listsTasks = list && list.items?.length !== 0;
  if (forBoard && listsTasks) report.error(list.key ?? EMPTY, 'board-tasks', BOARD_HAS_TASKS);
  if (!forBoard && !listsTasks) report.error(list?.key ?? EMPTY, 'no-tasks', NO_TASKS);

  adoptAcceptance(reading, report);
  const data = checkValues(workflowSchema, reading, text, report);
  const tasks = collectTasks(reading, { text, lines }, report);
  checkTasks(reading, tasks, report);
  checkDeclarations(reading, text, report);
  checkAgents(reading, tasks, settings, report);
  checkCombinations(reading, tasks, report);
  checkExpressions(reading, tasks, text, report);
  checkRunsOn(reading, tasks, text, report);
  (forBoard ? refuseInputs : warnOfBoardFields)(reading, report);
  warnOfMisreadings(reading, tasks, text, report);
  hintAtIgnoredFailures(reading, tasks, report);
  checkCommandSizes(reading, tasks, report);
  checkGraph(tasks, report);
  const handOffs = new HandOffs(tasks, report);
  handOffs.warnOfOverlaps();
  handOffs.warnOfMissingDependencies(inlinePrompts(tasks, text));

  const listed = forBoard ? [{ id: TEMPLATE_TASK, dependencies: [] }] : tasks;
  return {
    workflow:
      data && !report.hasErrors
        ? buildWorkflow(withInherited(data, settings.inherited), listed)
        : null,
    diagnostics: report.diagnostics(),
    partial: list && !list.items ? null : partialWorkflowOf(reading, tasks, lines),
    written: { text, lines, root, reading, tasks },
  };
}

function unreadable(faults: SyntaxFault[], lines: LineIndex): ParsedWorkflow {
  const report = new Report(lines);
  let lastLine = 0;
  for (const fault of faults.toSorted((a, b) => a.start - b.start)) {
    // One typo often causes several errors on its line.
    const { line } = lines.positionOf(fault.start);
    if (line > lastLine) report.error(fault, fault.code, fault.message);
    lastLine = line;
  }
  return {
    workflow: null,
    diagnostics: report.diagnostics(),
    partial: null,
    written: null,
  };
}

type Listed = Pick<WrittenTask, 'id' | 'dependencies'>;
type Defaults = NonNullable<WorkflowData['defaults']>;

/** Fills in the defaults. The file has no errors, so `written` matches `data.tasks` one to one. */
function buildWorkflow(data: WorkflowData, written: Listed[]): Workflow {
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

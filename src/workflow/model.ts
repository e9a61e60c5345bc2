import { CATALOGUE, NATIVE_AGENTS } from '../agents/catalogue';
import { declaredAgent, type AgentDeclaration } from '../agents/declared';
import type { AgentDescriptor } from '../agents/descriptor';
import type { Budget } from '../common/budget';
import { isAtLeast } from '../common/version';
import type { RunsOn } from './runs-on';

/** A value of the `agent` field: a built-in agent, or one that the workflow declares. */
export type AgentName = string;
export type NativeName = (typeof NATIVE_AGENTS)[number]['id'];

export const NATIVE_NAMES = NATIVE_AGENTS.map(({ id }) => id) as [NativeName, ...NativeName[]];
export const BUILT_IN_NAMES: AgentName[] = CATALOGUE.map(({ id }) => id);

export type AgentDeclarations = Record<AgentName, AgentDeclaration>;

/** A declaration takes the place of a preset of the same name. */
export interface AgentRef {
  agent: AgentName;
  declared?: AgentDeclaration;
}

export function descriptorOf({ agent, declared }: AgentRef): AgentDescriptor {
  const builtIn = declared ? undefined : CATALOGUE.find(({ id }) => id === agent);
  return builtIn ?? declaredAgent(agent, declared ?? { command: [agent], doneWhen: 'exit' });
}

export function labelOf(agent: AgentName): string {
  return descriptorOf({ agent }).label;
}

export function isTooOld({ versions }: AgentDescriptor, version: string | null): boolean {
  // A build from source calls itself 0.0.0.
  if (versions === null || version === null || version.startsWith('0.0.0')) return false;
  return !isAtLeast(version, versions.minimum);
}

export function isNative(agent: AgentName | undefined): agent is NativeName {
  return NATIVE_NAMES.some((name) => name === agent);
}

/** The variable that names the agent's program. */
export function pathVariableOf(agent: AgentName): string {
  return `PLAIT_${agent.toUpperCase()}_PATH`;
}

/** The id of the last task of every run, which merges the results of the others. */
export const INTEGRATION = '@integration';

/** The name that the runs of the task board go by. No workflow file may have it. */
export const BOARD_WORKFLOW = 'board';
/** In the board's settings, the task that stands for all those of the board. */
export const TEMPLATE_TASK = '@template';

export const EXECUTION_MODES = ['isolated-branches', 'shared-workspace'] as const;
export type ExecutionMode = (typeof EXECUTION_MODES)[number];

/** What becomes of an agent task's work when what it inherits changes. */
export const UPSTREAM_POLICIES = ['update', 'keep', 'redo'] as const;
export type UpstreamPolicy = (typeof UPSTREAM_POLICIES)[number];

/** How the winner among a task's candidates is found, where no agent compares them. */
export const CHOICE_RULES = ['review', 'first', 'in-order'] as const;
export type ChoiceRule = (typeof CHOICE_RULES)[number];

export const BOARD_IDS = ['sequential', 'unique'] as const;
export type BoardIds = (typeof BOARD_IDS)[number];
export const FOLLOW_UPS = ['run', 'propose'] as const;

/** The settings of the board that apply when a task is added. */
export interface BoardRules {
  ids: BoardIds;
  /** What becomes of a task that an agent files. */
  followUps: (typeof FOLLOW_UPS)[number];
}

/** A validated workflow: ids are unique, dependencies exist, and there is no cycle. */
export interface Workflow {
  description: string;
  executionMode: ExecutionMode;
  /** Null is no limit. */
  maxConcurrency: number | null;
  baseRef: string;
  agents: AgentDeclarations;
  /** The agent fields of `defaults`. Its other fields are already part of each task. */
  defaults: AgentFields;
  workspace: { setup: string | null; setupInputs: string[]; copy: string[]; keep: string[] };
  /** Null when the file does not say; false leaves every conflict to a person. */
  mergeConflictAgent: AgentFields | false | null;
  /** False for unrelated tasks, whose results are never joined. */
  integration: boolean;
  finalCheck: WrittenCheck[];
  /** Who mends the joined result when a final check fails; null is a person. */
  finalFix: AgentFields | null;
  finalFixAttempts: number;
  /** `defaults.env` and `defaults.timeout`, which apply to `finalCheck` too. */
  finalEnv: Record<string, string>;
  finalTimeoutMs: number | null;
  /** `defaults.statusNote`, for a session that resolves a conflict in the integration. */
  finalStatusNote: boolean;
  finalReview: boolean;
  /** `defaults.cwd`, where the final checks run. */
  finalCwd?: string;
  /** `defaults.runsOn`, unless it is local: for the final checks, reviewers and resolvers. */
  runsOn?: RunsOn;
  /** Only if the file declares any. Otherwise its braces are plain text. */
  inputs?: WorkflowInput[];
  budget?: Budget;
  /** The command that is told when the run needs a person, or comes to an end. */
  notify?: string;
  /** In file order. */
  tasks: WorkflowTask[];
}

export interface WorkflowInput {
  name: string;
  description: string;
  /** Null if it must be given. */
  default: string | null;
  /** Empty if any value will do. */
  options: string[];
}

/** Where the items of a `forEach` come from. Files and lines are those of the task's baseline. */
export type ItemSource =
  | { kind: 'list'; items: string[] }
  | { kind: 'files'; glob: string }
  | { kind: 'lines'; path: string };

/** As written. Which defaults apply depends on the agent at hand, so see `chooseAgent`. */
export interface AgentFields {
  agent: AgentName | null;
  mode: string | null;
  model: string | null;
  effort: string | null;
}

export interface AgentChoice extends AgentFields, AgentRef {
  agent: AgentName;
}

/** The keys of which a task has exactly one. */
export const WORK_KINDS = ['prompt', 'promptFile', 'run'] as const;

export type PromptSource = { kind: 'prompt'; text: string } | { kind: 'promptFile'; path: string };

export type Instruction = PromptSource | { kind: 'run'; text: string };

/** An agent that looks at results and changes none: as a check, or to compare candidates. */
export interface WrittenReviewer extends AgentFields {
  instruction: PromptSource;
}

/** Text is a command. */
export type WrittenCheck = string | WrittenReviewer;

export interface WorkflowTask extends AgentFields {
  id: string;
  title: string;
  description: string;
  instruction: Instruction;
  dependencies: string[];
  outputs: string[];
  check: WrittenCheck[];
  fixAttempts: number;
  review: boolean;
  allowEmpty: boolean;
  statusNote: boolean;
  /** A command always runs again, whatever this says. */
  onUpstreamChange: UpstreamPolicy;
  timeoutMs: number | null;
  env: Record<string, string>;
  branchName: string | null;
  /** Empty for a task that is done once. */
  candidates: AgentFields[];
  choose: ChoiceRule | WrittenReviewer;
  /** From the top of the repository. */
  cwd?: string;
  budget?: Budget;
  forEach?: ItemSource;
  /** Its own or the default, unless that is local. */
  runsOn?: RunsOn;
}

export interface Diagnostic {
  /** A hint is advice about a file that has nothing wrong with it. */
  severity: 'error' | 'warning' | 'hint';
  code: string;
  message: string;
  /** The id of the task it is about. */
  task?: string;
  /** The likely remedy. It is the one clear reading unless there are `possibleFixes` too. */
  fix?: Fix;
  /** Remedies among which only the person can choose. */
  possibleFixes?: Fix[];
  /** Lines and columns count from 1. */
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

/** A change to what a diagnostic marks, or to its task. `quickFixesFor` makes and checks the edit. */
export type Fix =
  | { replaceWith: string | boolean }
  | { splitInto: string[] }
  | { putInQuotes: true }
  /** A command to put first in a script. */
  | { startWith: string }
  | { dependOn: string }
  | { neededBy: string };

/** The errors and warnings. */
export function withoutHints(diagnostics: Diagnostic[]): Diagnostic[] {
  return diagnostics.filter(({ severity }) => severity !== 'hint');
}

/** Where a diagnostic stands that is about the file as a whole. */
export const FILE_START = { line: 1, column: 1, endLine: 1, endColumn: 1 };

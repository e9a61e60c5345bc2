import type { Budget } from '../common/budget';
import type { Rev } from '../common/revisions';
import { sha256 } from '../common/sha256';
import type {
  AgentChoice,
  AgentDeclarations,
  ChoiceRule,
  ExecutionMode,
  ItemSource,
  UpstreamPolicy,
} from '../workflow/model';
import type { RunsOn } from '../workflow/runs-on';

/** What never changes about a run. */
export interface RunHeader {
  workflow: string;
  runNumber: number;
  /** Tells it from another clone's run of the same number. Journal format 1 has none. */
  id?: string;
  executionMode: ExecutionMode;
  /** Its ids are empty if the run starts from no commit. */
  base: Rev & { branch: string | null };
  startedAt: number;
}

/** What a run is to do, whatever its source. */
export interface Plan {
  settings: RunSettings;
  /** In file order. The last one depends on all others, and its result is the run's. */
  tasks: TaskSpec[];
}

export interface RunSettings {
  /** The workflow file, relative to the checkout. */
  file: string;
  maxConcurrency: number | null;
  workspace: WorkspaceSettings;
  /** Whether the results are joined. If not, the last task is skipped. */
  integration: boolean;
  /** The checkout that a shared workspace is in: absolute, or relative to the main checkout. */
  checkout: string | null;
  /** Set if the tasks come from the board. */
  board: BoardRunSettings | null;
  /** Only if the file declares inputs. `given` names those that do not have their default. */
  inputs?: { values: Record<string, string>; given: string[] };
  budget?: Budget;
  /** Only while `--budget` takes the place of the file's budget, which was this. */
  writtenBudget?: Budget;
  notify?: string;
  /** The workflow whose result its tasks start from. Null until that is done. */
  after?: { workflow: string; result: Rev | null };
  /** Where reviewers and resolvers run, if not on this machine. */
  runsOn?: RunsOn;
  /** For tasks that join the run later. A spec has the declarations of its own agents. */
  agents?: AgentDeclarations;
}

export interface WorkspaceSettings {
  setup: string | null;
  /** The files that decide what setup does. With none, it runs for every task. */
  setupInputs: string[];
  copy: string[];
  keep: string[];
}

export interface BoardRunSettings {
  /** Relative to the main checkout. */
  folder: string;
  maxTasks: number;
  /** What a task that joins the run is made from. */
  template: TaskSpec;
}

/** One task, with every default applied. */
export interface TaskSpec {
  id: string;
  title: string;
  dependencies: string[];
  /** Results from outside the run, which its baseline holds besides those of its dependencies. */
  inherits: Rev[];
  work: Work;
  /** Changes exactly when the prompt or the command does. */
  workKey: string;
  /** What a result has to pass, in this order. */
  gates: Gate[];
  fixAttempts: number;
  timeoutMs: number | null;
  /** Who resolves a conflict in its baseline; null is a person. */
  resolver: AgentChoice | null;
  executor: { kind: 'worktree' | 'checkout' };
  /** Where its setup, its work and its commands run, if not on this machine. */
  runsOn?: RunsOn;
  /** The branch that holds its result. Null if its results are not commits, or it has none. */
  branch: string | null;
  /** The values of a task's `env` are never stored. */
  hasEnv: boolean;
  /** Whether its sessions are told how to say that they are done or blocked. */
  statusNote: boolean;
  /** What becomes of an agent's work when its baseline changes. */
  onUpstreamChange: UpstreamPolicy;
  /** For a task with no work: who mends its result when a check fails. Null is a person. */
  fixer: AgentChoice | null;
  /** With any, they do the work in its place, and it takes the winner's result. */
  candidates: Candidate[];
  choose: ChoiceRule | Reviewer;
  /** Only on a candidate: the task that it works for, and its place among the others, from 1. */
  candidateOf?: { task: string; number: number };
  /** Where its programs start, if not at the top of the repository. */
  cwd?: string;
  /** Changes when an input does that its checks read. */
  checkInputsKey?: string;
  budget?: Budget;
  /** With this it does no work: it lists the items, and one task is made for each. */
  forEach?: ForEach;
  /** Only on such a task. */
  itemOf?: { task: string; item: string };
}

interface ForEach {
  source: ItemSource;
  template: TaskTemplate;
}

/** A task whose expressions have yet to be filled in. Its `branch` is null unless the file names one. */
export interface TaskTemplate {
  spec: Omit<TaskSpec, 'forEach'>;
  /** Changes when an input does that its work reads from a variable. */
  inputsKey: string;
}

export interface Candidate {
  /** It stays the same when others are added or removed. */
  id: string;
  /** Null for a command. */
  agent: AgentChoice | null;
  branch: string | null;
}

/** An agent that looks at results, and changes none. */
export interface Reviewer {
  agent: AgentChoice;
  prompt: string;
}

export type Work =
  | { kind: 'agent'; prompt: string; agent: AgentChoice }
  | { kind: 'command'; command: string }
  /** The task only merges its inputs. */
  | { kind: 'none' };

/** A check that starts a program. */
export type ProgramCheck = { kind: 'command'; command: string } | ({ kind: 'agent' } & Reviewer);

/** A gate that needs no person. */
type Check = { kind: 'outputs'; paths: string[] } | ProgramCheck;

/** `changed` asks a person if the result equals the baseline. `person` always asks. */
export type Gate = Check | { kind: 'changed' } | { kind: 'person' };

/** The prompt, or the command. */
export function instructionOf(work: Work): string {
  return work.kind === 'agent' ? work.prompt : work.kind === 'command' ? work.command : '';
}

export function isCheck(gate: Gate): gate is Check {
  return gate.kind !== 'changed' && gate.kind !== 'person';
}

export function programChecksOf({ gates }: TaskSpec): ProgramCheck[] {
  return gates.filter((gate) => gate.kind === 'command' || gate.kind === 'agent');
}

/** False for a task that only merges. */
export function startsPrograms(spec: TaskSpec): boolean {
  return spec.work.kind !== 'none' || programChecksOf(spec).length > 0;
}

/** The agent that changes the task's files, if any does. */
export function workerOf({ work, fixer }: TaskSpec): AgentChoice | null {
  return work.kind === 'agent' ? work.agent : fixer;
}

/** Every agent that the task may start, besides one that resolves a conflict. */
export function agentsOf(spec: TaskSpec): AgentChoice[] {
  return [...workingAgentsOf(spec), ...reviewingAgentsOf(spec)];
}

/** Those of `agentsOf` that start on this machine. */
export function localAgentsOf(spec: TaskSpec, settings: RunSettings): AgentChoice[] {
  return [
    ...(spec.runsOn ? [] : workingAgentsOf(spec)),
    ...(settings.runsOn ? [] : reviewingAgentsOf(spec)),
  ];
}

function workingAgentsOf(spec: TaskSpec): AgentChoice[] {
  const { candidates } = spec;
  const choices = candidates.length > 0 ? candidates.map(({ agent }) => agent) : [workerOf(spec)];
  return choices.flatMap((choice) => choice ?? []);
}

function reviewingAgentsOf({ candidates, choose, gates }: TaskSpec): AgentChoice[] {
  const choices = [
    ...gates.map((gate) => (gate.kind === 'agent' ? gate.agent : null)),
    candidates.length > 1 && typeof choose === 'object' ? choose.agent : null,
  ];
  return choices.flatMap((choice) => choice ?? []);
}

/** The id that people know: for a candidate, that of its task. */
export function publicIdOf({ id, candidateOf }: TaskSpec): string {
  return candidateOf?.task ?? id;
}

/** The engine runs each candidate as a task of its own, with all else as its task has it. */
export function candidateSpecsOf(spec: TaskSpec): TaskSpec[] {
  const { work } = spec;
  return spec.candidates.map(({ id, agent, branch }, index) => ({
    ...spec,
    id,
    branch,
    work: work.kind === 'agent' && agent ? { ...work, agent } : work,
    candidates: [],
    candidateOf: { task: spec.id, number: index + 1 },
  }));
}

/** Journals hold this hash. If it changes, every stored task runs, and is paid for, again. */
export function workKeyOf(kind: 'agent' | 'command', text: string): string {
  return sha256(`${kind}\0${text}`);
}

/** Changes exactly when a result has to be verified again. Journals hold it, so its form is fixed. */
export function gatesKeyOf({ gates, cwd, checkInputsKey }: TaskSpec): string {
  const outputs = gates.flatMap((gate) => (gate.kind === 'outputs' ? gate.paths : []));
  const commands = gates.flatMap((gate) => (gate.kind === 'command' ? [gate.command] : []));
  const reviewers = gates.flatMap((gate) => (gate.kind === 'agent' ? questionKeyOf(gate) : []));
  const more = [reviewers.length > 0 && reviewers, cwd && { cwd }, checkInputsKey].filter(Boolean);
  return JSON.stringify([outputs, commands, ...more]);
}

/**
 * Names what a reviewer is asked about these things. Its mode does not change the question.
 * Journals hold it, so its form is fixed.
 */
export function questionKeyOf({ agent, prompt }: Reviewer, ...about: string[]): string {
  const parts = [
    agent.agent,
    agent.model,
    agent.effort,
    prompt,
    ...about,
    ...(agent.declared?.command ?? []),
  ];
  return sha256(JSON.stringify(parts));
}

/** Changes exactly when a workspace has to be set up again. Journals hold it, so its form is fixed. */
export function setupKeyOf(
  settings: Omit<WorkspaceSettings, 'setupInputs'> & Partial<WorkspaceSettings>,
): string {
  const { setup, setupInputs = [], copy, keep } = settings;
  return JSON.stringify([setup, copy, keep, ...(setupInputs.length > 0 ? [setupInputs] : [])]);
}

import type { Rev } from '../common/revisions';
import type { AgentChoice, ExecutionMode, UpstreamPolicy } from '../workflow/model';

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
  /** Where its result is published. Null if its results are not commits, or it has none. */
  branch: string | null;
  /** The values of a task's `env` are never stored. */
  hasEnv: boolean;
  /** Whether its sessions are told how to say that they are done or blocked. */
  statusNote: boolean;
  /** What becomes of an agent's work when its baseline changes. */
  onUpstreamChange: UpstreamPolicy;
}

export type Work =
  | { kind: 'agent'; prompt: string; agent: AgentChoice }
  | { kind: 'command'; command: string }
  /** The task only merges its inputs. */
  | { kind: 'none' };

/** A gate that Plait runs by itself. */
export type Check = { kind: 'outputs'; paths: string[] } | { kind: 'command'; command: string };

/** `changed` asks a person if the result equals the baseline. `person` always asks. */
export type Gate = Check | { kind: 'changed' } | { kind: 'person' };

export function isCheck(gate: Gate): gate is Check {
  return gate.kind === 'outputs' || gate.kind === 'command';
}

export function checkCommandsOf({ gates }: TaskSpec): string[] {
  return gates.flatMap((gate) => (gate.kind === 'command' ? [gate.command] : []));
}

/** Changes exactly when a result has to be verified again. Journals hold it, so its form is fixed. */
export function gatesKeyOf(spec: TaskSpec): string {
  const outputs = spec.gates.flatMap((gate) => (gate.kind === 'outputs' ? gate.paths : []));
  return JSON.stringify([outputs, checkCommandsOf(spec)]);
}

/** Changes exactly when a workspace has to be set up again. Journals hold it, so its form is fixed. */
export function setupKeyOf(
  settings: Omit<WorkspaceSettings, 'setupInputs'> & Partial<WorkspaceSettings>,
): string {
  const { setup, setupInputs = [], copy, keep } = settings;
  return JSON.stringify([setup, copy, keep, ...(setupInputs.length > 0 ? [setupInputs] : [])]);
}

import type { Usage } from '../common/usage';
import type { Span } from '../protocol/status';
import type { Origin } from './events';
import type { Settings, TaskPlan } from './plan';
import type { Activity, Attempt, Extra, Join, OpenConflict, Rev } from './records';

/** The state of one run: its origin with every event applied. Only `evolve` changes it. */
export interface Run {
  readonly origin: Origin;
  /** Counts the events, so that what is derived from a run can be cached. */
  revision: number;
  settings: Settings;
  graph: Graph;
  /** Removed tasks stay here, so that their results still stand if they come back. */
  tasks: Map<string, TaskRecord>;
  /** What `--task` asked for; null is everything. */
  targets: string[] | null;
  /** The targets and their upstream. */
  selection: ReadonlySet<string> | null;
  hold: 'paused' | 'stopped' | null;
  merges: Map<string, Rev>;
  conflicts: Map<string, OpenConflict>;
  resolvedTrees: Map<string, string>;
  extras: readonly Extra[];
  landed: boolean;
}

/** The planned tasks, the integration included. */
interface Graph {
  fileOrder: readonly string[];
  dependencyOrder: readonly string[];
  /** The task with the longest chain behind it comes first. */
  startOrder: readonly string[];
}

/** Replaced whole on each change, so that an unchanged task keeps its identity. */
export type TaskRecord = Readonly<{
  plan: TaskPlan;
  activity: Activity;
  skipped: boolean;
  join: Join | null;
  attempt: Attempt | null;
  worktree: string | null;
  /** The worktree that the attempt last held, and would best have again. */
  lastWorktree: string | null;
  /** The latest copy of work that is in no result yet. */
  lastSnapshot: string | null;
  session: string | null;
  /** Where the session last took a prompt. It remembers files by that path. */
  sessionCwd: string | null;
  /** How many rate limits its sessions have met in a row. */
  limits: number;
  /** Where Plait last put the task's branch. */
  branchTip: { branch: string; commit: string } | null;
  snapshots: readonly Snapshot[];
  /** The snapshot that takes the place of its work, until that has had its verdict. */
  restoring: string | null;
  lastMessage: string | null;
  checkOutput: string | null;
  usage: Usage;
  spans: readonly Span[];
  workedMs: number;
}>;

interface Snapshot {
  ref: string;
  /** The tree that its work began from; null if it is not the work of an attempt. */
  inherited: string | null;
}

export function createRun(origin: Origin): Run {
  return {
    origin,
    revision: 0,
    settings: { file: '', maxConcurrency: null, setup: null, copy: [], keep: [] },
    graph: { fileOrder: [], dependencyOrder: [], startOrder: [] },
    tasks: new Map(),
    targets: null,
    selection: null,
    hold: null,
    merges: new Map(),
    conflicts: new Map(),
    resolvedTrees: new Map(),
    extras: [],
    landed: false,
  };
}

export function copyRun(run: Run): Run {
  return {
    ...run,
    tasks: new Map(run.tasks),
    merges: new Map(run.merges),
    conflicts: new Map(run.conflicts),
    resolvedTrees: new Map(run.resolvedTrees),
  };
}

export function taskOf(run: Run, id: string): TaskRecord {
  const task = run.tasks.get(id);
  if (!task) throw new Error(`The run has no task ${JSON.stringify(id)}.`);
  return task;
}

export function plansOf(run: Run): TaskPlan[] {
  return run.graph.fileOrder.map((id) => taskOf(run, id).plan);
}

export function isSelected(run: Run, id: string): boolean {
  return run.selection?.has(id) ?? true;
}

/** The open conflict that the task's last join met. */
export function conflictOf(run: Run, { join }: TaskRecord): OpenConflict | undefined {
  return join && 'conflict' in join ? run.conflicts.get(join.conflict) : undefined;
}

export function worktreesOf(run: Run): string[] {
  return [...run.tasks.values(), ...run.conflicts.values()].flatMap(
    ({ worktree }) => worktree ?? [],
  );
}

export function usesCommits(run: Run): boolean {
  return run.origin.executionMode === 'isolated-branches';
}

import type { Result, Rev } from '../common/revisions';
import type { MergeInput, Task } from '../engine/model';
import type { Joined } from '../git/join';
import type { TaskSpec } from '../plan/spec';

/** Where a run keeps its tasks' results, wherever those tasks ran. */
export interface ResultStore {
  merge(commits: string[], extras: readonly MergeInput[], signal: AbortSignal): Promise<Joined>;
  commit(result: NewResult): Promise<Result>;
  /** The tree `onto`, with the work that took the tree `from` to `to`. */
  carry(work: Change, onto: string): Promise<{ tree: string; conflicts: string[] }>;
  /** The change as text for an agent. Null if it is not known. */
  describe(change: Change): Promise<string | null>;
  /** Null if they are not known. */
  changedFiles(change: Change): Promise<string[] | null>;
  /** The commit that the work in a result began from. With no work of its own, that of all it joins. */
  startOf(spec: TaskSpec, result: Result): Promise<string>;
  missingOutputs(result: Result, paths: string[]): Promise<string[]>;
  /** The paths of its files, in order. */
  filesOf(rev: Rev): Promise<string[]>;
  /** Null if it has no such file. */
  read(rev: Rev, path: string): Promise<Uint8Array | null>;
  /** Saves a result that is being given up, and returns that ref. */
  snapshot(task: string, result: Result): Promise<string | null>;
  /** Where a person has moved the task's branch, forward or back, since Plait last did. */
  editOnBranch(task: Task): Promise<MergeInput | null>;
}

/** From one tree to another. */
export interface Change {
  from: string;
  to: string;
}

export interface NewResult {
  spec: TaskSpec;
  tree: string;
  baseline: Rev;
  /** The result of the same attempt that this one replaces. Its message is kept. */
  earlier: Result | null;
  /** Those of the agent's own commits. */
  messages: string[];
}

import type { Outcome } from '../../engine/outcomes';
import type { Result } from '../../engine/records';
import { usesCommits } from '../../engine/run';
import { collectResult, missingFromResult, recommitResult } from './isolated/results';
import { joinBaseline } from './isolated/join';
import { openWorktree, snapshotWorktree } from './isolated/worktrees';
import type { Job } from './job';
import { sharedWorkspace } from './shared-workspace';

/** Where a task's processes run. */
interface Desk {
  readonly path: string;
  /** Runs checks, so that what they write does not count as the task's work. */
  check<T>(checks: () => Promise<T>): Promise<T>;
}

/** All that depends on the execution mode. */
export interface Workspace {
  join(job: Job): Promise<Outcome>;
  open(job: Job): Promise<Desk>;
  collect(job: Job): Promise<Outcome>;
  recommit(job: Job): Promise<Outcome>;
  missingOutputs(job: Job, result: Result, outputs: string[]): Promise<string[]>;
  /** Saves a copy of unfinished work. */
  preserve(job: Job): Promise<void>;
}

const isolatedWorkspace: Workspace = {
  join: joinBaseline,
  open: openWorktree,
  collect: collectResult,
  recommit: recommitResult,
  missingOutputs: missingFromResult,
  preserve: snapshotWorktree,
};

export function workspaceOf({ run }: Job): Workspace {
  return usesCommits(run) ? isolatedWorkspace : sharedWorkspace;
}

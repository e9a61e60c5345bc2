/** A state of the repository. */
export interface Rev {
  commit: string;
  tree: string;
}

/** What a task made: one commit on the commit `baseline`. */
export interface Result extends Rev {
  baseline: string;
}

/** Two commits that git cannot merge by itself. */
export interface Conflict {
  /** Depends on the sides' trees and the conflict's stages, so it survives committing them again. */
  key: string;
  left: string;
  right: string;
  files: string[];
}

/** The outcome of merging. `resolutions` are the keys of the conflicts that were resolved for it. */
export interface Merge {
  merged: Rev;
  resolutions: string[];
}

/** Why work was saved as a snapshot. */
export type SnapshotReason =
  /** The attempt was discarded: by one of these decisions, or because it was out of date. */
  | 'redo'
  | 'skip'
  | 'restore'
  | 'work-changed'
  | 'baseline-changed'
  | 'interrupted'
  /** Another candidate has won. */
  | 'not-chosen'
  | 'removed'
  | 'run-replaced'
  | 'run-discarded'
  /** Another snapshot's changes, on a newer baseline. */
  | 'replayed'
  /** Commits on the task's branch that its result does not have. */
  | 'branch-moved'
  | 'merge-aborted'
  | 'conflict-reopened';

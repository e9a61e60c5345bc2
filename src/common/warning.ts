/** Something about a task's work that a person should know, although it failed no check. */
export interface Warning {
  code: WarningCode;
  /** Whole by itself: what happened, to which files, and what to do about it. */
  message: string;
  /** The files that it is about, if any. */
  paths: string[];
}

/** The result may hold changes that are not the task's own, or lack some. It stops for review. */
export const REVIEW_WARNINGS = [
  'history-changed',
  'stash-applied',
  'conflict-untouched',
  'left-in-container',
] as const;

export type WarningCode =
  | (typeof REVIEW_WARNINGS)[number]
  | 'ignored-files'
  | 'setup-rewrote'
  | 'stash-changed'
  | 'git-settings-changed'
  | 'checkout-edited'
  | 'edit-overwritten'
  | 'saved-aside'
  | 'not-captured';

/** An agent ended its turn by saying that it cannot go on, or else with a question. */
export interface Blocked {
  kind: 'stated' | 'question';
  why: string;
}

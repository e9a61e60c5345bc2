import type { AGENT_STORIES } from '../../agents/crash-stories';
import type { COMMAND_STORIES } from './crash-stories';
import type { Kind } from './fuse';

export type StoryName = keyof typeof COMMAND_STORIES | keyof typeof AGENT_STORIES;

/**
 * For each kind of step and event, a story whose test fails unless its runner is killed there; or
 * why there is none. A new kind does not compile until it is listed.
 */
const COVERAGE: Record<Kind, StoryName | { notCovered: string }> = {
  // Steps.
  merge: 'joining',
  resolve: 'joining',
  work: 'joining',
  capture: 'joining',
  verify: 'joining',
  discard: 'joining',
  recommit: 'deciding',
  take: 'choosing',
  'set-aside': 'choosing',
  list: 'choosing',
  'abort-merge': 'syncing',
  interactive: 'asking',
  carry: 'updating',
  judge: 'judging',

  // Events.
  planned: 'choosing',
  selected: 'deciding',
  held: 'deciding',
  merged: 'joining',
  'conflict-opened': 'joining',
  'conflict-changed': 'joining',
  'conflict-closed': 'joining',
  'resolution-dropped': 'syncing',
  answered: 'fixing',
  'base-branch-changed': 'syncing',
  'base-advanced': 'syncing',
  landed: 'landing',
  'landing-undone': 'landing',
  'tasks-landed': 'landing',
  'task-landing-undone': 'landing',
  'landings-forgotten': 'board',
  discarded: 'publishing',
  'input-added': 'syncing',
  'inputs-dropped': 'syncing',
  'baseline-merged': 'joining',
  'skip-changed': 'deciding',
  'base-changed': 'syncing',
  'note-changed': 'asking',
  'policy-overridden': 'updating',
  'restoring-changed': 'deciding',
  'choice-changed': 'choosing',
  'aside-changed': 'choosing',
  listed: 'choosing',
  decided: 'joining',
  published: 'publishing',
  'branch-moved': 'joining',
  'snapshot-saved': 'publishing',
  'activity-changed': 'joining',
  'stage-changed': 'joining',
  warned: 'deciding',
  'warnings-withdrawn': 'deciding',
  'session-started': 'fixing',
  'session-opened': 'fixing',
  'session-progressed': 'fixing',
  'session-ended': 'fixing',
  'attempt-started': 'joining',
  'phase-changed': 'joining',
  'baseline-changed': 'deciding',
  carried: 'updating',
  'update-changed': 'updating',
  'conflicts-changed': 'updating',
  'blocked-changed': 'asking',
  'fixes-changed': 'joining',
  'verdicts-given': 'container',
  'check-ran': 'joining',
  'workspace-changed': 'joining',
};

export function kindsOf(story: string) {
  return (Object.keys(COVERAGE) as Kind[]).filter((kind) => COVERAGE[kind] === story);
}

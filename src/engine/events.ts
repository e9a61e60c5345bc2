import { isDeepStrictEqual } from 'node:util';
import type { Conflict, Rev, SnapshotReason } from '../common/revisions';
import type { Usage } from '../common/usage';
import type { Blocked, Warning, WarningCode } from '../common/warning';
import type { Plan, RunSettings, TaskSpec } from '../plan/spec';
import type { DecisionKind } from '../protocol/history';
import type { Landing } from '../protocol/status';
import type { AgentChoice, UpstreamPolicy } from '../workflow/model';
import { activityOf, IDLE, ownerOf, type Activity, type Stage } from './activity';
import type { Attempt, Phase, Update, Verdict } from './attempt';
import type {
  Answer,
  Aside,
  LandedTasks,
  Listing,
  MadeChoice,
  MergeInput,
  MergeOutcome,
  OpenConflict,
  Publication,
  Run,
  Task,
} from './model';

/**
 * Events state what became true, never what was asked for. Replaying them needs no rule of the
 * scheduler, so a journal means the same to every later version.
 */
export type RunEvent =
  | { type: 'planned'; settings: RunSettings; order: string[]; changed: TaskSpec[] }
  | { type: 'selected'; targets: string[] | null }
  | { type: 'held'; hold: 'paused' | 'stopped' | null }
  | { type: 'merged'; key: string; merge: Rev; resolutions: string[] }
  | { type: 'conflict-opened'; conflict: Conflict; owner: string }
  | ({ type: 'conflict-changed'; key: string } & ConflictChange)
  | { type: 'conflict-closed'; key: string; resolvedTree: string | null }
  /** The merges that were made with it are forgotten too. */
  | { type: 'resolution-dropped'; key: string }
  | { type: 'answered'; question: string; answer: Answer }
  | { type: 'base-branch-changed'; branch: string }
  /** Attempts that have started keep their base. */
  | { type: 'base-advanced'; base: Rev }
  | { type: 'landed'; landing?: Landing }
  | { type: 'landing-undone' }
  | { type: 'tasks-landed'; landed: LandedTasks }
  /** `index` is its place among the run's `taskLandings`. */
  | { type: 'task-landing-undone'; index: number }
  /** What the task makes next is no new version of what has landed. */
  | { type: 'landings-forgotten'; of: string }
  | { type: 'discarded' }
  | ({ task: string } & TaskChange)
  | ({ task: string; attempt: null } & OwnerChange)
  | ({ task: string; attempt: number } & (OwnerChange | AttemptChange));

export type ConflictChange = Partial<Omit<OpenConflict, keyof Conflict>>;

export type TaskChange =
  | { type: 'input-added'; input: MergeInput }
  /** All extra inputs but the first `keep`, and with them the last merge. */
  | { type: 'inputs-dropped'; keep: number }
  | { type: 'baseline-merged'; outcome: MergeOutcome | null }
  | { type: 'skip-changed'; skipped: boolean }
  /** Also that of its attempt. */
  | { type: 'base-changed'; base: Rev }
  | { type: 'note-changed'; note: string | null }
  | { type: 'policy-overridden'; policy: UpstreamPolicy | null }
  | { type: 'restoring-changed'; snapshot: string | null }
  | { type: 'choice-changed'; choice: MadeChoice | null }
  | { type: 'aside-changed'; aside: Aside | null }
  | { type: 'listed'; listing: Listing }
  /** It changes nothing: the events beside it do. */
  | { type: 'decided'; decision: DecisionKind; detail: string | null }
  | { type: 'published'; publication: Publication }
  | { type: 'branch-moved'; branch: string; commit: string }
  /** `isCheckpoint`: the task's attempt may go on from this snapshot. */
  | { type: 'snapshot-saved'; ref: string; isCheckpoint: boolean; reason?: SnapshotReason };

/** What happens alike to an attempt and to a task's merge. */
export type OwnerChange =
  | { type: 'activity-changed'; activity: Activity }
  | ({ type: 'stage-changed' } & Stage)
  | WarningChange
  | SessionChange;

export type WarningChange =
  { type: 'warned'; warning: Warning } | { type: 'warnings-withdrawn'; code: WarningCode };

/** All but the first are about the session that started last. */
export type SessionChange =
  | { type: 'session-started'; question?: string; agent?: AgentChoice }
  /** It has taken its prompt. Without an id, it cannot be resumed. */
  | { type: 'session-opened'; id: string | null; cwd: string; record?: string }
  /** `usage` was spent since the last such event. */
  | { type: 'session-progressed'; lastMessage: string | null; usage: Usage }
  | { type: 'session-ended'; limited: boolean };

export type AttemptChange =
  | {
      type: 'attempt-started';
      workKey: string;
      baselineTree: string;
      agent: AgentChoice | null;
      takenFrom?: string;
    }
  | { type: 'phase-changed'; phase: Phase }
  | { type: 'baseline-changed'; baselineTree: string }
  | { type: 'carried'; baselineTree: string; agent: AgentChoice }
  | { type: 'update-changed'; update: Update | null }
  | { type: 'conflicts-changed'; files: string[] }
  | { type: 'blocked-changed'; blocked: Blocked | null }
  | { type: 'fixes-changed'; fixesLeft: number }
  | { type: 'verdicts-given'; verdicts: Verdict[] }
  | { type: 'check-ran'; output: string }
  | { type: 'workspace-changed'; workspace: Attempt['workspace'] };

export function onAttempt(task: Task, attempt: Attempt, ...changes: AttemptChange[]): RunEvent[] {
  return changes.map((change) => ({ ...change, task: task.spec.id, attempt: attempt.id }));
}

export function phaseChanged(phase: Phase): AttemptChange {
  return { type: 'phase-changed', phase };
}

export function abandoned({ phase: { result } }: Attempt, why?: 'baseline-changed'): AttemptChange {
  return phaseChanged({ kind: 'abandoned', result, ...(why && { why }) });
}

/** Ends whatever the task is doing, which aborts its step. */
export function activityEnded(task: Task, next: Activity = IDLE): RunEvent[] {
  if (activityOf(task).kind === 'idle') return [];
  return [{ type: 'activity-changed', ...ownerOf(task), activity: next }];
}

export function restoringChanged({ spec, restoring }: Task, snapshot: string | null): RunEvent[] {
  return restoring === snapshot ? [] : [{ type: 'restoring-changed', task: spec.id, snapshot }];
}

/** A person's commits on a task's branch become one more input to its merge. */
export function editAdded(task: Task, edit: MergeInput): RunEvent[] {
  const [{ id }, branch] = [task.spec, task.branchTip?.branch];
  const added: RunEvent = { type: 'input-added', task: id, input: edit };
  return branch ? [added, { type: 'branch-moved', task: id, branch, commit: edit.to }] : [added];
}

/** What brings the run to this plan. Nothing, if it is there. */
export function planChanges(run: Run, { settings, tasks }: Plan): RunEvent[] {
  const order = tasks.map(({ id }) => id);
  const changed = tasks.filter((spec) => !isDeepStrictEqual(spec, run.tasks.get(spec.id)?.spec));
  const unchanged =
    changed.length === 0 && isDeepStrictEqual([order, settings], [run.order.file, run.settings]);
  return unchanged ? [] : [{ type: 'planned', settings, order, changed }];
}

import type { Result, Rev } from '../common/revisions';
import type { Usage } from '../common/usage';
import type { Blocked, Warning } from '../common/warning';
import type { Gate } from '../plan/spec';
import type { ReviewReason } from '../protocol/status';
import type { AgentChoice } from '../workflow/model';
import type { Activity } from './activity';

/**
 * The work on one prompt or command. It is current while that and its baseline tree match. An
 * agent's work can be carried to another baseline.
 */
export type Attempt = Readonly<{
  /** Counts from 1 within its task. */
  id: number;
  startedAt: number;
  workKey: string;
  base: Rev;
  baselineTree: string;
  agent: AgentChoice | null;
  /** The candidate that made its result. Null if it may hold any work of its own. */
  takenFrom: string | null;
  /** Whether it began as a candidate's result, whatever has been done to it since. */
  isTaken: boolean;
  /** All that a person has sent it, oldest first. */
  revisions: readonly string[];
  /** Set from when its work is carried to this baseline until a session has ended a turn on it. */
  update: Update | null;
  /** The files that carrying it left in conflict, until they are captured without markers. */
  conflicts: readonly string[];
  phase: Phase;
  activity: Activity;
  fixesLeft: number;
  /** Those of its latest verification, or of the person who accepted it. */
  verdicts: readonly Verdict[];
  /** Those of all its rounds, and why it last failed. Only its history shows them. */
  pastVerdicts: readonly (Verdict & { at: number })[];
  lastFailure: string | null;
  checkOutput: string | null;
  sessions: readonly AgentSession[];
  /** How the agent ended its latest turn, if not as done. */
  blocked: Blocked | null;
  warnings: readonly Warning[];
  workspace: { ref: string; setupKey: string } | null;
  /** The workspace that it last held, and would best have again. */
  lastWorkspace: string | null;
  /** The latest snapshot of work that is in no result yet. */
  checkpoint: string | null;
}>;

/**
 * How far an attempt has come. From any phase it can be abandoned, and then discarded.
 *
 *     working ─► capturing ─► checking ─┬─► accepted
 *        ▲                              ├─► review
 *        └──── fix, revision ───────────┴─► rejected
 */
export type Phase =
  | { kind: 'working'; result: Result | null; followUp: FollowUp | null }
  /** `why` is `work` if the workspace holds work that `result` lacks. */
  | { kind: 'capturing'; result: Result | null; why: 'work' | 'accept' | 'recheck' }
  | { kind: 'checking' | 'rejected' | 'accepted'; result: Result }
  | { kind: 'review'; result: Result; reason: ReviewReason }
  /** Given up, but its work has yet to be snapshotted. */
  | { kind: 'abandoned'; result: Result | null; why?: 'baseline-changed' }
  | { kind: 'discarded'; result: null };

/** What a fresh session must know to bring carried work in line with its baseline. */
export interface Update {
  /** The baseline tree that the work was made on. */
  from: string;
  /** The change that the last carry applied, and the tree that this gave. Null if there was none. */
  applied: { work: { from: string; to: string }; tree: string } | null;
  /** The work as it was there. Null where there are no snapshots, or it had changed nothing. */
  snapshot: string | null;
  /** Whether the task's work was cut short. */
  unfinished: boolean;
  /** Whether that fresh session has begun. */
  sent: boolean;
}

/** What a session has yet to be told. `edited`: a person has also changed its files. */
export type FollowUp =
  | { kind: 'revision'; text: string; edited?: boolean }
  | { kind: 'fix'; message: string; output: string };

/** What one gate said about one tree. It is current while its `gatesKey` and tree match. */
export interface Verdict {
  gate: Gate;
  gatesKey: string;
  tree: string;
  /** `imported`: one of the gates failed, and the journal's format did not record which. */
  outcome: 'pass' | 'fail' | 'no-verdict' | 'overridden' | 'imported';
  detail: string;
  /** The last message of an agent that is the check. */
  findings?: string;
}

/** One launch of an agent. A later launch may resume it by its id. */
export interface AgentSession {
  /** The key of the question that it was asked about a result. Null if it changes files. */
  question: string | null;
  /** Null until it has taken its prompt. */
  id: string | null;
  /** Journal format 1 did not record it. */
  agent: AgentChoice | null;
  /** The agent's own files of the conversation. */
  records: readonly string[];
  startedAt: number;
  endedAt: number | null;
  /** It remembers files by this path. */
  cwd: string | null;
  usage: Usage;
  lastMessage: string | null;
  end: 'limited' | 'other' | null;
}

export function unsentRevisionOf(phase: Phase): (FollowUp & { kind: 'revision' }) | null {
  return phase.kind === 'working' && phase.followUp?.kind === 'revision' ? phase.followUp : null;
}

/** The launch that the attempt's agent would resume. */
export function resumableSessionOf(attempt: Attempt | null): AgentSession | null {
  const session = latestSessionOf(attempt);
  return session?.id ? session : null;
}

/** The last session that took a prompt to work on the attempt. */
export function latestSessionOf(attempt: Attempt | null): AgentSession | null {
  return (
    attempt?.sessions.findLast(({ cwd, question }) => cwd !== null && question === null) ?? null
  );
}

/** How many of these sessions, counted from the last, ended at a rate limit. */
export function limitsInARow(sessions: readonly AgentSession[]): number {
  const since = sessions.findLastIndex(({ end }) => end === 'other') + 1;
  return sessions.slice(since).filter(({ end }) => end === 'limited').length;
}

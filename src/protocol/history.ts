import type { Usage } from '../common/usage';
import type { AgentName } from '../workflow/model';
import type { CheckStatus, RunState, TaskState } from './status';

/** All that has happened in a run. `plait history --json` prints it, so fields are only ever added. */
export interface RunHistory {
  workflow: string;
  runNumber: number;
  state: RunState;
  startedAt: string;
  inputs?: Record<string, string>;
  usage: Usage;
  /** The time at work of all tasks and attempts together. */
  workedMs: number;
  /** With those that have since been removed from the file, and the integration. */
  tasks: TaskHistory[];
}

export interface TaskHistory {
  id: string;
  /** Null if it is no longer in the file. */
  state: TaskState | null;
  attempts: AttemptHistory[];
  /** Those outside its attempts: resolvers and judges, and reviewers of a landing. */
  sessions: SessionHistory[];
  decisions: DecisionHistory[];
  usage: Usage;
  workedMs: number;
}

export interface AttemptHistory {
  /** Counts from 1, for each candidate by itself. */
  number: number;
  candidate: number | null;
  startedAt: string;
  outcome: 'unfinished' | 'failed' | 'review' | 'accepted' | 'discarded';
  /** Why it last failed. */
  failure: string | null;
  sessions: SessionHistory[];
  /** Of every round, oldest first. */
  verdicts: (CheckStatus & { at: string; detail: string })[];
  usage: Usage;
}

/** One launch of an agent. A session that was resumed has several, with the same id. */
export interface SessionHistory {
  /** The agent's own, by which it resumes the session. Null if it cannot be resumed. */
  id: string | null;
  /** Whether it took its prompt. */
  started: boolean;
  role: 'work' | 'review' | 'judge' | 'resolve';
  /** Null in a run of release 0.1.0, for a resolver. */
  agent: AgentName | null;
  model: string | null;
  startedAt: string;
  endedAt: string | null;
  usage: Usage;
}

export type DecisionKind =
  'accept' | 'skip' | 'stop' | 'choose' | 'redo' | 'revise' | 'restore' | 'sync';

/** What a person did. */
export interface DecisionHistory {
  at: string;
  decision: DecisionKind;
  candidate: number | null;
  /** Their message, or what they restored. */
  detail: string | null;
}

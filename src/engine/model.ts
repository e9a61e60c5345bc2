import type { Conflict, Merge, Result, Rev, SnapshotReason } from '../common/revisions';
import type { Usage } from '../common/usage';
import type { Warning } from '../common/warning';
import {
  publicIdOf,
  workerOf,
  type RunHeader,
  type RunSettings,
  type TaskSpec,
} from '../plan/spec';
import type { DecisionKind } from '../protocol/history';
import type { Choice, Landing, RunEnd, Span, TaskLanding } from '../protocol/status';
import type { AgentChoice, ItemSource, UpstreamPolicy } from '../workflow/model';
import type { Activity, Failure } from './activity';
import type { AgentSession, Attempt } from './attempt';

/** The state of one run: its header with every event applied. Only `reduce` changes it. */
export interface Run {
  readonly header: RunHeader;
  /** Counts the events, so that what is derived from a run can be cached. */
  revision: number;
  /** Each task whose record has changed, once per change, so that a cache need not look at all. */
  changedTasks: string[];
  settings: RunSettings;
  order: TaskOrder;
  /** Removed tasks stay here, so that their results are still current if they come back. */
  tasks: Map<string, Task>;
  /** The tasks that are not idle, or have an abandoned attempt. It spares a look at all others. */
  active: Set<string>;
  /** What `--task` asked for; null is everything. */
  targets: string[] | null;
  /** The targets and their upstream. */
  selection: ReadonlySet<string> | null;
  hold: 'paused' | 'stopped' | null;
  merges: Map<string, Merge>;
  conflicts: Map<string, OpenConflict>;
  resolutions: Map<string, Resolution>;
  /** What agents have said about results, by the key of the question, so that none is asked twice. */
  answers: Map<string, Answer>;
  /** The sum over all sessions, which spares a budget a look at each. */
  spent: Usage;
  /** What new tasks start from: the header's base, until `sync --advance` moves it. */
  base: Rev;
  /** The branch that it follows: at first the one that it started from. */
  baseBranch: string | null;
  /** Null while it is open. */
  closed: RunEnd | null;
  /** How it has landed. Journal format 1 did not record that. */
  landing: Landing | null;
  /** Oldest first. Replaced whole on each change. */
  taskLandings: readonly LandedTasks[];
}

/** Results that reached a branch while the run was open. */
export interface LandedTasks {
  /** Null if they got there without `land`. */
  landing: TaskLanding | null;
  /** The run's commit that has them all. */
  source: string;
  /** With those of their upstream. */
  results: (Rev & { task: string })[];
  /** A commit of the branch that has their changes. A mark may know none. */
  heldBy: string | null;
}

/** The ids of the planned tasks. */
interface TaskOrder {
  file: readonly string[];
  dependenciesFirst: readonly string[];
  /** Like `dependenciesFirst`, with each task's candidates before it. */
  candidatesFirst: readonly string[];
  /** With each task's candidates after it. */
  longestChainFirst: readonly string[];
  /** Those that have candidates. */
  choosing: readonly string[];
  /** By task with a `forEach`, the tasks of its items. */
  items: ReadonlyMap<string, readonly string[]>;
  /** By task, the candidates that are no longer in its list. */
  formerCandidates: ReadonlyMap<string, readonly string[]>;
}

export interface Answer {
  /** `pass` or `fail` of a check, and `A` or `B` of a pair. Null if it gave none. */
  verdict: string | null;
  message: string;
}

/** Replaced whole on each change, so that an unchanged task keeps its identity. */
export type Task = Readonly<{
  spec: TaskSpec;
  skipped: boolean;
  /** The commit of the base branch that its next attempt is built on. */
  base: Rev;
  /** What a person wants its next attempt to be told. */
  note: string | null;
  /** What one command asked for in place of the spec's `onUpstreamChange`. */
  policyOverride: UpstreamPolicy | null;
  merge: MergeState;
  /** Oldest first. All but the last are discarded. */
  attempts: readonly Attempt[];
  /** Where Plait last put the task's branch. */
  branchTip: { branch: string; commit: string } | null;
  snapshots: readonly Snapshot[];
  /** Oldest first. */
  publications: readonly Publication[];
  /** The snapshot or commit that takes the place of its work, until that has had its verdicts. */
  restoring: string | null;
  /** Which of its candidates has won. See `winnerOf` for how long that holds. */
  choice: MadeChoice | null;
  /** The candidate that won last, also when that choice no longer holds. */
  lastWinner: string | null;
  /** Set on a candidate that has lost, which then takes no more steps. */
  aside: Aside | null;
  /** What its `forEach` last found in its baseline. */
  listing: Listing | null;
  /** A person's, oldest first. */
  decisions: readonly { at: number; decision: DecisionKind; detail: string | null }[];
  timeline: { spans: readonly Span[]; workedMs: number };
}>;

export interface Listing {
  source: ItemSource;
  tree: string;
  /** The commit of the base branch that this tree was built on. */
  base: string;
  items: string[];
}

export interface MadeChoice extends Omit<Choice, 'candidate'> {
  candidate: string;
  attempt: number;
  /** All the candidates that there were. */
  among: string[];
}

export interface Aside {
  /** Whether its work has been snapshotted, and its workspace given back. */
  saved: boolean;
  failure: Failure | null;
}

/** What a task does outside its attempts: making their baseline, and choosing among candidates. */
export type MergeState = Readonly<{
  extraInputs: readonly MergeInput[];
  last: MergeOutcome | null;
  /** Those of the agents that resolved its conflicts, or compared its candidates. */
  sessions: readonly AgentSession[];
  warnings: readonly Warning[];
  activity: Activity;
}>;

/** An input to a baseline besides upstream results. */
export type MergeInput =
  /** Newer commits of the base branch. */
  | { kind: 'sync'; to: string }
  /** A base that lacks commits that the run was built on, so that only its own changes go there. */
  | { kind: 'rebase'; to: string }
  /** A person has moved the branch, or an agent has fixed a check. A fix that conflicts is left out. */
  | { kind: 'edit'; from: string; to: string; isFix?: boolean };

export function isFix(input: MergeInput): boolean {
  return input.kind === 'edit' && input.isFix === true;
}

/** What came of merging these commits. */
export type MergeOutcome = { inputs: string[] } & (
  { baseline: Rev; resolutions: string[] } | { conflict: string }
);

/** A merge that needs resolving. It belongs to the run: every task that needs it waits for it. */
export interface OpenConflict extends Conflict {
  /** The task in whose name it is being resolved. */
  owner: string;
  workspace: string | null;
  session: string | null;
  /** Why a person has to resolve it; null while it is an agent's to try. */
  handedOver: string | null;
  abandoned: boolean;
}

export interface Resolution extends Conflict {
  tree: string;
}

interface Snapshot {
  ref: string;
  /** The tree that its work began from; null if it is not the work of an attempt. */
  baselineTree: string | null;
  /** Those of its attempt. A restored snapshot brings them back. */
  revisions: readonly string[];
  /** Journal format 1 did not record it. */
  reason: SnapshotReason | null;
  /** In epoch milliseconds. */
  savedAt: number;
}

/** A result on an ordinary branch. Unlike the task's own branch, that one only ever gains commits. */
export interface Publication {
  branch: string;
  /** Where `publish` left the branch. */
  commit: string;
  result: string;
  /** The tasks' results in it. The branch may be merged when the run has replaced them. */
  results: LandedTasks['results'];
  /** The commit that stands for `result` on the branch: it has exactly its files. */
  update: string;
  /** It is recorded before the branch moves, so that a crash cannot make the commit a stranger's. */
  pending: boolean;
  remote: string | null;
  pullRequest: string | null;
}

export function taskOf(run: Run, id: string): Task {
  const task = run.tasks.get(id);
  if (!task) throw new Error(`The run has no task ${JSON.stringify(id)}.`);
  return task;
}

/** The task whose result is the run's. */
export function finalTaskOf(run: Run): Task {
  return taskOf(run, run.order.file.at(-1) ?? '');
}

export function activeTasksOf(run: Run): Task[] {
  return [...run.active].map((id) => taskOf(run, id));
}

export function specsOf(run: Run): TaskSpec[] {
  return run.order.file.map((id) => taskOf(run, id).spec);
}

export function isSelected(run: Run, id: string): boolean {
  return run.selection?.has(run.tasks.get(id)?.spec.candidateOf?.task ?? id) ?? true;
}

export function candidatesOf(run: Run, { spec }: Task): Task[] {
  return spec.candidates.map(({ id }) => taskOf(run, id));
}

function formerCandidatesOf(run: Run, { spec }: Task): Task[] {
  return run.order.formerCandidates.get(spec.id)?.map((id) => taskOf(run, id)) ?? [];
}

/** The task, and all the candidates that it has had. */
export function withAllCandidates(run: Run, task: Task): Task[] {
  return [task, ...formerCandidatesOf(run, task), ...candidatesOf(run, task)];
}

/** With those of all the candidates that it has had, and whose each is. */
export function snapshotsOf(run: Run, task: Task): (Snapshot & { owner: string })[] {
  return withAllCandidates(run, task).flatMap(({ spec, snapshots }) =>
    snapshots.map((snapshot) => ({ ...snapshot, owner: spec.id })),
  );
}

/** Those of its attempts and of its merge. */
export function sessionsOf({ merge, attempts }: Task): AgentSession[] {
  return [merge, ...attempts].flatMap(({ sessions }) => sessions);
}

/** The task that a candidate works for. Any other task stands for itself. */
export function publicTaskOf(run: Run, task: Task): Task {
  return taskOf(run, publicIdOf(task.spec));
}

/** A choice holds while the winner's attempt does, and no new candidate is due a comparison. */
export function winnerOf(run: Run, { spec, choice }: Task): Task | null {
  const ids = spec.candidates.map(({ id }) => id);
  if (!choice || !ids.includes(choice.candidate)) return null;
  const comparesAll = spec.choose !== 'first' && spec.choose !== 'in-order';
  if (comparesAll && ids.some((id) => !choice.among.includes(id))) return null;
  const winner = taskOf(run, choice.candidate);
  const phase = winner.attempts[choice.attempt - 1]?.phase.kind;
  // A snapshot that is being restored has won before its attempt begins.
  if (phase === undefined && winner.restoring === null) return null;
  return phase === 'abandoned' || phase === 'discarded' ? null : winner;
}

/** The attempt that has not been discarded, current or not. */
export function attemptOf({ attempts }: Task): Attempt | null {
  const last = attempts.at(-1);
  return last && last.phase.kind !== 'discarded' ? last : null;
}

/** The commit of the base branch that the task's work is, or will be, built on. */
export function baseOf(task: Task): Rev {
  return (attemptOf(task) ?? task).base;
}

export function resultOf(task: Task): Result | null {
  return attemptOf(task)?.phase.result ?? null;
}

export function publicationOf({ publications }: Task): Publication | null {
  return publications.findLast(({ pending }) => !pending) ?? null;
}

/** An attempt stays with its agent, but follows what the file now says of that agent. */
export function agentOf(task: Task): AgentChoice | null {
  const [planned, begun] = [workerOf(task.spec), attemptOf(task)?.agent];
  return begun && begun.agent !== planned?.agent ? begun : planned;
}

/** The open conflict that the task's last merge met. */
export function conflictOf(run: Run, { merge: { last } }: Task): OpenConflict | undefined {
  return last && 'conflict' in last ? run.conflicts.get(last.conflict) : undefined;
}

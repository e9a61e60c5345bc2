import type { Budget } from '../common/budget';
import { Problem } from '../common/problem';
import type { Usage } from '../common/usage';
import type { REVIEW_WARNINGS, Warning } from '../common/warning';
import type { AgentName, ChoiceRule, ExecutionMode, UpstreamPolicy } from '../workflow/model';
import type { RunsOn } from '../workflow/runs-on';
import { foldItems } from './items';

/** What clients see of a run. `plait status --json` prints it, so fields are only ever added. */
export interface RunStatus {
  workflow: string;
  /** The file that the last `run` read, relative to the checkout. */
  file: string;
  runNumber: number;
  /** Tells it from another clone's run of the same number. */
  runId: string;
  state: RunState;
  /** Only while `pause` or `stop` keeps tasks from starting. A paused run may still be running. */
  hold?: 'paused' | 'stopped';
  /** Why a running run cannot go on for now, such as a full disk. It keeps trying. */
  problem?: string;
  /** Only on a run that a later one has replaced. */
  superseded?: true;
  executionMode: ExecutionMode;
  /** The commit that tasks start from; null in a shared workspace. */
  base: string | null;
  baseBranch: string | null;
  /** Only while `land` runs the final checks on the merge with this branch. */
  landingCheck?: string;
  /** Only on a run that `land` has landed. */
  landing?: Landing;
  /** Only once `land` has landed some of its tasks by themselves. Oldest first. */
  taskLandings?: TaskLanding[];
  startedAt: string;
  /** Only if its file declares inputs: their values. */
  inputs?: Record<string, string>;
  /** Only with `--after`: the workflow whose result it starts from. */
  after?: string;
  budget?: Budget;
  /** Only if the last event did not get through to the `notify` command: why. */
  notifyFailure?: string;
  usage: Usage;
  integration: TaskStatus;
  /** In file order. */
  tasks: TaskStatus[];
}

export type Landing = LandingCommit | { kind: 'mark' };

/** `tasks` are those that had not landed before. */
export type TaskLanding = Landing & { tasks: string[] };

/** `land` moved `branch` from `before` to `commit`. */
export interface LandingCommit {
  kind: 'merge' | 'squash' | 'linear';
  branch: string;
  before: string;
  commit: string;
}

export type RunState =
  'running' | 'needs-input' | 'failed' | 'stopped' | 'paused' | 'partial' | 'done' | RunEnd;

/** The ways in which a run is closed. Nothing more happens in it, and `run` starts a new one. */
export type RunEnd = 'landed' | 'discarded';

type WaitingReason =
  | 'upstream'
  | 'slot'
  | 'paused'
  | 'not-selected'
  | 'rate-limit'
  | 'earlier-candidate'
  | 'budget'
  | 'after';
export type RunningReason = 'merge' | 'setup' | 'agent' | 'command' | 'check' | 'judge';
type InputReason = 'permission' | 'question' | 'startup' | 'your-turn' | 'conflict';
export type ReviewReason =
  'requested' | 'no-changes' | 'blocked' | 'no-verdict' | (typeof REVIEW_WARNINGS)[number];
export type FailureReason =
  | 'exit'
  | 'check-failed'
  | 'outputs-missing'
  | 'timeout'
  | 'auth'
  | 'api'
  | 'agent-missing'
  | 'agent-too-old'
  | 'workspace'
  | 'list'
  | 'unattended';
/** Why a live session needs a person. */
export interface Attention {
  reason: Exclude<InputReason, 'conflict'>;
  message: string;
}

export type StopReason = 'user' | 'crash';

export type TaskStateView =
  | { state: 'waiting'; reason: WaitingReason }
  | { state: 'running'; reason: RunningReason }
  | { state: 'needs-input'; reason: InputReason }
  | { state: 'review'; reason: ReviewReason | 'choose' }
  | { state: 'failed'; reason: FailureReason | 'none-passed' }
  | { state: 'stopped'; reason: StopReason | 'not-chosen' }
  | { state: 'accepted' | 'skipped'; reason: null };

export type TaskState = TaskStateView['state'];

export type TaskAction =
  'stop' | 'finish' | 'accept' | 'revise' | 'redo' | 'skip' | 'restore' | 'choose';

export type TaskStatus = TaskStateView & {
  id: string;
  title: string;
  dependencies: string[];
  /** Only on a task that a `forEach` has made: the id of the task that has it, and the item. */
  itemOf?: string;
  item?: string;
  /** Only on what `foldItems` makes, which is in no run's `tasks`. */
  items?: TaskStatus[];
  /** Null for a command and for the integration. */
  agent: AgentName | null;
  /** Where the plan has its programs run. */
  runsOn: 'local' | RunsOn['kind'];
  /** Only on an agent's task: what the workflow says. */
  onUpstreamChange?: UpstreamPolicy;
  /** What is being asked, or what went wrong. */
  message: string | null;
  /** Only on a task that a person accepted although a check failed or did not run. */
  overridden?: true;
  /** Whether its present result has landed, by itself or with the run. Its state stays `accepted`. */
  landed: boolean;
  /** When a rate limit is expected to end. */
  resumeAt: string | null;
  /** The commands that apply in this state. */
  actions: TaskAction[];
  /** Whether a process is at work, so that there is a terminal to attach to. */
  live: boolean;
  branch: string | null;
  baseline: string | null;
  commit: string | null;
  /** Tells apart what a person decides about: a result, also one without a commit, or a conflict. */
  resultId: string | null;
  worktree: string | null;
  /** The files of an open conflict, relative to `worktree`. */
  conflicts: string[];
  /** The files whose conflicts were resolved to make its baseline. `redo` opens them again. */
  resolvedConflicts: string[];
  snapshots: string[];
  /** Only once `publish` has put its result on a branch. The integration's is the whole run's. */
  published?: Published;
  warnings: Warning[];
  /** What a person has sent the task, oldest first. An update passes these on; `redo` drops them. */
  revisions: string[];
  lastMessage: string | null;
  /** The useful part of the latest check's output. */
  checkOutput: string | null;
  /** What its checks said of its latest result, as far as they came. */
  checks: CheckStatus[];
  /** Only on a task that has candidates, in the order of the file. */
  candidates?: CandidateStatus[];
  /** Only once one of them has been chosen. */
  choice?: Choice;
  /** The latest tool call of its agent, while that is at work. */
  doing: string | null;
  /** How many files it has changed so far, while it is at work. */
  changedFiles: number | null;
  /** The tasks that its work so far would conflict with, when they are joined. */
  forecast: ConflictForecast[];
  usage: Usage;
  budget?: Budget;
  /** Time at work before `workingSince`; waiting for a person or a limit is not work. */
  workedMs: number;
  /** Set while the task is at work: add the time since to `workedMs` for the elapsed time. */
  workingSince: string | null;
};

export interface CheckStatus {
  kind: 'outputs' | 'command' | 'agent';
  /** The paths, the command, or the agent's name. */
  name: string;
  outcome: 'pass' | 'fail' | 'no-verdict' | 'overridden';
  /** An agent's last message. */
  findings: string | null;
}

/** Its `id` is made up by Plait, and names it in any command that takes a task. */
export type CandidateStatus = TaskStatus & {
  /** The task that it works for. */
  task: string;
  /** Counts from 1. */
  number: number;
  model: string | null;
  /** Whether its result has passed the task's gates, so that it can win. */
  passed: boolean;
  chosen: boolean;
};

export interface Choice {
  /** Its number. */
  candidate: number;
  by: ChoiceRule | 'agent';
  /** The agent's words, or why none had to be asked. */
  reason: string | null;
}

export interface ConflictForecast {
  task: string;
  files: string[];
}

/** A result that `publish` has put on an ordinary branch. */
export interface Published {
  branch: string;
  /** Where `publish` left the branch. */
  commit: string;
  /** False once the task has another result, or none. */
  current: boolean;
  /** Where `commit` was pushed; null if it was not. */
  remote: string | null;
  /** The address of the branch's pull request. */
  pullRequest: string | null;
}

/** What `run` will do with one task, and why. */
export interface TaskForecast {
  id: string;
  /** `maybe`: its upstream runs again, and it follows only if it then inherits another tree. */
  action: 'run' | 'maybe' | 'continue' | 'verify' | 'keep' | 'wait' | 'skip' | 'remove';
  /** A short phrase for people, such as "its prompt changed". */
  why: string;
  /** Whether a result that an agent made and that was accepted is, or may be, given up. */
  discardsAgentWork: boolean;
  /** Only if its agent's work is, or may be, carried to a new baseline: how. */
  keptWork?: 'update' | 'keep';
  /** Only if it starts, or may start, programs that do not run on this machine. */
  runsOn?: RunsOn['kind'];
  image?: string;
}

/** A stretch of time that a task spent in one state. */
export type Span = TaskStateView & { task: string; from: string; to: string | null };

export function isUnderWay(run: RunStatus | undefined): boolean {
  return run?.state === 'running' || run?.state === 'needs-input';
}

/** Whether a process is at work, or will be without a person. */
export function isBusy(run: RunStatus): boolean {
  return run.state === 'running' || allTasksOf(run).some(hasLiveTerminal);
}

export function isClosed({ state }: Pick<RunStatus, 'state'>): boolean {
  return state === 'landed' || state === 'discarded';
}

/** Whether it has come to its end with success. */
export function isFinished({ state }: Pick<RunStatus, 'state'>): boolean {
  return state === 'done' || state === 'landed';
}

/** A pause is complete once the tasks that were at work have ended. */
export function pauseWord(state: RunState): string {
  return state === 'running' ? 'pausing' : 'paused';
}

/** Whether the tasks after it can go on. */
export function isSettled({ state }: TaskStatus): boolean {
  return state === 'accepted' || state === 'skipped';
}

/** The text of each warning, except one that is already the task's message. */
export function warningsOf({ warnings, message }: TaskStatus): string[] {
  return warnings.map((warning) => warning.message).filter((text) => text !== message);
}

export function allTasksOf(run: RunStatus): TaskStatus[] {
  return [...run.tasks, run.integration];
}

/** False with `integration: false`. Nothing else skips the integration. */
export function isJoined({ integration }: RunStatus): boolean {
  return integration.state !== 'skipped';
}

/** The rows and nodes of a run: its tasks, and the integration if it has one. */
export function shownTasksOf(run: RunStatus): TaskStatus[] {
  return isJoined(run) ? allTasksOf(run) : run.tasks;
}

export function withCandidates(task: TaskStatus): TaskStatus[] {
  return [task, ...(task.candidates ?? [])];
}

/** Its own, or one of its candidates'. */
export function hasLiveTerminal(task: TaskStatus): boolean {
  return withCandidates(task).some(({ live }) => live);
}

export function isCandidate(task: TaskStatus): task is CandidateStatus {
  return 'number' in task;
}

/** A task, a candidate, or the items of a `forEach` as one. */
export function taskIn(run: RunStatus | undefined, id: string): TaskStatus | undefined {
  const tasks = run ? allTasksOf(run) : [];
  const isIt = (task: TaskStatus): boolean => task.id === id;
  return (
    tasks.find(isIt) ??
    tasks.flatMap(({ candidates = [] }) => candidates).find(isIt) ??
    foldItems(
      id,
      tasks.filter(({ itemOf }) => itemOf === id),
    )
  );
}

/** The candidate whose session a person most likely means, if the task has none of its own. */
export function liveCandidateOf({
  live,
  candidates = [],
}: TaskStatus): CandidateStatus | undefined {
  const atWork = live ? [] : candidates.filter((it) => it.live);
  const asking = atWork.filter(({ state }) => state === 'needs-input');
  return [atWork, asking].find(({ length }) => length === 1)?.[0];
}

export function runReplaced(workflow: string, runNumber: number, current: number): Problem {
  return new Problem(
    'other-run',
    `Run ${runNumber} of "${workflow}" has been replaced by run ${current}, so nothing was done.`,
    `Look at run ${current}, and decide there.`,
  );
}

/** `seen` is the task's `resultId` in the status that a person acted on, if they acted on one. */
export function requireResult(seen: string | null | undefined, task: TaskStatus): void {
  if (seen === undefined || seen === task.resultId) return;
  throw new Problem(
    'other-result',
    `The result of "${task.title}" has changed since it was shown, so nothing was done.`,
    'Look at it again, then decide.',
  );
}

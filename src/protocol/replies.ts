import type { ChangedFile } from '../common/changed-file';
import type { RunHistory } from './history';
import { Problem } from '../common/problem';
import type { SnapshotReason } from '../common/revisions';
import { plaitCommand } from '../common/shell-quoting';
import type { AgentName, Diagnostic } from '../workflow/model';
import type { Published, RunState, RunStatus, Span, TaskForecast, TaskStatus } from './status';

/** What the runner answers to each request. An expected failure arrives as a thrown `Problem`. */
export interface Replies {
  /** `hello` and `shutdown` keep their shape in every version, so that any two can meet. */
  hello: { protocol: number; version: string; pid: number };
  doctor: DoctorReport;
  shutdown: { exiting: boolean };
  clean: { worktrees: string[]; branches: string[]; containers: string[] };
  /** Starts `changed` notifications, the first of which describe each current run whole. */
  watch: null;
  /** Null when the workflow has never run. */
  status: RunStatus | null;
  /** The current run of every workflow. */
  statuses: RunStatus[];
  /** Newest first. */
  history: { runNumber: number; state: RunState; startedAt: string }[];
  fullHistory: RunHistory[];
  timeline: Span[];
  /** What `run` would do. Changes nothing. */
  preview: Preview;
  /** Answers once the run is under way. */
  run: { preview: Preview; status: RunStatus };
  pause: RunStatus;
  /** Goes on with what was asked for. Unlike `run`, it reads no file and retries nothing. */
  unpause: RunStatus;
  stop: RunStatus;
  /** Takes back a `run` of these tasks: stops them, and the upstream that nothing else needs. */
  deselect: RunStatus;
  finish: RunStatus;
  /** Settles one file of a conflict that is a person's to resolve. */
  chooseSide: null;
  accept: RunStatus;
  revise: RunStatus;
  redo: RunStatus & { droppedRevisions: string[] };
  skip: RunStatus;
  /** Makes one of a task's candidates the winner. */
  choose: RunStatus;
  /** Makes a snapshot the task's result, for review. */
  restore: RunStatus;
  /** Opens the session of a task in review again, with no message, for the person to type in. */
  resume: RunStatus;
  sync: RunStatus;
  land: RunStatus;
  undoLanding: RunStatus;
  publish: PublishReport;
  discard: DiscardReport;
  pushBoard: BoardExchange;
  fetchBoard: BoardExchange;
  /** Baseline to result for a task; base to integration without one, or to what is accepted so far. */
  changes: Changes & { resolutions: ResolvedConflict[]; soFar?: AcceptedSoFar };
  /** Between two commits or trees. */
  compare: Changes;
  /** Those of a task that still exist, newest first. */
  snapshots: SnapshotChanges[];
  /** Base64, or null when the commit has no such file. */
  readFile: string | null;
  /** A task's terminal as plain text. */
  log: string;
  followLog: null;
  attach: null;
  input: null;
  resize: null;
  focus: null;
  detach: null;
}

/** What the runner sends unasked. */
export interface Notices {
  changed: RunChange;
  /** Sent as a request: the answer tells the runner that the viewer keeps up. */
  output: { viewer: number; data: string };
  /** The viewer's task is no longer live. */
  ended: { viewer: number };
  /** The runner is about to exit on purpose. Also a request, so that all before it is read. */
  closing: null;
}

/** A run's status with only the tasks that changed. `order` comes whenever the set of tasks did. */
export interface RunChange extends Omit<RunStatus, 'tasks'> {
  tasks: TaskStatus[];
  order?: string[];
}

export interface Preview {
  workflow: string;
  runNumber: number;
  /** Whether this starts a new run. */
  fresh: boolean;
  base: string | null;
  /** Set when the base branch has commits that the run's pinned base lacks. */
  baseMoved: { branch: string; commits: number } | null;
  /** The board's tasks whose results come from other runs, and land with this one. */
  carried: string[];
  tasks: TaskForecast[];
  warnings: Diagnostic[];
}

export interface PublishReport extends Published {
  /** The integration, for the whole run. */
  task: string;
  /** False if the branch was published before, and is left as it was. */
  changed: boolean;
  /** What was done with the pull request, if one was asked for. */
  pullRequestAction: 'opened' | 'updated' | 'unchanged' | null;
  status: RunStatus;
}

export interface DiscardReport {
  /** The refs that keep the run's work. */
  snapshots: string[];
  deletedBranches: string[];
  /** Those of the run's own that are checked out somewhere. */
  keptBranches: string[];
  status: RunStatus;
}

/** What a remote has of the board's tasks. */
export interface BoardExchange {
  remote: string;
  /** Those of completed tasks, unless they are marked as landed. */
  results: { task: string; commit: string }[];
  /** What runs have made so far for tasks that are not completed. */
  unfinished: { task: string; commit: string }[];
}

export interface Changes {
  from: string;
  to: string;
  files: ChangedFile[];
}

/** What stands in for the integration of a run that has none. */
export interface AcceptedSoFar {
  /** The accepted tasks whose changes are shown. */
  tasks: string[];
  /** The files in which they conflict. These are shown with conflict markers. */
  conflicts: string[];
}

/** From where the saved work began, to its commit. */
export interface SnapshotChanges extends Changes {
  ref: string;
  /** Null if the Plait that saved it recorded none. */
  reason: SnapshotReason | null;
  savedAt: string;
  /** Whether it is the task's own work, and so can become its result. */
  restorable: boolean;
}

/** From the merge as git left it, with its markers, to the resolution. */
export interface ResolvedConflict extends Changes {
  conflicts: string[];
}

export interface DoctorReport {
  ok: boolean;
  version: string;
  git: { version: string };
  repository: { checkout: string; records: string; worktrees: string };
  runner: { pid: number; version: string; node: string; log: string };
  disk: { records: DiskUse; worktrees: DiskUse };
  agents: AgentReport[];
  /** One for each different `runsOn` in the checkout's workflows. */
  runsOn: RunsOnReport[];
}

export interface RunsOnReport {
  kind: 'container' | 'kubernetes';
  image: string;
  workflows: string[];
  /** Why no task can run there, with the remedy. If set, nothing is known of the image. */
  problem: string | null;
  git: string | null;
  node: string | null;
  /** Those that the image has. */
  agents: Pick<AgentReport, 'name' | 'version' | 'loggedIn'>[];
  /** The names in `passEnv` that have no value. */
  unset: string[];
}

export interface DiskUse {
  bytes: number;
  /** False if counting took too long, so that `bytes` is a lower bound. */
  complete: boolean;
}

export interface AgentReport {
  name: AgentName;
  /** Null when it was not found. */
  path: string | null;
  version: string | null;
  testedVersion: string;
  minimumVersion: string;
  /** Null when that cannot be told. */
  loggedIn: boolean | null;
  remedy: string | null;
}

export function notRunYet(workflow: string): Problem {
  return new Problem(
    'no-run',
    `${workflow} has not run yet.`,
    `Start it with ${plaitCommand('run', workflow)}.`,
  );
}

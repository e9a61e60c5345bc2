import type { Session, SessionRequest, SessionUpdate, ToolServer } from '../agents/agent';
import type { Environment } from '../common/environment';
import type { Conflict, Rev } from '../common/revisions';
import type { Warning, WarningCode } from '../common/warning';
import type { ProcessTerminal, Terminal } from '../terminal/terminal';
import type { AgentChoice } from '../workflow/model';
import type { MergeConclusion } from './worktree/open-merge';

/** Gives tasks a place to work. test/integration/executor holds every executor to this contract. */
export interface Executor {
  /** A workspace that has been set up. If that fails, none is held. */
  open(request: WorkspaceRequest, io: StepIO): Promise<Workspace>;
  /** Gets a free workspace ready, so that an `open` like this one is quick. Returns its ref, if any. */
  prepare(request: WorkspaceRequest, io: StepIO): Promise<string | null>;
  /** A held workspace, as it was left. Null if it has been deleted. */
  reopen(ref: string): Promise<Workspace | null>;
  /** Whether it has since been opened with a `snapshotPrefix` that is not at or below this one. */
  servesAnother(ref: string, snapshotPrefix: string): boolean;
  /** Whatever it holds that is in no result is snapshotted before it is reused. */
  release(ref: string): Promise<void>;
}

/** One whose workspaces are git worktrees, in which a person can take over. */
export interface MergingExecutor extends Executor {
  /** A workspace at `conflict.left`, in which the merge is open. */
  openMerge(request: WorkspaceRequest, conflict: Conflict, io: StepIO): Promise<MergingWorkspace>;
  reopen(ref: string): Promise<MergingWorkspace | null>;
}

export interface MergingWorkspace extends Workspace {
  /** The outcome, or why it is none. With `dropBoth`, it may have neither side's change. */
  concludeMerge(conflict: Conflict, options: { dropBoth: boolean }): Promise<MergeConclusion>;
}

export interface Workspace {
  /** Names it for `reopen` and `release`, also after a restart. */
  readonly ref: string;
  /** Its top folder on this machine. */
  readonly path: string;
  /** Applies a corrected request, and keeps the work. Unless `isSetUp`, its `setup` is run again. */
  update(request: WorkspaceUpdate, io: StepIO): Promise<void>;
  /** Makes its files those of this tree, as uncommitted work. The caller keeps the tree. */
  fill(tree: string): Promise<void>;
  /** `cwd` is a folder in it, from its top. */
  run(command: string, io: StepIO, cwd?: string): Promise<CommandEnd>;
  /** Runs commands until one fails. Where it can, it then undoes what they wrote. */
  check(commands: string[], io: StepIO, cwd?: string): Promise<CommandEnd[]>;
  /** Where it can, it undoes what `work` writes. */
  undoingWrites<T>(work: () => Promise<T>): Promise<T>;
  /** The session stops when the step is aborted. */
  startSession(request: SessionLaunch, io: StepIO): Promise<Session>;
  /**
   * Its files as a tree, and the messages of the commits made in it. `known` is what it held when
   * no work has been done since: the answer of a workspace that does not read its files.
   */
  capture(known: string | null, io: StepIO): Promise<{ tree: string; messages: string[] }>;
  /** Notes that a captured tree has been committed. Returns a snapshot of commits that this drops. */
  settle(result: Rev): Promise<string | null>;
  /** Saves a copy of its own work, and returns that ref. Null if there is none to save. */
  snapshot(): Promise<string | null>;
}

export interface WorkspaceSetup {
  setup: string | null;
  /** With any, `open` skips a setup that has passed in the workspace on the same such files. */
  setupInputs?: string[];
  copy: string[];
  keep: string[];
}

export interface WorkspaceUpdate extends WorkspaceSetup {
  isSetUp?: boolean;
}

export interface WorkspaceRequest extends WorkspaceSetup {
  /** The user's checkout, from which `copy` and submodules come. */
  checkout: string;
  start: Rev;
  /** A branch that is already at `start`, or null for none. */
  branch: string | null;
  snapshotPrefix: string;
  /** A workspace to take if it is free. */
  prefer?: string;
  /** Free workspaces not to take. */
  avoid?: string[];
}

/** What the processes of one step share. */
export interface ProcessIO {
  /** Ends every process, and makes the call that started it throw. */
  readonly signal: AbortSignal;
  environment(cwd: string): Environment;
  /** The task's own `env`, without what it inherits. */
  taskEnv(): Environment;
  terminal(): ProcessTerminal;
  /** Tells that a setup command starts. */
  settingUp(): void;
  /** The warning stays with the task's attempt. The same one is given only once. */
  warn(warning: Warning): void;
  /** Takes back the warnings of this kind, which no longer hold. */
  withdrawWarnings(code: WarningCode): void;
}

/** With what it takes to run them on another machine. */
export interface StepIO extends ProcessIO {
  terminal(): Terminal;
  /** What `environment` inherits. */
  callerEnvironment(): Environment;
  /** What it adds to that, as far as it holds anywhere. */
  ownEnvironment(): Environment;
  /** Tells what it waits for, before a process can start. That time is no work. Null ends the wait. */
  waiting(text: string | null): void;
}

export interface CommandEnd {
  /** One line on the command, how it failed, and its last words. Null if it succeeded. */
  failure: string | null;
  /** What it printed, as plain text. A flood loses its middle. */
  output: string;
}

export interface SessionLaunch {
  agent: AgentChoice;
  /** The user's setting for the agent's program. */
  executable: string | undefined;
  /** Private scratch outside the workspace, the same for every launch of one session. */
  folder: string;
  /** Null, with `resume`, opens the session for the person. */
  prompt: string | null;
  resume: string | null;
  toolServers: ToolServer[];
  /** Whether to tell it how to say that it is done or blocked. */
  statusNote: boolean;
  /** Those that its prompt asks it to choose from. */
  verdicts?: readonly string[];
  /** The commits, trees and refs that its prompt names. */
  revisions?: string[];
  /** The task's own `env`, without what it inherits. */
  taskEnv?: Environment;
  /** The user's checkout. */
  checkout?: string;
  /** A folder in the workspace, from its top. */
  cwd?: string;
  unattended?: boolean;
  metered?: SessionRequest['metered'];
  onUpdate(update: SessionUpdate): void;
}

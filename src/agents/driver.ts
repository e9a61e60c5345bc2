import type * as z from 'zod';
import type { Environment } from '../common/environment';
import type { Usage } from '../common/usage';
import type { ConversationEntry, SessionAttention, SessionOutcome, SessionRequest } from './agent';
import type { NativeDescriptor } from './descriptor';
import type { HookCommand, ToolCall } from './session/hooks';

/**
 * How to start one agent and read its state. Each agent's folder exports one as `driver`, from
 * `driver.ts`. A `Signal` is one thing that the agent has recorded or reported.
 */
export interface Driver<Signal> {
  descriptor: NativeDescriptor;
  /** What the program prints before it exits when asked to resume a session it does not have. */
  unknownSession: RegExp;
  /** Whether, when logged out, it waits at a login screen instead of reporting an error. */
  waitsAtLogin: boolean;
  loggedIn(
    ask: (args: string[]) => Promise<ProgramReply>,
    env: Environment,
  ): Promise<boolean | null>;
  /** The command that stores an API key from `env`, where the program would not use it otherwise. */
  keyLogin?(env: Environment): { args: string[]; input: string } | null;
  /** The program's arguments. It may write files into the launch's folder. */
  commandLine(launch: AgentLaunch): Promise<string[]> | string[];
  /** What it needs in its environment besides. */
  variables?(launch: AgentLaunch): Environment;
  /** One row of its record of a session. */
  conversationRow: z.ZodType<ConversationEntry[]>;
  watch(launch: AgentLaunch): Watcher<Signal>;
  /** Pure. `prompted` tells whether Plait gave this launch a prompt. */
  readState(signals: readonly Signal[], prompted: boolean): Observation;
}

/** The outcome of a short command. The code is null if it could not run or did not end. */
export interface ProgramReply {
  code: number | null;
  output: string;
}

/** A request, made ready: its prompt fits a command line and its environment is clean. */
export interface AgentLaunch extends Omit<SessionRequest, 'terminal' | 'executable' | 'onUpdate'> {
  /** A fresh UUID, for an agent that lets its caller name a new session. */
  id: string;
  /** Epoch milliseconds. Records from before belong to an earlier launch. */
  startedAt: number;
  hook: HookCommand;
  /** Where the session's prompts are that were too long to pass, if it has had any. */
  promptFolder: string | null;
}

export interface Watcher<Signal> {
  /** What the agent has recorded since the last call. */
  collect(): Promise<Signal[]>;
  /** What this launch has spent, as of the last `collect`. */
  usage(): Promise<Usage>;
  /** The absolute paths of the files that it has edited since the last call, as of the last `collect`. */
  takeEdits(): string[];
  /** Its latest tool call, if it has made any since the last call. */
  takeLatestCall(): ToolCall | null;
  /** The file in which the agent keeps this session, once that is known. */
  recordOf(sessionId: string): string | undefined;
  readOsc?(code: number, payload: string): Signal | null;
  readInput?(data: string): Signal | null;
}

export interface Observation {
  state: AgentState;
  /** Null until the session can be resumed. */
  sessionId: string | null;
  /** Whether the user has interrupted the agent or sent a message of their own. */
  steered: boolean;
  lastMessage: string | null;
  /** The message that ended the latest turn. Null while that turn goes on, or if it had none. */
  closingMessage: string | null;
}

export type AgentState =
  /** It has not started on the prompt. If it has `reported` that it runs, it is still loading. */
  | { kind: 'starting'; reported: boolean }
  /** The agent or one of its subagents is in a turn. */
  | { kind: 'working' }
  | { kind: 'asking'; attention: SessionAttention }
  /** It waits for a message: it was interrupted, or has been given none. */
  | { kind: 'idle' }
  /**
   * Its turn is over, but a command or a wake-up that it left behind is not. `commands` are their
   * ids. `subagent`: one that was at work when the turn ended has yet to report.
   */
  | { kind: 'background'; commands: string[]; subagent: boolean }
  | { kind: 'complete' }
  | { kind: 'halted'; outcome: Halt }
  /** An expected signal is missing. The cause is a clause, such as "its hooks do not run". */
  | { kind: 'unreadable'; cause: string };

export type Halt = Extract<SessionOutcome, { kind: 'limited' | 'failed' }>;

/** What to do about an error from any agent's service, by what was at fault. */
export const API_REMEDIES = {
  model: "Correct the task's model, then run it again.",
  credit: "Check the account's credit, then run the task again.",
  request: 'Revise the task, or redo it in a fresh session.',
  service: 'Check the connection and the service, then run the task again.',
};

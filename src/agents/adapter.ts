import type { Environment } from '../common/environment';
import type { Usage } from '../common/usage';
import type { Agent, Attention, Outcome, SessionRequest } from './agent';
import type { HookCommand } from './session/hooks';

/** All that is particular to one agent. `Signal` is whatever it gives away about its state. */
export interface Adapter<Signal> extends Omit<Agent, 'inspect' | 'start'> {
  /** The variables that a session sets for its commands, which must not reach another session. */
  sessionVariables: RegExp;
  /** What the program prints before it exits when asked to resume a session it does not have. */
  unknownSession: RegExp;
  /** Whether, when logged out, it waits at a login screen instead of reporting an error. */
  waitsAtLogin: boolean;
  loggedIn(ask: (args: string[]) => Promise<Answer>, env: Environment): Promise<boolean | null>;
  /** The program's arguments. It may write files into the launch's folder. */
  commandLine(launch: Launch): Promise<string[]> | string[];
  watch(launch: Launch): Watcher<Signal>;
  /** Pure. `prompted` tells whether Plait gave this launch a prompt. */
  judge(signals: readonly Signal[], prompted: boolean): Judgement;
}

/** The outcome of a short command. The code is null if it could not run or did not end. */
export interface Answer {
  code: number | null;
  output: string;
}

/** A request, made ready: its prompt fits a command line and its environment is clean. */
export interface Launch extends Omit<SessionRequest, 'terminal' | 'executable' | 'onUpdate'> {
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
  readOsc?(code: number, payload: string): Signal | null;
  readInput?(data: string): Signal | null;
}

export interface Judgement {
  verdict: Verdict;
  /** Null until the session can be resumed. */
  sessionId: string | null;
  /** Whether the person has interrupted the agent or sent a message of their own. */
  steered: boolean;
  lastMessage: string | null;
}

export type Verdict =
  /** The prompt has not been taken. Once it has `reported` in, stillness suggests no dialog. */
  | { kind: 'starting'; reported: boolean }
  /** The agent or one of its subagents is in a turn. */
  | { kind: 'working' }
  | { kind: 'asking'; attention: Attention }
  /** It waits for a message: it was interrupted, or has been given none. */
  | { kind: 'idle' }
  /** Its turn is over, but a command or a wake-up that it left behind is not. */
  | { kind: 'held' }
  | { kind: 'complete' }
  | { kind: 'halted'; outcome: Halt }
  /** An expected signal is missing. The cause is a clause, such as "its hooks do not run". */
  | { kind: 'unreadable'; cause: string };

export type Halt = Extract<Outcome, { kind: 'limited' | 'failed' }>;

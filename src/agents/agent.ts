import type { Environment } from '../common/environment';
import type { Usage } from '../common/usage';
import type { Blocked } from '../common/warning';
import type { ProcessTerminal } from '../terminal/terminal';
import type { AgentDescriptor, ToolServer } from './descriptor';

export type { ToolServer };

/** A coding agent's program, as the runner sees it. */
export interface Agent extends AgentDescriptor {
  loginRemedy?: string;
  /** Null if the program does not tell. */
  loggedIn(executable: string, env: Environment): Promise<boolean | null>;
  /** For a home that is thrown away: stores an API key from `env`, if the agent takes it no other way. */
  logInWithKey(executable: string, env: Environment): Promise<void>;
  start(request: SessionRequest): Promise<Session>;
  /** What is in one of its records of a session. Nothing, if that is gone. */
  readConversation(record: string): Promise<ConversationEntry[]>;
}

export interface ConversationEntry {
  kind: 'user' | 'agent' | 'call' | 'result' | 'error';
  text: string;
}

/** Null stands for what the program would not tell. */
export interface ProgramInfo {
  version: string | null;
  loggedIn: boolean | null;
}

export interface SessionRequest {
  terminal: ProcessTerminal;
  executable: string;
  cwd: string;
  env: Environment;
  /** Private scratch outside the worktree, the same for every launch of one session. */
  folder: string;
  /** Null, with `resume`, opens the session for the user: then only `finish` ends it. */
  prompt: string | null;
  /** The id of the session to go on in. */
  resume: string | null;
  mode: string | null;
  model: string | null;
  effort: string | null;
  /** Added to the user's own MCP servers for this launch. */
  toolServers?: readonly ToolServer[];
  /** Whether to tell it how to say that it is done or blocked, and to read what it then says. */
  statusNote: boolean;
  /** If its prompt asks for one of these, giving it says that it is done. */
  verdicts?: readonly string[];
  /** The part of `env` that the task itself sets. Only this can turn the agent's memory on. */
  taskEnv?: Environment;
  /** Whether `cwd` is a worktree of the task's own, and not the user's checkout. */
  isolated?: boolean;
  /** Nobody is there, so the dialogs that come before the prompt are settled for this launch. */
  unattended?: boolean;
  /** A budget depends on its usage, which it must therefore report at once: the tokens, or also the cost. */
  metered?: 'tokens' | 'cost';
  onUpdate(update: SessionUpdate): void;
}

export type SessionUpdate =
  /**
   * Sent once it has taken the prompt, and again when the user clears or restarts it. Without an
   * id, it cannot be resumed.
   */
  | { kind: 'session'; id: string | null; record?: string }
  /** The absolute paths of files that an isolated session has just changed with its editing tools. */
  | { kind: 'edited'; files: string[] }
  /** One line about its latest tool call. */
  | { kind: 'doing'; text: string }
  /** Sent only on change. */
  | ({ kind: 'notice' } & SessionNotice)
  /** Sent now and then, so that a long launch shows its cost and a crash loses little of it. */
  | ({ kind: 'progress' } & SessionProgress);

export interface SessionNotice {
  attention: SessionAttention | null;
  /** Why a task that needs nobody is not finished, where its terminal would not show it. */
  note?: string;
}

export interface SessionProgress {
  lastMessage: string | null;
  /** Spent so far in this launch, subagents included. */
  usage: Usage;
}

export interface SessionAttention {
  reason: 'permission' | 'question' | 'startup' | 'your-turn';
  message: string;
}

/** One launch of the agent's program. */
export interface Session {
  /** Resolves after the program and all it started have ended. Never rejects. */
  readonly ended: Promise<SessionEnd>;
  /** Ends it as finished: at once, or when the agent's turn is over. */
  finish(options: { whenIdle: boolean }): void;
  stop(): void;
}

export type SessionEnd = SessionOutcome & SessionProgress;

export type SessionOutcome =
  | { kind: 'finished'; blocked?: Blocked }
  | { kind: 'stopped' }
  /** The agent no longer has the session that was to be resumed. */
  | { kind: 'unknown-session' }
  /** `resumeAt` is in epoch milliseconds. */
  | { kind: 'limited'; resumeAt: number | null; message: string }
  /** The message has the cause and the remedy. */
  | { kind: 'failed'; reason: (typeof SESSION_FAILURES)[number]; message: string };

export const SESSION_FAILURES = ['exit', 'auth', 'api', 'agent-missing', 'agent-too-old'] as const;

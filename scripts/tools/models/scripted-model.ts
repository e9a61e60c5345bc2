import type { IncomingHttpHeaders } from 'node:http';
import type { AgentName } from '../../../src/workflow/model';
import type { Reply } from '../replies';

/** A test holds a turn open by returning a promise that it resolves later. */
export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export interface ModelRequest {
  agent: AgentName;
  /** The conversation's first user message, without the agent's own reminders. */
  prompt: string;
  /** The user text and tool results since the model last spoke. */
  latest: string;
  /** All that the model is sent but its tools, as JSON: also instructions and the notes of hooks. */
  whole: string;
  /** The model's replies so far in this conversation. */
  turn: number;
  subagent: boolean;
  sessionId: string;
  model: string;
  effort: string | null;
}

export type Answer =
  | { status: number; headers?: Record<string, string>; json: object }
  /** One server-sent event that has no name. */
  | { data: object }
  | { events: ({ type: string } & Record<string, unknown>)[] };

/** One agent's model API, and the configuration that points the agent at it. */
export interface ScriptedModel {
  path: string;
  answer(body: unknown, headers: IncomingHttpHeaders, script: Script): Promise<Answer>;
  /** Writes the agent's configuration into `home` and returns the variables it needs. */
  configure(setup: {
    home: string;
    url: string;
    trusted: string[];
  }): Promise<Record<string, string>>;
}

/** What every reply claims to have cost. The input includes the cached part. */
export const TOKENS_PER_REPLY = { input: 1300, cached: 200, output: 50 };

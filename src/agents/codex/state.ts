import * as z from 'zod';
import type { SessionAttention } from '../agent';
import { API_REMEDIES, type Halt, type Observation, type AgentState } from '../driver';
import { describeToolCall, type HookEvent } from '../session/hooks';
import { parseJson } from '../session/json-lines';
import { codex } from './descriptor';
import type { ThreadEvent } from './rollout';

/** The rollouts tell how each thread's turns end. Only the terminal status tells of dialogs. */
export type CodexSignal =
  | { kind: 'hook'; hook: HookEvent }
  | { kind: 'status'; status: TerminalStatus }
  | { kind: 'thread'; thread: string; at: number; event: ThreadEvent };

/** The fields of an OSC 7501 report. Its state is that of the main thread only. */
interface TerminalStatus {
  /** `idle`, `working`, `blocked`, `done`, `error` or `clear`. */
  state: string;
  kind?: string;
  id?: string;
}

type Turn =
  /** `expected`: a subagent was spawned, and its rollout shows no turn yet. */
  | { kind: 'expected' | 'open' | 'aborted' }
  | { kind: 'ended'; at: number; message: string | null; error: TurnError | null };

interface CodexFacts {
  root: string | null;
  /** Each thread's latest turn. */
  turns: Map<string, Turn>;
  commandsRunning: Set<string>;
  commandsEnded: Set<string>;
  status: TerminalStatus | null;
  /** Whether the terminal status has ever shown a turn. */
  began: boolean;
  /** What the next dialog of each kind is about. */
  request: string | null;
  question: string | null;
  /** A question that the main thread asked without waiting for the answer. */
  unanswered: string | null;
  resetsAt: number | null;
  promptPending: boolean;
  /** Whether the latest turn ended without taking the prompt, as when a hook blocks it. */
  promptDropped: boolean;
  resumable: string | null;
  steered: boolean;
  lastMessage: string | null;
}

export function readState(signals: readonly CodexSignal[], prompted: boolean): Observation {
  const facts: CodexFacts = {
    root: null,
    turns: new Map(),
    commandsRunning: new Set(),
    commandsEnded: new Set(),
    status: null,
    began: false,
    request: null,
    question: null,
    unanswered: null,
    resetsAt: null,
    promptPending: prompted,
    promptDropped: false,
    resumable: null,
    steered: false,
    lastMessage: null,
  };
  for (const signal of signals) {
    if (signal.kind === 'hook') applyHook(facts, signal.hook);
    else if (signal.kind === 'status') applyStatus(facts, signal.status);
    else {
      applyThreadEvent(facts, signal.thread, signal.at, signal.event);
      if (signal.thread === facts.root) applyRootEvent(facts, signal.event);
    }
  }
  const { resumable, steered, lastMessage } = facts;
  const turn = facts.turns.get(facts.root ?? '');
  const closingMessage = turn?.kind === 'ended' ? turn.message : null;
  return { state: stateOf(facts), sessionId: resumable, steered, lastMessage, closingMessage };
}

function applyHook(facts: CodexFacts, hook: HookEvent): void {
  if (hook.event === 'PermissionRequest') {
    facts.request = describeToolCall(hook);
  } else if (!hook.subagent && hook.sessionId !== facts.root) {
    if (facts.root !== null) {
      facts.steered = true;
      facts.turns.clear();
    }
    facts.root = hook.sessionId;
  }
}

function applyStatus(facts: CodexFacts, status: TerminalStatus): void {
  if (facts.status?.state === 'blocked' && status.state !== 'blocked') {
    facts.request = facts.question = null;
  }
  facts.status = status;
  facts.began ||= ['working', 'done', 'error'].includes(status.state);
}

function applyThreadEvent(facts: CodexFacts, thread: string, at: number, event: ThreadEvent): void {
  const { turns } = facts;
  switch (event.kind) {
    case 'turn-started':
      turns.set(thread, { kind: 'open' });
      break;
    case 'turn-aborted': {
      // A subagent is interrupted by its parent too, but only the user is left after the turn.
      const main = turns.get(facts.root ?? '');
      if (thread === facts.root || (main?.kind === 'ended' && main.at < at)) facts.steered = true;
      turns.set(thread, { kind: 'aborted' });
      break;
    }
    case 'turn-ended':
      turns.set(thread, { kind: 'ended', at, message: event.message, error: event.error });
      break;
    case 'subagents':
      for (const child of event.threads) {
        if (event.spawned && !turns.has(child)) turns.set(child, { kind: 'expected' });
      }
      break;
    case 'commands-running':
      for (const id of event.ids) facts.commandsRunning.add(id);
      break;
    case 'command-ended':
      facts.commandsEnded.add(event.id);
      break;
    case 'question':
      if (event.blocking) facts.question = event.text;
      break;
    case 'limit-used-up':
      facts.resetsAt = event.resetsAt;
      break;
    default:
  }
}

function applyRootEvent(facts: CodexFacts, event: ThreadEvent): void {
  if (event.kind === 'user-message') {
    const expected = facts.promptPending ? !facts.promptDropped : facts.unanswered !== null;
    if (!expected) facts.steered = true;
    facts.promptPending = facts.promptDropped = false;
    facts.unanswered = null;
    facts.resumable = facts.root;
  }
  if (event.kind === 'question' && !event.blocking) facts.unanswered = event.text;
  if (event.kind === 'turn-ended') {
    facts.lastMessage = event.message ?? facts.lastMessage;
    facts.promptDropped = facts.promptPending;
  }
}

function stateOf(facts: CodexFacts): AgentState {
  const { root, status, turns } = facts;
  if (status?.state === 'blocked') return { kind: 'asking', attention: attentionOf(status, facts) };
  if (status?.state === 'working') return { kind: 'working' };
  if (root === null) {
    if (facts.began) return { kind: 'unreadable', cause: 'its hooks do not run' };
    const reported = status?.state === 'idle';
    return reported && !facts.promptPending ? { kind: 'idle' } : { kind: 'starting', reported };
  }
  if (!facts.began) return { kind: 'unreadable', cause: 'it reports no status to its terminal' };
  const turn = turns.get(root);
  if (turn?.kind !== 'ended' && turn?.kind !== 'aborted') {
    return { kind: 'unreadable', cause: 'its session record shows no end of the turn' };
  }
  const all = [...turns.values()];
  if (all.some(({ kind }) => kind === 'open')) return { kind: 'working' };
  if (all.some(({ kind }) => kind === 'expected')) {
    return { kind: 'unreadable', cause: 'it has no record of one of its subagents' };
  }
  if (turn.kind !== 'ended') return { kind: 'idle' };

  // A subagent's error is its parent's to deal with, unless the parent had already stopped.
  for (const ended of [turn, ...all]) {
    if (ended.kind === 'ended' && ended.error && ended.at >= turn.at) {
      return { kind: 'halted', outcome: haltOf(ended.error, ended.at, facts.resetsAt) };
    }
  }
  if (status?.state === 'error') {
    return { kind: 'unreadable', cause: 'it shows an error that its session record lacks' };
  }
  if (facts.promptDropped) return { kind: 'unreadable', cause: 'it did not take its prompt' };
  if (facts.unanswered !== null) {
    const message = facts.unanswered || 'Codex has a question.';
    return { kind: 'asking', attention: { reason: 'question', message } };
  }
  const commands = [...facts.commandsRunning].filter((id) => !facts.commandsEnded.has(id));
  return commands.length > 0
    ? { kind: 'background', commands, subagent: false }
    : { kind: 'complete' };
}

function attentionOf(
  { kind, id }: TerminalStatus,
  { request, question }: CodexFacts,
): SessionAttention {
  if (id?.startsWith('startup/')) {
    const subject = id === 'startup/hooks' ? 'new hooks' : 'this folder';
    return {
      reason: 'startup',
      message: `Codex asks whether to trust ${subject}. Answer in its terminal.`,
    };
  }
  return kind === 'permission'
    ? { reason: 'permission', message: request ?? 'Codex asks for permission.' }
    : { reason: 'question', message: question ?? 'Codex has a question.' };
}

export interface TurnError {
  message: string;
  /** Codex's name for the kind of error. */
  type: string | null;
  status: number | null;
}

const MINUTE_MS = 60_000;

/** Codex passes on the body of an HTTP 400 as it came. */
const errorBody = z.union([
  z.object({ error: z.object({ message: z.string() }) }).transform(({ error }) => error.message),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
]);

/** `resetsAt` is the latest reset of a limit that the service has called used up, if any. */
export function haltOf(error: TurnError, at: number, resetsAt: number | null): Halt {
  const { type, status } = error;
  const message = parseJson(error.message, errorBody) ?? error.message;
  // An empty account is reported as a limit too, but waiting does not fill it.
  const unpaid = /billing details|out of credits/i.test(message);
  if (
    !unpaid &&
    (type === 'usage_limit_exceeded' || type === 'rate_limit_exceeded' || status === 429)
  ) {
    const exact = resetsAt !== null && resetsAt > at ? resetsAt : null;
    return { kind: 'limited', resumeAt: exact ?? statedReset(message, at), message };
  }
  const cause = `Codex reported: ${message}\n`;
  if (type === 'unauthorized' || status === 401) {
    return { kind: 'failed', reason: 'auth', message: cause + codex.loginRemedy };
  }
  const remedy = unpaid ? API_REMEDIES.credit : remedyFor(error);
  return { kind: 'failed', reason: 'api', message: cause + remedy };
}

function remedyFor({ message, type, status }: TurnError): string {
  if (type === 'context_window_exceeded') return API_REMEDIES.request;
  const unknownModel = /model_not_found|model.{0,200}(not exist|not supported)/i.test(message);
  return status === 404 || unknownModel ? API_REMEDIES.model : API_REMEDIES.service;
}

/** The end of the minute in "Try again at 6:44 PM" or "at Dec 28th, 2026 5:44 PM", in local time. */
function statedReset(message: string, at: number): number | null {
  const stated = /again at (?:(\w{3} \d+)\w\w(, \d{4}) )?(\d+:\d\d [AP]M)/.exec(message);
  if (!stated) return null;
  const [, day, year = '', time = ''] = stated;
  const minute = Date.parse(`${day ? day + year : new Date(at).toDateString()} ${time}`);
  return Number.isNaN(minute) ? null : minute + MINUTE_MS;
}

import type { SessionAttention } from '../agent';
import { API_REMEDIES, type Halt, type Observation, type AgentState } from '../driver';
import { describeToolCall, type HookEvent, type ToolCall } from '../session/hooks';
import { claude } from './descriptor';

const REMEDIES = new Map([
  ['model_not_found', API_REMEDIES.model],
  ['billing_error', API_REMEDIES.credit],
  ['invalid_request', API_REMEDIES.request],
]);

/** Hooks tell what happened, and the status file what is true now. Neither is enough alone. */
export type ClaudeSignal =
  | { kind: 'hook'; hook: HookEvent }
  /** Null once the status file has gone, or says something unknown. */
  | { kind: 'status'; status: ClaudeStatus | null }
  /** The transcript's latest reply has become an error, or has ceased to be one. */
  | { kind: 'reply'; error: ApiError | null }
  /** The transcript's oldest tool call without a result. Some approvals raise no hook. */
  | { kind: 'call'; call: ToolCall | null }
  /** The user pressed Enter. */
  | { kind: 'enter' };

export interface ClaudeStatus {
  sessionId: string;
  /** `shell`: the turn is over and a background command runs. A subagent counts as `busy`. */
  status: 'busy' | 'waiting' | 'shell' | 'idle';
  waitingFor?: string;
}

export interface ApiError {
  type: string;
  message: string;
  resetsAt: number | null;
}

interface ClaudeFacts {
  /** The session that the hooks speak of; null while none has run. */
  current: string | null;
  resumable: string | null;
  /** The main agent's latest UserPromptSubmit, Stop, StopFailure or Interrupt. */
  turn: HookEvent | null;
  wakeUps: string[];
  request: HookEvent | null;
  call: ToolCall | null;
  status: ClaudeStatus | null;
  error: ApiError | null;
  promptPending: boolean;
  steered: boolean;
  lastMessage: string | null;
  /** Never reset: a key is known at once, but the hook of the prompt before it only at the next poll. */
  enterPressed: boolean;
  enterSinceChange: boolean;
  /** Whether the open dialog came up with nobody asking for it. */
  unprompted: boolean;
}

export function readState(signals: readonly ClaudeSignal[], prompted: boolean): Observation {
  const facts: ClaudeFacts = {
    current: null,
    resumable: null,
    turn: null,
    wakeUps: [],
    request: null,
    call: null,
    status: null,
    error: null,
    promptPending: prompted,
    steered: false,
    lastMessage: null,
    enterPressed: false,
    enterSinceChange: false,
    unprompted: false,
  };
  for (const signal of signals) {
    if (signal.kind === 'hook') applyHook(facts, signal.hook);
    else if (signal.kind === 'status') applyStatus(facts, signal.status);
    else if (signal.kind === 'reply') facts.error = signal.error;
    else if (signal.kind === 'call') facts.call = signal.call;
    else facts.enterPressed = facts.enterSinceChange = true;
  }
  const { resumable, steered, lastMessage, turn } = facts;
  const closingMessage = turn?.event === 'Stop' ? (turn.message ?? null) : null;
  return { state: stateOf(facts), sessionId: resumable, steered, lastMessage, closingMessage };
}

function applyHook(facts: ClaudeFacts, hook: HookEvent): void {
  if (hook.event === 'PermissionRequest') facts.request = hook;
  if (hook.event === 'PermissionRequest' || hook.subagent) return;
  if (hook.event === 'SessionStart') {
    // Compaction starts the same session again; `/clear` and `/resume` start another.
    if (facts.current !== null && facts.current !== hook.sessionId) {
      Object.assign(facts, { turn: null, error: null, promptPending: false, steered: true });
    }
    facts.current = hook.sessionId;
    return;
  }
  facts.current = facts.resumable = hook.sessionId;
  facts.turn = hook;
  if (hook.event === 'UserPromptSubmit') applyPrompt(facts, hook.prompt ?? '');
  if (hook.event === 'Interrupt') facts.steered = true;
  if (hook.event === 'Stop') {
    facts.wakeUps = hook.wakeUps ?? [];
    facts.lastMessage = hook.message ?? facts.lastMessage;
    facts.enterSinceChange = false;
  }
}

function applyPrompt(facts: ClaudeFacts, prompt: string): void {
  if (prompt.startsWith('<task-notification>') || facts.wakeUps.includes(prompt)) return;
  if (facts.promptPending) facts.promptPending = false;
  else if (facts.enterPressed) facts.steered = true;
}

function applyStatus(facts: ClaudeFacts, status: ClaudeStatus | null): void {
  if (facts.status?.status === 'waiting' && status?.status !== 'waiting') facts.request = null;
  if (facts.current === null && status?.status === 'busy') facts.resumable = status.sessionId;
  facts.status = status;
  facts.unprompted = !facts.enterSinceChange;
  facts.enterSinceChange = false;
}

function stateOf(facts: ClaudeFacts): AgentState {
  const { turn, status } = facts;
  if (status?.status === 'waiting' && !isOfferAfterTurn(facts)) {
    return { kind: 'asking', attention: attentionOf(facts) };
  }
  if (status?.status === 'busy') return { kind: 'working' };
  if (facts.current === null) {
    return status
      ? { kind: 'unreadable', cause: 'its hooks do not run' }
      : { kind: 'starting', reported: false };
  }
  if (!turn) return facts.promptPending ? { kind: 'starting', reported: true } : { kind: 'idle' };
  if (turn.event === 'Interrupt') return { kind: 'idle' };
  if (turn.event === 'StopFailure') {
    const reported = { type: turn.error ?? '', message: turn.message ?? '', resetsAt: null };
    return { kind: 'halted', outcome: haltOf(facts.error ?? reported) };
  }
  // The user's own Stop hook can prolong a turn into an error, whose hook may be slow to come.
  if (facts.error && turn.event === 'Stop') return { kind: 'halted', outcome: haltOf(facts.error) };
  if (!status) return { kind: 'unreadable', cause: 'its status file is missing or unreadable' };
  if (turn.event !== 'Stop') return { kind: 'unreadable', cause: 'it is idle in mid-turn' };
  // An offer hides whether a command runs; the list at Stop may name one that was killed since.
  const command =
    status.status === 'waiting' ? turn.backgroundTasks?.length : status.status === 'shell';
  if (!command && facts.wakeUps.length === 0) return { kind: 'complete' };
  // A subagent's report would have started another turn.
  const subagent = Boolean(command) && turn.backgroundTasks?.includes('subagent') === true;
  return { kind: 'background', commands: turn.backgroundIds ?? [], subagent };
}

/** An idle screen may show an offer, such as of another default mode, which needs no answer. */
function isOfferAfterTurn({ status, unprompted, turn, call }: ClaudeFacts): boolean {
  const over = turn?.event === 'StopFailure' || turn?.event === 'Stop';
  // With work under way, the dialog may be what holds it up.
  const atWork = call !== null || turn?.backgroundTasks?.includes('subagent') === true;
  return over && !atWork && unprompted && status?.waitingFor === 'dialog open';
}

function attentionOf({ status, request, call, promptPending }: ClaudeFacts): SessionAttention {
  if (status?.waitingFor === 'permission prompt') {
    const about = request ?? call;
    const message = about ? describeToolCall(about) : 'Claude Code asks for permission.';
    return { reason: 'permission', message };
  }
  if (request?.tool === 'AskUserQuestion' && request.subject) {
    return { reason: 'question', message: request.subject };
  }
  const reason = promptPending && !request ? 'startup' : 'question';
  return { reason, message: 'Claude Code shows a dialog. Answer it in its terminal.' };
}

function haltOf({ type, message, resetsAt }: ApiError): Halt {
  if (type === 'rate_limit') return { kind: 'limited', resumeAt: resetsAt, message };
  const cause = `Claude Code reported: ${message || type}\n`;
  if (type === 'authentication_failed') {
    return { kind: 'failed', reason: 'auth', message: cause + claude.loginRemedy };
  }
  const remedy = REMEDIES.get(type) ?? API_REMEDIES.service;
  return { kind: 'failed', reason: 'api', message: cause + remedy };
}

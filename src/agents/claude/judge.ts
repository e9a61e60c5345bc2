import type { Halt, Judgement, Verdict } from '../adapter';
import type { Attention } from '../agent';
import { describeToolCall, type HookEvent, type ToolCall } from '../session/hooks';
import { API_REMEDIES } from '../session/remedies';

export const LOGIN_REMEDY = 'Log in with "claude auth login".';

const REMEDIES = new Map([
  ['model_not_found', API_REMEDIES.model],
  ['billing_error', API_REMEDIES.credit],
  ['invalid_request', API_REMEDIES.request],
]);

/** Hooks tell what happened, and the status file what is true now. Neither is enough alone. */
export type Signal =
  | { kind: 'hook'; hook: HookEvent }
  /** Null once the status file has gone, or says something unknown. */
  | { kind: 'status'; status: Status | null }
  /** The transcript's latest reply has become an error, or has ceased to be one. */
  | { kind: 'reply'; error: ApiError | null }
  /** The transcript's oldest tool call without a result. Some approvals raise no hook. */
  | { kind: 'call'; call: ToolCall | null }
  /** The person pressed Enter. */
  | { kind: 'enter' };

export interface Status {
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

interface State {
  /** The session that the hooks speak of; null while none has run. */
  current: string | null;
  resumable: string | null;
  /** The main agent's latest UserPromptSubmit, Stop, StopFailure or Interrupt. */
  turn: HookEvent | null;
  wakeUps: string[];
  request: HookEvent | null;
  call: ToolCall | null;
  status: Status | null;
  error: ApiError | null;
  promptPending: boolean;
  steered: boolean;
  lastMessage: string | null;
  enterSincePrompt: boolean;
  enterSinceChange: boolean;
  /** Whether the open dialog came up with nobody asking for it. */
  unbidden: boolean;
}

export function judge(signals: readonly Signal[], prompted: boolean): Judgement {
  const state: State = {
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
    enterSincePrompt: false,
    enterSinceChange: false,
    unbidden: false,
  };
  for (const signal of signals) {
    if (signal.kind === 'hook') applyHook(state, signal.hook);
    else if (signal.kind === 'status') applyStatus(state, signal.status);
    else if (signal.kind === 'reply') state.error = signal.error;
    else if (signal.kind === 'call') state.call = signal.call;
    else state.enterSincePrompt = state.enterSinceChange = true;
  }
  const { resumable, steered, lastMessage } = state;
  return { verdict: verdictOf(state), sessionId: resumable, steered, lastMessage };
}

function applyHook(state: State, hook: HookEvent): void {
  if (hook.event === 'PermissionRequest') state.request = hook;
  if (hook.event === 'PermissionRequest' || hook.subagent) return;
  if (hook.event === 'SessionStart') {
    // Compaction starts the same session again; `/clear` and `/resume` start another.
    if (state.current !== null && state.current !== hook.sessionId) {
      Object.assign(state, { turn: null, error: null, promptPending: false, steered: true });
    }
    state.current = hook.sessionId;
    return;
  }
  state.current = state.resumable = hook.sessionId;
  state.turn = hook;
  if (hook.event === 'UserPromptSubmit') applyPrompt(state, hook.prompt ?? '');
  if (hook.event === 'Interrupt') state.steered = true;
  if (hook.event === 'Stop') {
    state.wakeUps = hook.wakeUps ?? [];
    state.lastMessage = hook.message ?? state.lastMessage;
    state.enterSinceChange = false;
  }
}

function applyPrompt(state: State, prompt: string): void {
  if (prompt.startsWith('<task-notification>') || state.wakeUps.includes(prompt)) return;
  if (state.promptPending) state.promptPending = false;
  else if (state.enterSincePrompt) state.steered = true;
  state.enterSincePrompt = false;
}

function applyStatus(state: State, status: Status | null): void {
  if (state.status?.status === 'waiting' && status?.status !== 'waiting') state.request = null;
  if (state.current === null && status?.status === 'busy') state.resumable = status.sessionId;
  state.status = status;
  state.unbidden = !state.enterSinceChange;
  state.enterSinceChange = false;
}

function verdictOf(state: State): Verdict {
  const { turn, status } = state;
  if (status?.status === 'waiting' && !isOfferAfterTurn(state)) {
    return { kind: 'asking', attention: attentionOf(state) };
  }
  if (status?.status === 'busy') return { kind: 'working' };
  if (state.current === null) {
    return status
      ? { kind: 'unreadable', cause: 'its hooks do not run' }
      : { kind: 'starting', reported: false };
  }
  if (!turn) return state.promptPending ? { kind: 'starting', reported: true } : { kind: 'idle' };
  if (turn.event === 'Interrupt') return { kind: 'idle' };
  if (turn.event === 'StopFailure') {
    const reported = { type: turn.error ?? '', message: turn.message ?? '', resetsAt: null };
    return { kind: 'halted', outcome: haltOf(state.error ?? reported) };
  }
  // The person's own Stop hook can prolong a turn into an error, whose hook may be slow to come.
  if (state.error && turn.event === 'Stop') return { kind: 'halted', outcome: haltOf(state.error) };
  if (!status) return { kind: 'unreadable', cause: 'its status file is missing or unreadable' };
  if (turn.event !== 'Stop') return { kind: 'unreadable', cause: 'it is idle in mid-turn' };
  // An offer hides whether a command runs; the list at Stop may name one that was killed since.
  const command =
    status.status === 'waiting' ? turn.backgroundTasks?.length : status.status === 'shell';
  return { kind: command || state.wakeUps.length > 0 ? 'held' : 'complete' };
}

/** An idle screen may show an offer, such as of another default mode, which needs no answer. */
function isOfferAfterTurn({ status, unbidden, turn, call }: State): boolean {
  const over = turn?.event === 'StopFailure' || turn?.event === 'Stop';
  // With work under way, the dialog may be what holds it up.
  const atWork = call !== null || turn?.backgroundTasks?.includes('subagent') === true;
  return over && !atWork && unbidden && status?.waitingFor === 'dialog open';
}

function attentionOf({ status, request, call, promptPending }: State): Attention {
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
    return { kind: 'failed', reason: 'auth', message: cause + LOGIN_REMEDY };
  }
  const remedy = REMEDIES.get(type) ?? API_REMEDIES.service;
  return { kind: 'failed', reason: 'api', message: cause + remedy };
}

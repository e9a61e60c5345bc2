import type { Judgement, Verdict } from '../adapter';
import type { Attention } from '../agent';
import { describeToolCall, type HookEvent } from '../session/hooks';
import { haltOf, type TurnError } from './errors';
import type { ThreadEvent } from './rollout';

/** The rollouts tell how each thread's turns end. Only the terminal status tells of dialogs. */
export type Signal =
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
  | { kind: 'ended'; at: number; error: TurnError | null };

interface State {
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

export function judge(signals: readonly Signal[], prompted: boolean): Judgement {
  const state: State = {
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
    if (signal.kind === 'hook') applyHook(state, signal.hook);
    else if (signal.kind === 'status') applyStatus(state, signal.status);
    else {
      applyThreadEvent(state, signal.thread, signal.at, signal.event);
      if (signal.thread === state.root) applyRootEvent(state, signal.event);
    }
  }
  const { resumable, steered, lastMessage } = state;
  return { verdict: verdictOf(state), sessionId: resumable, steered, lastMessage };
}

function applyHook(state: State, hook: HookEvent): void {
  if (hook.event === 'PermissionRequest') {
    state.request = describeToolCall(hook);
  } else if (!hook.subagent && hook.sessionId !== state.root) {
    if (state.root !== null) {
      state.steered = true;
      state.turns.clear();
    }
    state.root = hook.sessionId;
  }
}

function applyStatus(state: State, status: TerminalStatus): void {
  if (state.status?.state === 'blocked' && status.state !== 'blocked') {
    state.request = state.question = null;
  }
  state.status = status;
  state.began ||= ['working', 'done', 'error'].includes(status.state);
}

function applyThreadEvent(state: State, thread: string, at: number, event: ThreadEvent): void {
  const { turns } = state;
  switch (event.kind) {
    case 'turn-started':
      turns.set(thread, { kind: 'open' });
      break;
    case 'turn-aborted': {
      // A subagent is interrupted by its parent too, but only the person is left after the turn.
      const main = turns.get(state.root ?? '');
      if (thread === state.root || (main?.kind === 'ended' && main.at < at)) state.steered = true;
      turns.set(thread, { kind: 'aborted' });
      break;
    }
    case 'turn-ended':
      turns.set(thread, { kind: 'ended', at, error: event.error });
      break;
    case 'subagents':
      for (const child of event.threads) {
        if (event.spawned && !turns.has(child)) turns.set(child, { kind: 'expected' });
      }
      break;
    case 'commands-running':
      for (const id of event.ids) state.commandsRunning.add(id);
      break;
    case 'command-ended':
      state.commandsEnded.add(event.id);
      break;
    case 'question':
      if (event.blocking) state.question = event.text;
      break;
    case 'limit-used-up':
      state.resetsAt = event.resetsAt;
      break;
    default:
  }
}

function applyRootEvent(state: State, event: ThreadEvent): void {
  if (event.kind === 'user-message') {
    const expected = state.promptPending ? !state.promptDropped : state.unanswered !== null;
    if (!expected) state.steered = true;
    state.promptPending = state.promptDropped = false;
    state.unanswered = null;
    state.resumable = state.root;
  }
  if (event.kind === 'question' && !event.blocking) state.unanswered = event.text;
  if (event.kind === 'turn-ended') {
    state.lastMessage = event.message ?? state.lastMessage;
    state.promptDropped = state.promptPending;
  }
}

function verdictOf(state: State): Verdict {
  const { root, status, turns } = state;
  if (status?.state === 'blocked') return { kind: 'asking', attention: attentionOf(status, state) };
  if (status?.state === 'working') return { kind: 'working' };
  if (root === null) {
    if (state.began) return { kind: 'unreadable', cause: 'its hooks do not run' };
    const reported = status?.state === 'idle';
    return reported && !state.promptPending ? { kind: 'idle' } : { kind: 'starting', reported };
  }
  if (!state.began) return { kind: 'unreadable', cause: 'it reports no status to its terminal' };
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
      return { kind: 'halted', outcome: haltOf(ended.error, ended.at, state.resetsAt) };
    }
  }
  if (status?.state === 'error') {
    return { kind: 'unreadable', cause: 'it shows an error that its session record lacks' };
  }
  if (state.promptDropped) return { kind: 'unreadable', cause: 'it did not take its prompt' };
  if (state.unanswered !== null) {
    const message = state.unanswered || 'Codex has a question.';
    return { kind: 'asking', attention: { reason: 'question', message } };
  }
  const running = [...state.commandsRunning].some((id) => !state.commandsEnded.has(id));
  return { kind: running ? 'held' : 'complete' };
}

function attentionOf({ kind, id }: TerminalStatus, { request, question }: State): Attention {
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

import { availableParallelism, loadavg } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import type { SessionNotice, SessionOutcome } from '../agent';
import type { AgentState } from '../driver';
import type { Closing } from './closing-line';
import type { Typing } from './draft';

/** Its times are since the last signal, in milliseconds of an unloaded machine. */
export interface SessionSituation {
  label: string;
  state: AgentState;
  unchangedMs: number;
  /** The longest that the program has left its screen alone; zero until it has drawn. */
  quietMs: number;
  /** How long the same background work has held the task open, by the real clock. */
  heldMs: number;
  /** How the latest turn's last message ends. Null if it does not say, or is not to be read. */
  closing: Closing | null;
  /** `opened`: the session was opened for the user. `steered`: they stepped into Plait's. */
  user: 'absent' | 'steered' | 'opened';
  typing: Typing;
  finishWhenIdle: boolean;
}

/** Null leaves things as they are, because it is too soon to tell. */
export type SessionAction = SessionNotice | { end: SessionOutcome } | null;

/** Gives a hook time to answer the dialog, or to say what it is about. */
const ASKING_MS = 400;
/** Both agents look idle for some 50 ms between one turn and the next that starts by itself. */
export const SETTLED_MS = 1000;
/** An agent at work animates its screen, so a screen that is still this long means that it waits. */
export const QUIET_MS = 5000;
/** For a program that never draws, never stops drawing, or is loading an MCP server. */
const LONGEST_WAIT_MS = 60_000;
/** Background work that lasts longer may be a server, which never ends. */
const LONGEST_HOLD_MS = 10 * 60_000;

/** What to do about the agent's state. It is the same for every agent. */
export function decide(situation: SessionSituation): SessionAction {
  const { label, state, unchangedMs, quietMs, finishWhenIdle } = situation;
  const loading = state.kind === 'starting' && state.reported;
  const stuck = (quietMs >= QUIET_MS && !loading) || unchangedMs >= LONGEST_WAIT_MS;
  switch (state.kind) {
    case 'working':
      return { attention: null };
    case 'asking':
      return unchangedMs >= ASKING_MS ? { attention: state.attention } : null;
    case 'starting': {
      const message = `${label} has not started on its prompt. See its terminal for a dialog, such as folder trust or login.`;
      return { attention: stuck ? { reason: 'startup', message } : null };
    }
    case 'unreadable':
      if (!stuck) return { attention: null };
      // A screen that still moves may be that of a long turn.
      if (finishWhenIdle && quietMs >= QUIET_MS) return finished(situation);
      return yourTurn(`Plait cannot tell whether ${label} is done, because ${state.cause}.`);
    default:
      return unchangedMs >= SETTLED_MS ? afterTurn(situation) : null;
  }
}

function afterTurn(situation: SessionSituation): SessionAction {
  const { label, state, user, finishWhenIdle, closing, heldMs, typing } = situation;
  if (typing === 'erased' && !finishWhenIdle) return null;
  if (state.kind === 'halted') {
    const { outcome } = state;
    // A user at the terminal can log in or try again. Plait waits for a limit itself.
    const leftToUser =
      user === 'opened' || typing === 'unsent' || (user === 'steered' && outcome.kind === 'failed');
    if (!leftToUser || finishWhenIdle) return { end: outcome };
    return { attention: { reason: 'your-turn', message: outcome.message } };
  }
  if (finishWhenIdle) return finished(situation);
  if (user !== 'absent' || typing === 'unsent' || state.kind === 'idle') {
    return yourTurn(`${label} is waiting for you.`);
  }
  if (state.kind !== 'background') return finished(situation);
  const saidSo = closing !== null && closing.kind !== 'question';
  if (saidSo && !state.subagent) return finished(situation);
  if (heldMs >= LONGEST_HOLD_MS) {
    const message = `${label} has ended its turn, but a background command or a scheduled wake-up has held the task open for ten minutes. If the work is done, finish the task. Otherwise wait: the task goes on by itself when the background work ends.`;
    return { attention: { reason: 'your-turn', message } };
  }
  const note = `${label} has ended its turn, but a background command or a scheduled wake-up holds the task open. If you do not want to wait for it, finish the task.`;
  return { attention: null, note };
}

function finished({ closing, finishWhenIdle }: SessionSituation): SessionAction {
  // A person who asked to finish has no need of a guess, but must hear that the agent is blocked.
  const blocked = closing?.kind === 'stated' || (closing?.kind === 'question' && !finishWhenIdle);
  return { end: { kind: 'finished', ...(blocked && { blocked: closing }) } };
}

function yourTurn(cause: string): SessionAction {
  const message = `${cause} Reply in its terminal, or finish the task.`;
  return { attention: { reason: 'your-turn', message } };
}

/**
 * Measures how long background work has held a task open. It starts again only when a command has
 * begun or ended, so the turns of a recurring wake-up do not put it back.
 */
export class HoldClock {
  #commands: string | null = null;
  #since = 0;

  read(state: AgentState, now: number): number {
    if (state.kind !== 'background') return 0;
    const commands = state.commands.toSorted().join();
    if (commands !== this.#commands) [this.#commands, this.#since] = [commands, now];
    return now - this.#since;
  }
}

const MAX_SLOWDOWN = 4;
/** A longer gap between readings means that the machine slept, and the program with it. */
const MAX_STEP_MS = 500;

/** Measures how long a program has been still. It runs slow while the machine is overloaded. */
export class Stopwatch {
  #readAt = performance.now();
  #drawn = false;
  #unchangedMs = 0;
  #silentMs = 0;
  #quietMs = 0;
  #totalMs = 0;

  /** Up to the last reading, across restarts. */
  get totalMs(): number {
    return this.#totalMs;
  }

  restart(): void {
    this.read();
    this.#unchangedMs = this.#silentMs = this.#quietMs = 0;
  }

  noteOutput(data: string): void {
    this.#silentMs = 0;
    // Before it draws, a program questions the terminal in sequences that hold no words.
    this.#drawn ||= /\p{L}{4}/u.test(stripVTControlCharacters(data));
  }

  read(): { unchangedMs: number; quietMs: number } {
    const now = performance.now();
    const load = (loadavg()[0] ?? 0) / availableParallelism();
    const slowdown = Math.min(Math.max(load, 1), MAX_SLOWDOWN);
    const step = Math.min(now - this.#readAt, MAX_STEP_MS) / slowdown;
    this.#readAt = now;
    this.#totalMs += step;
    this.#unchangedMs += step;
    if (this.#drawn) this.#silentMs += step;
    this.#quietMs = Math.max(this.#quietMs, this.#silentMs);
    return { unchangedMs: this.#unchangedMs, quietMs: this.#quietMs };
  }
}

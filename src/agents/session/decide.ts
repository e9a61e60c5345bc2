import { availableParallelism, loadavg } from 'node:os';
import { stripVTControlCharacters } from 'node:util';
import type { SessionNotice, SessionOutcome } from '../agent';
import type { AgentState } from '../driver';

/** All times are since the last signal, in milliseconds of an unloaded machine. */
export interface SessionSituation {
  label: string;
  state: AgentState;
  unchangedMs: number;
  /** The longest that the program has left its screen alone; zero until it has drawn. */
  quietMs: number;
  /** `opened`: the session was opened for the user. `steered`: they stepped into Plait's. */
  person: 'absent' | 'steered' | 'opened';
  finishWhenIdle: boolean;
}

/** Null leaves things as they are, because it is too soon to tell. */
export type SessionAction = SessionNotice | { end: SessionOutcome } | null;

/** A dialog that a hook answers, or whose hook is yet to name it, is not worth a notification. */
const ASKING_MS = 400;
/** Both agents look idle for some 50 ms between one turn and the next that starts by itself. */
export const SETTLED_MS = 1000;
/** An agent at work animates its screen, so this much stillness means that it waits. */
export const QUIET_MS = 5000;
/** For a program that waits without ever drawing, without ever ceasing to, or for an MCP server. */
const LONGEST_WAIT_MS = 60_000;

const FINISHED: SessionAction = { end: { kind: 'finished' } };

/** What to do about a state. It is the same for every agent. */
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
      if (finishWhenIdle && quietMs >= QUIET_MS) return FINISHED;
      return yourTurn(`Plait cannot tell whether ${label} is done, because ${state.cause}.`);
    default:
      return unchangedMs >= SETTLED_MS ? afterTurn(situation) : null;
  }
}

function afterTurn({ label, state, person, finishWhenIdle }: SessionSituation): SessionAction {
  if (state.kind === 'halted') {
    const { outcome } = state;
    // Whoever is talking to the agent can log in or try again, but need not sit out a limit.
    const leftToPerson = person === 'opened' || (person === 'steered' && outcome.kind === 'failed');
    if (!leftToPerson || finishWhenIdle) return { end: outcome };
    return { attention: { reason: 'your-turn', message: outcome.message } };
  }
  if (finishWhenIdle) return FINISHED;
  if (person !== 'absent' || state.kind === 'idle') return yourTurn(`${label} is waiting for you.`);
  if (state.kind === 'complete') return FINISHED;
  const note = `${label} has ended its turn, but a background command or a wake-up holds the task open. If that is meant to go on for ever, finish the task.`;
  return { attention: null, note };
}

function yourTurn(cause: string): SessionAction {
  const message = `${cause} Reply in its terminal, or finish the task.`;
  return { attention: { reason: 'your-turn', message } };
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

  restart(): void {
    this.#readAt = performance.now();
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
    this.#unchangedMs += step;
    if (this.#drawn) this.#silentMs += step;
    this.#quietMs = Math.max(this.#quietMs, this.#silentMs);
    return { unchangedMs: this.#unchangedMs, quietMs: this.#quietMs };
  }
}

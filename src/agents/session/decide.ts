import type { Verdict } from '../adapter';
import type { Notice, Outcome } from '../agent';

/** All times are since the last signal, in milliseconds of an unloaded machine. */
export interface Situation {
  label: string;
  verdict: Verdict;
  heldMs: number;
  /** The longest that the program has left its screen alone; zero until it has drawn. */
  quietMs: number;
  /** `opened`: the session was opened for the person. `steered`: they stepped into Plait's. */
  person: 'absent' | 'steered' | 'opened';
  finishWhenIdle: boolean;
}

/** Null leaves things as they are, because it is too soon to tell. */
export type Decision = Notice | { end: Outcome } | null;

/** A dialog that a hook answers, or whose hook is yet to name it, is not worth a notification. */
const ASKING_MS = 400;
/** Both agents look idle for some 50 ms between one turn and the next that starts by itself. */
const SETTLED_MS = 1000;
/** An agent at work animates its screen, so this much stillness means that it waits. */
const QUIET_MS = 5000;
/** For a program that waits without ever drawing, without ever ceasing to, or for an MCP server. */
const PATIENCE_MS = 60_000;

const FINISHED: Decision = { end: { kind: 'finished' } };

/** What to do about a verdict. It is the same for every agent. */
export function decide(situation: Situation): Decision {
  const { label, verdict, heldMs, quietMs, finishWhenIdle } = situation;
  const loading = verdict.kind === 'starting' && verdict.reported;
  const stuck = (quietMs >= QUIET_MS && !loading) || heldMs >= PATIENCE_MS;
  switch (verdict.kind) {
    case 'working':
      return { attention: null };
    case 'asking':
      return heldMs >= ASKING_MS ? { attention: verdict.attention } : null;
    case 'starting': {
      const message = `${label} has not started on its prompt. See its terminal for a dialog, such as folder trust or login.`;
      return { attention: stuck ? { reason: 'startup', message } : null };
    }
    case 'unreadable':
      if (!stuck) return { attention: null };
      // A screen that still moves may be that of a long turn.
      if (finishWhenIdle && quietMs >= QUIET_MS) return FINISHED;
      return yourTurn(`Plait cannot tell whether ${label} is done, because ${verdict.cause}.`);
    default:
      return heldMs >= SETTLED_MS ? afterTurn(situation) : null;
  }
}

function afterTurn({ label, verdict, person, finishWhenIdle }: Situation): Decision {
  if (verdict.kind === 'halted') {
    const { outcome } = verdict;
    // Whoever is talking to the agent can log in or try again, but need not sit out a limit.
    const leftToPerson = person === 'opened' || (person === 'steered' && outcome.kind === 'failed');
    if (!leftToPerson || finishWhenIdle) return { end: outcome };
    return { attention: { reason: 'your-turn', message: outcome.message } };
  }
  if (finishWhenIdle) return FINISHED;
  if (person !== 'absent' || verdict.kind === 'idle')
    return yourTurn(`${label} is waiting for you.`);
  if (verdict.kind === 'complete') return FINISHED;
  const note = `${label} has ended its turn, but a background command or a wake-up holds the task open. If that is meant to go on for ever, finish the task.`;
  return { attention: null, note };
}

function yourTurn(cause: string): Decision {
  const message = `${cause} Reply in its terminal, or finish the task.`;
  return { attention: { reason: 'your-turn', message } };
}

import { expect, test } from 'vitest';
import type { Verdict } from '../../../src/agents/adapter';
import { decide, type Situation } from '../../../src/agents/session/decide';

const failure: Verdict = {
  kind: 'halted',
  outcome: { kind: 'failed', reason: 'api', message: 'Down.' },
};
const limit: Verdict = {
  kind: 'halted',
  outcome: { kind: 'limited', resumeAt: 5, message: 'Later.' },
};
const asking: Verdict = { kind: 'asking', attention: { reason: 'permission', message: 'May I?' } };
const unreadable: Verdict = { kind: 'unreadable', cause: 'it is mute' };
const starting: Verdict = { kind: 'starting', reported: false };
const loading: Verdict = { kind: 'starting', reported: true };
const complete: Verdict = { kind: 'complete' };

function check(verdict: Verdict, situation: Partial<Situation>) {
  const usual = {
    label: 'Agent',
    heldMs: 2000,
    quietMs: 0,
    person: 'absent',
    finishWhenIdle: false,
  } as const;
  const decision = decide({ ...usual, verdict, ...situation });
  if (!decision) return 'too soon';
  return 'end' in decision ? decision.end.kind : (decision.attention?.reason ?? 'running');
}

test.each<[Verdict, Partial<Situation>, string]>([
  [complete, {}, 'finished'],
  [complete, { heldMs: 900 }, 'too soon'],
  [complete, { person: 'steered' }, 'your-turn'],
  [complete, { person: 'opened' }, 'your-turn'],
  [complete, { person: 'opened', finishWhenIdle: true }, 'finished'],
  [{ kind: 'idle' }, {}, 'your-turn'],
  [{ kind: 'held' }, { heldMs: 1e9, quietMs: 1e9 }, 'running'],
  [{ kind: 'held' }, { person: 'steered' }, 'your-turn'],
  [{ kind: 'held' }, { finishWhenIdle: true }, 'finished'],
  [{ kind: 'working' }, { heldMs: 1e9, quietMs: 1e9, finishWhenIdle: true }, 'running'],
  [asking, { heldMs: 100 }, 'too soon'],
  [asking, { finishWhenIdle: true }, 'permission'],
  [failure, {}, 'failed'],
  [failure, { person: 'steered' }, 'your-turn'],
  [failure, { person: 'steered', finishWhenIdle: true }, 'failed'],
  [limit, { person: 'steered' }, 'limited'],
  [limit, { person: 'opened' }, 'your-turn'],
  [starting, { heldMs: 30_000, quietMs: 2000 }, 'running'],
  [starting, { heldMs: 6000, quietMs: 5000, finishWhenIdle: true }, 'startup'],
  [starting, { heldMs: 60_000 }, 'startup'],
  [loading, { heldMs: 30_000, quietMs: 30_000 }, 'running'],
  [loading, { heldMs: 60_000 }, 'startup'],
  [unreadable, {}, 'running'],
  [unreadable, { quietMs: 5000 }, 'your-turn'],
  [unreadable, { heldMs: 60_000 }, 'your-turn'],
  [unreadable, { heldMs: 60_000, finishWhenIdle: true }, 'your-turn'],
  [unreadable, { quietMs: 5000, finishWhenIdle: true }, 'finished'],
])('%j with %j: %s', (verdict, situation, expected) => {
  expect(check(verdict, situation)).toBe(expected);
});

import { expect, test } from 'vitest';
import type { AgentState } from '../../../src/agents/driver';
import { decide, HoldClock, type SessionSituation } from '../../../src/agents/session/decide';

const failure: AgentState = {
  kind: 'halted',
  outcome: { kind: 'failed', reason: 'api', message: 'Down.' },
};
const limit: AgentState = {
  kind: 'halted',
  outcome: { kind: 'limited', resumeAt: 5, message: 'Later.' },
};
const asking: AgentState = {
  kind: 'asking',
  attention: { reason: 'permission', message: 'May I?' },
};
const unreadable: AgentState = { kind: 'unreadable', cause: 'it is mute' };
const starting: AgentState = { kind: 'starting', reported: false };
const loading: AgentState = { kind: 'starting', reported: true };
const complete: AgentState = { kind: 'complete' };
const background = (...commands: string[]) =>
  ({ kind: 'background', commands, subagent: false }) satisfies AgentState;
const done = { kind: 'done' } as const;
const stated = { kind: 'stated', why: 'No key.' } as const;
const question = { kind: 'question', why: 'Which?' } as const;
const MINUTE = 60_000;

function check(state: AgentState, situation: Partial<SessionSituation>) {
  const usual = {
    label: 'Agent',
    unchangedMs: 2000,
    quietMs: 0,
    heldMs: 0,
    closing: null,
    user: 'absent',
    typing: null,
    finishWhenIdle: false,
  } as const;
  const decision = decide({ ...usual, state, ...situation });
  if (!decision) return 'too soon';
  if ('end' in decision && 'blocked' in decision.end) return decision.end.blocked?.kind;
  return 'end' in decision ? decision.end.kind : (decision.attention?.reason ?? 'running');
}

test.each<[AgentState, Partial<SessionSituation>, string]>([
  [complete, {}, 'finished'],
  [complete, { unchangedMs: 900 }, 'too soon'],
  [complete, { user: 'steered' }, 'your-turn'],
  [complete, { user: 'opened' }, 'your-turn'],
  [complete, { user: 'opened', finishWhenIdle: true }, 'finished'],
  [complete, { typing: 'unsent', closing: done }, 'your-turn'],
  [complete, { typing: 'erased' }, 'too soon'],
  [complete, { typing: 'unsent', finishWhenIdle: true }, 'finished'],
  [background(), { typing: 'unsent', closing: done }, 'your-turn'],
  [failure, { typing: 'unsent' }, 'your-turn'],
  [limit, { typing: 'unsent' }, 'your-turn'],
  [{ kind: 'working' }, { typing: 'unsent' }, 'running'],
  [{ kind: 'idle' }, {}, 'your-turn'],
  [background(), { unchangedMs: 1e9, quietMs: 1e9 }, 'running'],
  [background(), { user: 'steered' }, 'your-turn'],
  [background(), { finishWhenIdle: true }, 'finished'],
  [{ kind: 'working' }, { unchangedMs: 1e9, quietMs: 1e9, finishWhenIdle: true }, 'running'],
  [asking, { unchangedMs: 100 }, 'too soon'],
  [asking, { finishWhenIdle: true }, 'permission'],
  [complete, { closing: done }, 'finished'],
  [complete, { closing: stated }, 'stated'],
  [complete, { closing: question }, 'question'],
  [complete, { closing: done, user: 'steered' }, 'your-turn'],
  [complete, { closing: stated, user: 'steered', finishWhenIdle: true }, 'stated'],
  [complete, { closing: question, finishWhenIdle: true }, 'finished'],
  [complete, { heldMs: 11 * MINUTE }, 'finished'],
  [background(), { closing: done }, 'finished'],
  [background(), { closing: done, unchangedMs: 900 }, 'too soon'],
  [background(), { closing: stated }, 'stated'],
  [background(), { closing: question }, 'running'],
  [background(), { heldMs: 10 * MINUTE - 1 }, 'running'],
  [background(), { heldMs: 10 * MINUTE }, 'your-turn'],
  [{ ...background(), subagent: true }, { closing: done }, 'running'],
  [{ kind: 'working' }, { closing: done }, 'running'],
  [unreadable, { closing: done, quietMs: 5000 }, 'your-turn'],
  [unreadable, { closing: stated, quietMs: 5000, finishWhenIdle: true }, 'stated'],
  [failure, { closing: done }, 'failed'],
  [failure, {}, 'failed'],
  [failure, { user: 'steered' }, 'your-turn'],
  [failure, { user: 'steered', finishWhenIdle: true }, 'failed'],
  [limit, { user: 'steered' }, 'limited'],
  [limit, { user: 'opened' }, 'your-turn'],
  [starting, { unchangedMs: 30_000, quietMs: 2000 }, 'running'],
  [starting, { unchangedMs: 6000, quietMs: 5000, finishWhenIdle: true }, 'startup'],
  [starting, { unchangedMs: 60_000 }, 'startup'],
  [loading, { unchangedMs: 30_000, quietMs: 30_000 }, 'running'],
  [loading, { unchangedMs: 60_000 }, 'startup'],
  [unreadable, {}, 'running'],
  [unreadable, { quietMs: 5000 }, 'your-turn'],
  [unreadable, { unchangedMs: 60_000 }, 'your-turn'],
  [unreadable, { unchangedMs: 60_000, finishWhenIdle: true }, 'your-turn'],
  [unreadable, { quietMs: 5000, finishWhenIdle: true }, 'finished'],
])('%j with %j: %s', (state, situation, expected) => {
  expect(check(state, situation)).toBe(expected);
});

test('a hold is timed anew when a command begins or ends, but not after a turn that changes nothing', () => {
  const clock = new HoldClock();
  const states: AgentState[] = [
    background('server'),
    { kind: 'working' },
    background('server'),
    background('server', 'build'),
    background('build', 'server'),
    background('server'),
  ];
  expect(states.map((state, minute) => clock.read(state, minute))).toEqual([0, 0, 2, 0, 1, 0]);
});

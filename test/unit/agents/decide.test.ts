import { expect, test } from 'vitest';
import type { AgentState } from '../../../src/agents/driver';
import { decide, type SessionSituation } from '../../../src/agents/session/decide';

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

function check(state: AgentState, situation: Partial<SessionSituation>) {
  const usual = {
    label: 'Agent',
    unchangedMs: 2000,
    quietMs: 0,
    user: 'absent',
    finishWhenIdle: false,
  } as const;
  const decision = decide({ ...usual, state, ...situation });
  if (!decision) return 'too soon';
  return 'end' in decision ? decision.end.kind : (decision.attention?.reason ?? 'running');
}

test.each<[AgentState, Partial<SessionSituation>, string]>([
  [complete, {}, 'finished'],
  [complete, { unchangedMs: 900 }, 'too soon'],
  [complete, { user: 'steered' }, 'your-turn'],
  [complete, { user: 'opened' }, 'your-turn'],
  [complete, { user: 'opened', finishWhenIdle: true }, 'finished'],
  [{ kind: 'idle' }, {}, 'your-turn'],
  [{ kind: 'background' }, { unchangedMs: 1e9, quietMs: 1e9 }, 'running'],
  [{ kind: 'background' }, { user: 'steered' }, 'your-turn'],
  [{ kind: 'background' }, { finishWhenIdle: true }, 'finished'],
  [{ kind: 'working' }, { unchangedMs: 1e9, quietMs: 1e9, finishWhenIdle: true }, 'running'],
  [asking, { unchangedMs: 100 }, 'too soon'],
  [asking, { finishWhenIdle: true }, 'permission'],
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

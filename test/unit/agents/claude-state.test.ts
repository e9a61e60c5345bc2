import { expect, test } from 'vitest';
import { readState, type ClaudeSignal, type ClaudeStatus } from '../../../src/agents/claude/state';
import type { HookEvent } from '../../../src/agents/session/hooks';

const hook = (event: string, fields: Partial<HookEvent> = {}): ClaudeSignal => ({
  kind: 'hook',
  hook: { event, sessionId: 'one', subagent: false, ...fields },
});
const status = (value: ClaudeStatus['status'], waitingFor?: string): ClaudeSignal => ({
  kind: 'status',
  status: { sessionId: 'one', status: value, waitingFor },
});
const prompt = (text: string) => hook('UserPromptSubmit', { prompt: text });
const enter: ClaudeSignal = { kind: 'enter' };
const [start, stop, idle, busy] = [
  hook('SessionStart'),
  hook('Stop'),
  status('idle'),
  status('busy'),
];
const dialog = status('waiting', 'dialog open');
const begun = [start, idle, prompt('Task.'), busy];
const limit: ClaudeSignal = {
  kind: 'reply',
  error: { type: 'rate_limit', message: 'Later.', resetsAt: 7000 },
};

test.each<[string, ClaudeSignal[], string]>([
  ['nothing yet', [], 'starting'],
  ['idle before the prompt', [start, idle], 'starting'],
  ['a plain turn', [...begun, stop, idle], 'complete'],
  ['a Stop that another hook blocks', [...begun, stop], 'working'],
  [
    'a wake-up that has no status yet',
    [...begun, stop, idle, prompt('<task-notification>')],
    'unreadable',
  ],
  ['a background command', [...begun, stop, status('shell')], 'background'],
  [
    'a command that the user killed',
    [...begun, hook('Stop', { backgroundTasks: ['shell'] }), idle],
    'complete',
  ],
  ['a scheduled wake-up', [...begun, hook('Stop', { wakeUps: ['Wake.'] }), idle], 'background'],
  ['an interruption', [...begun, hook('Interrupt'), idle], 'idle'],
  [
    "a subagent's failure",
    [...begun, stop, hook('StopFailure', { subagent: true }), idle],
    'complete',
  ],
  ['a failure while a subagent works', [...begun, hook('StopFailure')], 'working'],
  ['a failure while a server runs', [...begun, hook('StopFailure'), status('shell')], 'halted'],
  ['a failure that only the transcript has', [...begun, stop, limit, idle], 'halted'],
  [
    'a failure that was overcome',
    [...begun, limit, { kind: 'reply', error: null }, stop, idle],
    'complete',
  ],
  [
    "a dialog beside a subagent's work",
    [...begun, hook('Stop', { backgroundTasks: ['subagent'] }), dialog],
    'asking',
  ],
  [
    'a dialog in a prolonged turn',
    [...begun, stop, { kind: 'call', call: { tool: 'Bash' } }, dialog],
    'asking',
  ],
  ['an offer after the turn', [...begun, stop, dialog], 'complete'],
  [
    'an offer while a command runs',
    [...begun, hook('Stop', { backgroundTasks: ['shell'] }), dialog],
    'background',
  ],
  ['a menu after a limit', [...begun, hook('StopFailure'), dialog], 'halted'],
  ['a dialog that the user opened', [...begun, enter, dialog, stop], 'asking'],
  ['a dialog in mid-turn', [...begun, dialog], 'asking'],
  ["a subagent's approval", [...begun, stop, status('waiting', 'permission prompt')], 'asking'],
  ['no hooks', [busy, idle], 'unreadable'],
  ['no status file', [start, prompt('Task.'), stop], 'unreadable'],
  [
    'a status file that becomes unreadable',
    [...begun, stop, { kind: 'status', status: null }],
    'unreadable',
  ],
  ['a prompt that a hook refused', [...begun, idle], 'unreadable'],
  ['a cleared session', [...begun, stop, idle, hook('SessionStart', { sessionId: 'two' })], 'idle'],
])('%s', (_, signals, state) => {
  expect(readState(signals, true).state.kind).toBe(state);
});

test.each<[string, ClaudeSignal[], boolean]>([
  ["Plait's prompt after a start-up dialog", [enter, ...begun], false],
  [
    "a notification before Plait's prompt",
    [start, prompt('<task-notification>'), enter, prompt('Task.')],
    false,
  ],
  ['a notification after an approval', [...begun, enter, prompt('<task-notification>')], false],
  [
    'a wake-up after an approval',
    [...begun, enter, hook('Stop', { wakeUps: ['Wake.'] }), prompt('Wake.')],
    false,
  ],
  ['a message that nobody typed', [...begun, prompt('Go on.')], false],
  ['compaction', [...begun, start], false],
  ['a typed message', [...begun, enter, prompt('Also this.')], true],
  ["a message typed before Plait's prompt was seen", [enter, ...begun, prompt('Also this.')], true],
  ['an interruption', [...begun, hook('Interrupt')], true],
])('steering: %s', (_, signals, steered) => {
  expect(readState(signals, true).steered).toBe(steered);
});

test('a session can be resumed once it has taken a prompt, even with no hooks', () => {
  const ids = [[start, idle], begun, [busy]].map((signals) => readState(signals, true).sessionId);
  expect(ids).toEqual([null, 'one', 'one']);
});

test("the transcript adds a limit's reset time", () => {
  const signals = [...begun, hook('StopFailure', { error: 'rate_limit' }), idle];
  expect(readState(signals, true).state).toMatchObject({
    outcome: { kind: 'limited', resumeAt: null },
  });
  expect(readState([...signals, limit], true).state).toMatchObject({ outcome: { resumeAt: 7000 } });
});

test('background work names its commands, and a subagent that has yet to report', () => {
  const left = hook('Stop', { backgroundTasks: ['shell', 'subagent'], backgroundIds: ['a', 'b'] });
  expect(readState([...begun, left, status('shell')], true).state).toEqual({
    kind: 'background',
    commands: ['a', 'b'],
    subagent: true,
  });
});

test('only the latest turn has a closing message', () => {
  const said = [...begun, hook('Stop', { message: 'Over.' })];
  const later = [[], [prompt('More.')], [prompt('More.'), stop], [hook('Interrupt')]];
  const messages = later.map((more) => readState([...said, ...more], true).closingMessage);
  expect(messages).toEqual(['Over.', null, null, null]);
});

test('an answered request does not describe the next dialog', () => {
  const waiting = status('waiting', 'permission prompt');
  const signals = [
    ...begun,
    hook('PermissionRequest', { tool: 'Bash', subject: 'make\nall' }),
    waiting,
  ];
  expect(readState(signals, true).state).toMatchObject({
    attention: { message: 'Bash: make all' },
  });
  expect(readState([...signals, busy, waiting], true).state).toMatchObject({
    attention: { message: 'Claude Code asks for permission.' },
  });
});

import { expect, test } from 'vitest';
import { rolloutRow, type ThreadEvent } from '../../../src/agents/codex/rollout';
import { haltOf, readState, type CodexSignal } from '../../../src/agents/codex/state';

const session = (sessionId: string): CodexSignal => ({
  kind: 'hook',
  hook: { event: 'SessionStart', sessionId, subagent: false },
});
const status = (state: string, fields = {}): CodexSignal => ({
  kind: 'status',
  status: { state, ...fields },
});
const on = (thread: string, event: ThreadEvent, at = 10): CodexSignal => ({
  kind: 'thread',
  thread,
  at,
  event,
});
const started = (thread: string) => on(thread, { kind: 'turn-started' });
const ended = (thread: string) => on(thread, { kind: 'turn-ended', message: thread, error: null });
const failed = (thread: string, at: number) =>
  on(
    thread,
    { kind: 'turn-ended', message: null, error: { message: 'Down.', type: null, status: 500 } },
    at,
  );
const spawn = (parent: string, child: string) =>
  on(parent, { kind: 'subagents', threads: [child], spawned: true });
const message = on('root', { kind: 'user-message' });
const question = on('root', { kind: 'question', text: 'Which?', blocking: false });
const server = on('root', { kind: 'commands-running', ids: ['7'] });
const serverEnded = on('root', { kind: 'command-ended', id: '7' });
const begun = [status('working'), session('root'), started('root'), message];
const over = [ended('root'), status('done')];
const withChild = [...begun, spawn('root', 'child'), started('child')];

test.each<[string, CodexSignal[], string]>([
  ['idle before the prompt', [status('idle')], 'starting'],
  ['the trust dialog', [status('blocked', { id: 'startup/trust' })], 'asking'],
  ['a plain turn', [...begun, ...over], 'complete'],
  ['a turn that starts by itself', [...begun, ...over, status('working')], 'working'],
  ['an interruption', [...begun, on('root', { kind: 'turn-aborted' }), status('idle')], 'idle'],
  ['a failure', [...begun, failed('root', 10), status('error')], 'halted'],
  ['a subagent at work', [...withChild, ...over], 'working'],
  [
    'a nested subagent',
    [...withChild, ...over, spawn('child', 'third'), ended('child'), started('third')],
    'working',
  ],
  [
    'a subagent given more work',
    [...withChild, ended('child'), ...over, started('child')],
    'working',
  ],
  ["a subagent's failure in the turn", [...withChild, failed('child', 5), ...over], 'complete'],
  ["a subagent's failure after the turn", [...withChild, ...over, failed('child', 15)], 'halted'],
  ['a background command', [...begun, server, ...over], 'background'],
  ['a command whose end is recorded first', [...begun, serverEnded, server, ...over], 'complete'],
  ['an open question', [...begun, question, ...over], 'asking'],
  ['an answered question', [...begun, question, message, ...over], 'complete'],
  ['no hooks', [status('working'), status('done')], 'unreadable'],
  ['no terminal status', [session('root'), started('root'), ended('root')], 'unreadable'],
  ['no rollout', [status('working'), session('root'), status('done')], 'unreadable'],
  ['no end in the rollout', [...begun, status('done')], 'unreadable'],
  ['no error in the rollout', [...begun, ended('root'), status('error')], 'unreadable'],
  ["no subagent's rollout", [...begun, spawn('root', 'child'), ...over], 'unreadable'],
])('%s', (_, signals, state) => {
  expect(readState(signals, true).state.kind).toBe(state);
});

test.each<[string, CodexSignal[], boolean]>([
  ["Plait's prompt", begun, false],
  ['an answer', [...begun, question, message], false],
  ['a message to a subagent', [...withChild, on('child', { kind: 'user-message' })], false],
  [
    'a subagent that its parent stopped',
    [...withChild, ...over, on('child', { kind: 'turn-aborted' }, 5)],
    false,
  ],
  [
    'a subagent stopped after the turn',
    [...withChild, ...over, on('child', { kind: 'turn-aborted' }, 15)],
    true,
  ],
  ['a second message', [...begun, message], true],
  ['a new conversation', [...begun, ...over, session('other')], true],
])('steering: %s', (_, signals, steered) => {
  expect(readState(signals, true).steered).toBe(steered);
});

test("the last message is the main thread's", () => {
  expect(readState([...withChild, ...over, ended('child')], true).lastMessage).toBe('root');
});

test("only the main thread's latest turn has a closing message", () => {
  const silent = on('root', { kind: 'turn-ended', message: null, error: null });
  const later = [[ended('child')], [started('root')], [started('root'), silent]];
  const messages = later.map(
    (more) => readState([...withChild, ...over, ...more], true).closingMessage,
  );
  expect(messages).toEqual(['root', null, null]);
});

test.each([
  ['Try again at 6:44 PM.', new Date(2030, 4, 2, 18, 45).getTime()],
  ['Upgrade, or try again at May 3rd, 2030 12:05 AM.', new Date(2030, 4, 3, 0, 6).getTime()],
  ['Try again later.', null],
])('the reset time in %j', (text, resumeAt) => {
  const now = new Date(2030, 4, 2, 17).getTime();
  const error = { message: text, type: 'usage_limit_exceeded', status: null };
  expect(haltOf(error, now, now - 1)).toMatchObject({ kind: 'limited', resumeAt });
});

test('an empty account is a failure, not a wait', () => {
  const text = 'Quota exceeded. Check your plan and billing details.';
  const error = { message: text, type: 'usage_limit_exceeded', status: null };
  expect(haltOf(error, 0, null)).toMatchObject({ kind: 'failed', reason: 'api' });
});

test.each([
  [
    '{"error":{"message":"No \\"x\\".","code":"model_not_found"}}',
    /: No "x"\.\nCorrect the task's/,
  ],
  ['{"detail":"Refused."}', /^Codex reported: Refused\.\n/],
  ['{"other":1}', /^Codex reported: \{"other":1\}\n/],
])('the words of the error %s', (text, words) => {
  expect(haltOf({ message: text, type: null, status: null }, 0, null).message).toMatch(words);
});

test('a patch has edited both ends of a move, and nothing if it was declined', () => {
  const changes = { '/a': { type: 'update', move_path: '/b' }, '/c': { type: 'delete' } };
  const read = (status: string) =>
    rolloutRow.parse({
      timestamp: '2030-01-01',
      type: 'event_msg',
      payload: { type: 'item_completed', item: { type: 'FileChange', status, changes } },
    }).event;
  expect(read('completed')).toEqual({ kind: 'edited', files: ['/a', '/b', '/c'] });
  expect(read('declined')).toBeNull();
});

test('a turn whose error has another shape is never taken for a success', () => {
  const read = (error: unknown) =>
    rolloutRow.parse({
      timestamp: '2030-01-01',
      type: 'event_msg',
      payload: { type: 'task_complete', error },
    }).event;
  expect(read('Down.')).toBeNull();
  expect(read({ message: 'Down.', codex_error_info: 7 })).toMatchObject({
    error: { message: 'Down.' },
  });
});

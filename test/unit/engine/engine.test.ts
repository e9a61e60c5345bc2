import { expect, test } from 'vitest';
import { activityOf } from '../../../src/engine/activity';
import { resumableSessionOf } from '../../../src/engine/attempt';
import { attemptOf } from '../../../src/engine/model';
import { timelineOf } from '../../../src/engine/timeline';
import { agentTask, EngineRig } from '../../support/engine-rig';

const FAILED_CHECK = { message: 'It failed.', output: 'Why.' };
const checked = { check: ['test'] };
const codex = { agent: 'codex', mode: null, model: null, effort: null };
const onCodex = { work: { kind: 'agent', prompt: 'a', agent: codex } };
const OPENED = [
  { type: 'session-started' },
  { type: 'session-opened', id: 'first', cwd: '/a' },
] as const;
const sessionOf = (rig, id) => resumableSessionOf(attemptOf(rig.run.tasks.get(id)))?.id ?? null;

test('a failed check goes back to the session as often as allowed, keeping its slot', () => {
  const rig = new EngineRig([agentTask('a', [], checked), agentTask('b')], 1);
  rig.rejections.set('a', FAILED_CHECK);
  for (let fix = 0; fix < 2; fix++) {
    rig.finish('a');
    expect(rig.phase('a')).toMatchObject({ followUp: { kind: 'fix', output: 'Why.' } });
    expect(rig.task('b').reason).toBe('slot');
  }
  rig.finish('a');
  expect(rig.task('a')).toMatchObject({ state: 'failed', reason: 'check-failed' });
  expect(rig.task('b').state).toBe('running');
});

test('running again checks first, and only then spends a turn, even with no fix attempts', () => {
  const tasks = [agentTask('a', [], { ...checked, fixAttempts: 0 })];
  const rig = new EngineRig(tasks);
  rig.rejections.set('a', FAILED_CHECK);
  rig.finish('a');
  rig.order(tasks);
  expect(rig.task('a').state).toBe('running');

  rig.finish('a');
  rig.rejections.clear();
  rig.order(tasks);
  expect(rig.status().state).toBe('done');
});

test('a task that failed its check starts the candidates that it is given', () => {
  const fields = { ...checked, fixAttempts: 0 };
  const rig = new EngineRig([agentTask('a', [], fields)]);
  rig.rejections.set('a', FAILED_CHECK);
  rig.finish('a');
  expect(rig.task('a').state).toBe('failed');

  const candidates = [{ id: '@a/1', agent: codex, branch: 'a-1' }];
  rig.order([agentTask('a', [], { ...fields, candidates })]);
  expect(rig.task('a').candidates).toMatchObject([{ state: 'running' }]);
});

test('a failed session goes on, unless its prompt or its agent changed', () => {
  for (const [change, session] of [
    [{ title: 'Other' }, 'first'],
    [{ workKey: 'edited' }, null],
    [onCodex, null],
  ] as const) {
    const rig = new EngineRig([agentTask('a')]);
    rig.report('a', ...OPENED);
    rig.end('a', { kind: 'failed', reason: 'api', message: 'Down.' });
    rig.order([agentTask('a', [], change)]);
    expect([rig.task('a').state, sessionOf(rig, 'a')]).toEqual(['running', session]);
  }
});

test('an interrupted downstream session goes on only if its upstream comes out the same', () => {
  for (const [tree, session] of [
    ['tree of a', 'first'],
    ['another tree', null],
  ] as const) {
    const rig = new EngineRig([
      agentTask('a'),
      agentTask('b', ['a'], { onUpstreamChange: 'redo' }),
    ]);
    rig.finish('a');
    rig.report('b', ...OPENED);
    rig.decide('a', { kind: 'revise', message: 'Again.' });
    expect(rig.task('b')).toMatchObject({ state: 'waiting', reason: 'upstream' });
    rig.finish('a', tree);
    expect([rig.task('b').state, sessionOf(rig, 'b')]).toEqual(['running', session]);
  }
});

test('verifying an accepted task again does not interrupt its downstream', () => {
  const rig = new EngineRig([agentTask('a'), agentTask('b', ['a'])]);
  rig.finish('a');
  const before = rig.history.length;
  rig.order([agentTask('a', [], { check: ['new'] }), agentTask('b', ['a'])]);
  expect(rig.history.slice(before).flat()).not.toContainEqual(
    expect.objectContaining({ task: 'b' }),
  );
});

test('messages for a paused task wait together', () => {
  const rig = new EngineRig([agentTask('a', [], { review: true })]);
  rig.finish('a');
  rig.apply([{ type: 'held', hold: 'paused' }]);
  rig.decide('a', { kind: 'revise', message: 'One.' });
  rig.decide('a', { kind: 'revise', message: 'Two.' });
  expect(rig.phase('a')).toMatchObject({ followUp: { text: 'One.\n\nTwo.' } });
  expect(rig.status().state).toBe('paused');
});

test('a limit is a growing wait that holds back its own agent only', () => {
  const tasks = [agentTask('a'), agentTask('same'), agentTask('other', [], onCodex)];
  const rig = new EngineRig(tasks, 1);
  const usage = { inputTokens: 1, outputTokens: 1, costUsd: null };
  const meetLimit = () => {
    rig.report(
      'a',
      { type: 'session-started' },
      { type: 'session-progressed', lastMessage: null, usage },
      { type: 'session-ended', limited: true },
    );
    rig.input.limits.set('claude', Infinity);
    rig.end('a', { kind: 'limited', agent: 'claude', resumeAt: null, message: 'Wait.' });
    const { resumeAt } = activityOf(rig.run.tasks.get('a')!) as { resumeAt: number };
    rig.input.limits.set('claude', resumeAt);
    return resumeAt - rig.input.now;
  };

  const firstWait = meetLimit();
  expect(rig.task('same').reason).toBe('rate-limit');
  rig.finish('other');
  expect(rig.status().state).toBe('running');

  rig.input.now += firstWait;
  rig.apply([]);
  expect(rig.task('a').state).toBe('running');
  expect(meetLimit()).toBe(2 * firstWait);
  expect(rig.status().usage.inputTokens).toBe(2);
});

test('time spent waiting for a person is on the timeline, and is not work', () => {
  const rig = new EngineRig([agentTask('a')]);
  const stage = {
    type: 'stage-changed',
    task: 'a',
    attempt: 1,
    stage: 'agent',
    note: null,
  } as const;
  const at = (now, attention) => {
    rig.input.now = now;
    rig.apply([{ ...stage, attention }]);
  };
  at(1000, { reason: 'permission', message: 'Bash: ls' });
  expect(rig.status().state).toBe('needs-input');
  at(60_000, null);
  rig.input.now = 62_000;
  rig.finish('a');

  expect(rig.task('a')).toMatchObject({ workedMs: 3000, workingSince: null });
  expect(timelineOf(rig.run)).toContainEqual({
    task: 'a',
    state: 'needs-input',
    reason: 'permission',
    from: new Date(1000).toISOString(),
    to: new Date(60_000).toISOString(),
  });
});

test('the dry run marks accepted agent work that would be given up', () => {
  const rest = [agentTask('b', ['a'], { onUpstreamChange: 'redo' }), agentTask('c')];
  const rig = new EngineRig([agentTask('a'), ...rest]);
  for (const id of ['a', 'b', 'c']) rig.finish(id);
  expect(rig.order([agentTask('a', [], { workKey: 'edited' }), ...rest])).toMatchObject({
    a: { action: 'run', why: 'its prompt changed', discardsAgentWork: true },
    b: { action: 'maybe', why: 'only if the result of a changes', discardsAgentWork: true },
    c: { action: 'keep', discardsAgentWork: false },
  });
});

test('a chain of 10,000 tasks is planned without recursion', () => {
  const ids = Array.from({ length: 10_000 }, (_, i) => String(i));
  const rig = new EngineRig(ids.map((id, i) => agentTask(id, i === 0 ? [] : [ids[i - 1]!])));
  rig.finish('0');
  expect(rig.status().tasks.filter(({ state }) => state === 'waiting')).toHaveLength(9998);
});

test('a snapshot is no starting point once later work has been committed, even to the same tree', () => {
  const rig = new EngineRig([agentTask('a')]);
  rig.finish('a');
  rig.decide('a', { kind: 'revise', message: 'Try something, then take it back.' });
  rig.apply([{ type: 'snapshot-saved', task: 'a', ref: 'halfway', isCheckpoint: true }]);
  rig.finish('a');
  expect(rig.run.tasks.get('a')).toMatchObject({
    attempts: [{ checkpoint: null }],
    snapshots: [{ ref: 'halfway' }],
  });
});

const why = 'Which database?';

test('a blocked turn waits for a person, and no fix is paid for although the check fails', () => {
  const rig = new EngineRig([agentTask('a', [], checked)]);
  rig.rejections.set('a', FAILED_CHECK);
  rig.end('a', { kind: 'finished', blocked: { kind: 'stated', why } });
  expect(rig.task('a')).toMatchObject({ state: 'review', reason: 'blocked', message: why });

  rig.rejections.clear();
  rig.decide('a', { kind: 'revise', message: 'Postgres.' });
  rig.finish('a');
  expect(rig.task('a')).toMatchObject({ state: 'accepted', message: null });
});

test('a question blocks only a result with changes', () => {
  const rig = new EngineRig([agentTask('a'), agentTask('b', [], { allowEmpty: true })]);
  rig.files.set('a', 'changed');
  for (const id of ['a', 'b'])
    rig.end(id, { kind: 'finished', blocked: { kind: 'question', why } });
  expect([rig.task('a').reason, rig.task('b').state]).toEqual(['blocked', 'accepted']);
});

test('a warning is given once, and one about whose changes a result holds stops it for review', () => {
  const rig = new EngineRig([agentTask('a'), agentTask('b')]);
  const warned = (code) =>
    ({ type: 'warned', warning: { code, message: code, paths: [] } }) as const;
  rig.report('a', warned('ignored-files'), warned('ignored-files'));
  rig.report('b', warned('history-changed'));
  for (const id of ['a', 'b']) rig.finish(id);

  expect(rig.task('a')).toMatchObject({ state: 'accepted', warnings: [{ code: 'ignored-files' }] });
  expect(rig.task('b')).toMatchObject({ state: 'review', reason: 'history-changed' });
  rig.decide('b', { kind: 'accept' });
  expect(rig.status().state).toBe('done');
});

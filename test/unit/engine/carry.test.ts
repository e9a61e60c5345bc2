import { expect, test } from 'vitest';
import { runningStepOf } from '../../../src/engine/activity';
import { attemptOf, baseOf, taskOf } from '../../../src/engine/model';
import { agentTask, EngineRig } from '../../support/engine-rig';

const KEEP = { onUpstreamChange: 'keep' };
const FAILED_CHECK = { message: 'It failed.', output: 'Why.' };
const NEWER = { commit: 'newer', tree: 'newer' };
const opened = (id: string) =>
  [{ type: 'session-started' }, { type: 'session-opened', id, cwd: '/b' }] as const;
const attempt = (rig: EngineRig, id = 'b') => attemptOf(taskOf(rig.run, id))!;
const isAtWork = (rig: EngineRig, id = 'b') => runningStepOf(taskOf(rig.run, id)) === 'work';

/** `b` comes after `a`, and has ended its turn. */
function chain(b: object) {
  const rig = new EngineRig([agentTask('a'), agentTask('b', ['a'], b)]);
  rig.finish('a');
  rig.report('b', ...opened('first'));
  rig.finish('b');
  return rig;
}

function reviseA(rig: EngineRig, tree: string, policy?: 'update' | 'keep' | 'redo') {
  rig.decide('a', { kind: 'revise', message: 'Again.' }, policy);
  rig.finish('a', tree);
}

test('kept work that fails its check is updated, and still has all its fixes', () => {
  const rig = chain({ ...KEEP, check: ['test'], fixAttempts: 0 });
  rig.rejections.set('b', FAILED_CHECK);
  reviseA(rig, 'second');
  expect(attempt(rig)).toMatchObject({
    update: { from: 'tree of a', sent: false },
    phase: { kind: 'working', followUp: { kind: 'fix', output: 'Why.' } },
  });
  rig.finish('b');
  expect(rig.task('b')).toMatchObject({ state: 'failed', reason: 'check-failed' });
});

test('a session hears of all the changes since the last one that ended its turn', () => {
  const rig = chain(KEEP);
  reviseA(rig, 'second');
  reviseA(rig, 'third', 'update');
  rig.report('b', ...opened('cut short'));
  reviseA(rig, 'fourth');
  expect(isAtWork(rig)).toBe(true);
  expect(attempt(rig).update).toMatchObject({ from: 'tree of a', unfinished: true, sent: false });
});

test('a change that is taken back before the update begins costs no session', () => {
  const rig = chain({});
  reviseA(rig, 'second');
  expect(isAtWork(rig)).toBe(true);
  reviseA(rig, 'tree of a');
  expect(rig.task('b').state).toBe('accepted');
});

test('keeping does not finish half a task, nor answer for a blocked one', () => {
  const rig = new EngineRig([agentTask('a'), agentTask('b', ['a'], KEEP)]);
  rig.finish('a');
  rig.report('b', ...opened('first'));
  reviseA(rig, 'second');
  expect(attempt(rig).update).toMatchObject({ unfinished: true });

  rig.files.set('b', 'half');
  rig.end('b', { kind: 'finished', blocked: { kind: 'stated', why: 'No key.' } });
  reviseA(rig, 'third');
  expect(rig.task('b')).toMatchObject({ state: 'review', reason: 'blocked' });

  rig.decide('b', { kind: 'accept' });
  reviseA(rig, 'fourth');
  expect(rig.task('b').state).toBe('accepted');
});

test('conflict markers go back to the session, and then fail the task', () => {
  const rig = chain({ ...KEEP, fixAttempts: 1 });
  rig.conflicts.set('b', ['shared.txt']);
  reviseA(rig, 'second');
  rig.finish('b');
  expect(rig.phase('b')).toMatchObject({
    followUp: { message: expect.stringContaining('shared') },
  });
  rig.finish('b');
  expect(rig.task('b')).toMatchObject({ state: 'failed', reason: 'check-failed' });
});

test("a command's policy outlasts a plain run, and holds for that change only", () => {
  const rig = chain({});
  const tasks = [agentTask('a'), agentTask('b', ['a'])];
  rig.decide('a', { kind: 'revise', message: 'Again.' }, 'keep');
  expect(rig.order(tasks).b).toMatchObject({ action: 'maybe', keptWork: 'keep' });
  rig.finish('a', 'second');
  expect(rig.task('b').state).toBe('accepted');

  // This one never reaches `b`, since `a` comes out the same.
  reviseA(rig, 'second', 'redo');
  const forecast = rig.order([agentTask('a', [], { workKey: 'edited' }), tasks[1]!]);
  expect(forecast.b).toMatchObject({ keptWork: 'update', discardsAgentWork: false });
});

test('revisions are listed once each, and a redo leaves only its note', () => {
  const rig = chain({});
  for (const message of ['One.', 'Two.']) {
    rig.decide('b', { kind: 'revise', message });
    rig.report('b', ...opened('first'));
    rig.finish('b', message);
  }
  reviseA(rig, 'second');
  expect(rig.task('b').revisions).toEqual(['One.', 'Two.']);
  rig.decide('b', { kind: 'redo', note: 'Three.' });
  expect(rig.task('b').revisions).toEqual(['Three.']);
  expect(attempt(rig).update).toBeNull();
});

test('a restored snapshot brings back the revisions that it was made with', () => {
  const rig = chain({});
  rig.decide('b', { kind: 'revise', message: 'One.' });
  rig.report('b', { type: 'snapshot-saved', ref: 'saved', isCheckpoint: false });
  rig.decide('b', { kind: 'redo', note: 'Two.' });
  rig.decide('b', { kind: 'restore', snapshot: 'saved' });
  expect(rig.task('b').revisions).toEqual(['One.']);
});

test('an advanced base is for new attempts only, also after a skipped task', () => {
  const rig = new EngineRig([agentTask('a'), agentTask('b', ['a']), agentTask('c', ['b'])]);
  rig.decide('a', { kind: 'skip' });
  rig.apply([{ type: 'base-advanced', base: NEWER }]);
  rig.finish('b');
  expect(rig.task('b')).toMatchObject({ state: 'accepted', baseline: 'base' });
  expect(attempt(rig, 'c').baselineTree).toBe('newer + tree of b');

  rig.decide('b', { kind: 'redo' });
  expect([baseOf(taskOf(rig.run, 'b')), rig.task('b').baseline]).toEqual([NEWER, 'newer']);
});

import { expect, test } from 'vitest';
import { deselectTasks, replan, stopRun } from '../../../src/engine/decide';
import { outcomeOf } from '../../../src/extension/tasks/outcome';
import { agentTask, EngineRig, planOf } from '../../support/engine-rig';

const TASKS = [agentTask('a', [], { review: true }), agentTask('b', ['a']), agentTask('other')];
const SUCCESS = { success: true };
const failure = (why: string) => ({ success: false, why });

function started() {
  const rig = new EngineRig(TASKS);
  return { rig, outcome: (...asked: string[]) => outcomeOf(rig.status(), asked) };
}

test('a review and a pause are waited for', () => {
  const { rig, outcome } = started();
  rig.finish('a');
  rig.finish('other');
  expect([rig.status().state, outcome(), outcome('b')]).toEqual(['needs-input', null, null]);
  rig.apply([{ type: 'held', hold: 'paused' }]);
  rig.decide('a', { kind: 'accept' });
  expect([rig.status().state, outcome(), outcome('b')]).toEqual(['paused', null, null]);
  rig.apply([{ type: 'held', hold: null }]);
  rig.finish('b');
  expect([outcome(), outcome('b')]).toEqual([SUCCESS, SUCCESS]);
});

test('tasks that were asked for end by their own state, whatever the others do', () => {
  const { rig, outcome } = started();
  rig.decide('a', { kind: 'stop' });
  expect([outcome('b'), outcome('other'), outcome()]).toEqual([
    failure('Not done: b, a.'),
    null,
    null,
  ]);
  rig.finish('other');
  expect([outcome('other'), outcome()]).toEqual([
    SUCCESS,
    failure('Not done: a, b, @integration.'),
  ]);
  expect(outcome('gone')).toEqual(failure('The workflow no longer has gone.'));
});

test('a run that was narrowed to some tasks is no success for the whole workflow', () => {
  const { rig, outcome } = started();
  rig.apply(replan(rig.run, { plan: planOf(TASKS), targets: ['other'], keepSelection: false }));
  rig.finish('a');
  rig.decide('a', { kind: 'accept' });
  rig.finish('other');
  expect([rig.status().state, outcome()]).toEqual([
    'partial',
    failure('Not done: b, @integration.'),
  ]);
});

test('a run that is stopped is a failure, though a review is still open', () => {
  const { rig, outcome } = started();
  rig.finish('a');
  rig.apply(stopRun(rig.run, 'user'));
  expect([rig.status().state, outcome()?.success]).toEqual(['needs-input', false]);
});

test.each([
  { selected: ['b', 'other'], a: 'stopped' },
  { selected: ['a', 'b', 'other'], a: 'running' },
  { selected: null, a: 'running' },
])('terminating b of $selected leaves its upstream $a', ({ selected, a }) => {
  const { rig } = started();
  rig.apply([{ type: 'selected', targets: selected }]);
  rig.apply(deselectTasks(rig.run, ['b']));
  expect([rig.task('a').state, rig.task('other').state]).toEqual([a, 'running']);
});

import { expect, test } from 'vitest';
import { upcomingWithoutWorkspace } from '../../../src/engine/upcoming';
import { agentTask, EngineRig } from '../../support/engine-rig';

const upcomingIn = ({ run, input }: EngineRig) =>
  upcomingWithoutWorkspace(run, input).map(({ task, near }) => `${task.spec.id} at ${near.tree}`);

const after = (first: string, ids: string) => ids.split('').map((id) => agentTask(id, [first]));
const reviewed = agentTask('a', [], { review: true });

test.each([
  ['a chain', [agentTask('a'), ...after('a', 'b'), ...after('b', 'cd')], null, []],
  ['a chain with a review', [reviewed, ...after('a', 'b')], null, []],
  ['a queue', [agentTask('a'), agentTask('b'), agentTask('c')], 1, []],
  ['a queue behind a review', [reviewed, agentTask('b'), agentTask('c')], 1, ['b at base']],
  ['a fork', [agentTask('a'), ...after('a', 'bcd')], null, ['c at base', 'd at base']],
  ['a fork with two slots', [agentTask('a'), ...after('a', 'bcd')], 2, ['c at base']],
])('the tasks that need a workspace of their own next, in %s', (_, tasks, slots, expected) => {
  expect(upcomingIn(new EngineRig(tasks, slots))).toEqual(expected);
});

test('a task is prepared for near its upstream, and only while it would start', () => {
  const rig = new EngineRig([agentTask('a'), ...after('a', 'b'), ...after('b', 'cd')]);
  rig.finish('a');
  expect(upcomingIn(rig)).toEqual(['d at tree of a']);

  rig.apply([{ type: 'selected', targets: ['d'] }]);
  expect(upcomingIn(rig)).toEqual([]);
});

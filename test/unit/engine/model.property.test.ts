import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CHOICE_RULES, UPSTREAM_POLICIES } from '../../../src/workflow/model';
import { EngineModel, TASK_IDS } from './engine-model';

const SEED = Number(process.env.PLAIT_TEST_SEED ?? 20_261_227);
const CASES = Number(process.env.PLAIT_TEST_CASES ?? 250);

const often = <T>(weight: number, arbitrary: fc.Arbitrary<T>) => ({ weight, arbitrary });
const pick = fc.noBias(fc.nat(20));

const task = fc.record({
  isAgent: fc.boolean(),
  prompt: fc.nat(2),
  dependencies: fc.subarray(TASK_IDS),
  check: fc.subarray(['lint', 'test']),
  review: fc.boolean(),
  onUpstreamChange: fc.constantFrom(...UPSTREAM_POLICIES),
  candidates: fc.oneof(
    often(3, fc.constant<string[]>([])),
    often(1, fc.shuffledSubarray(['x', 'y', 'z'])),
  ),
  choose: fc.constantFrom(...CHOICE_RULES, 'judge'),
  removed: fc.constantFrom(false, false, false, true),
});

const command = fc.oneof(
  often(16, fc.record({ do: fc.constant('succeed' as const), pick })),
  often(3, fc.record({ do: fc.constantFrom(...(['fail', 'limit'] as const)), pick })),
  often(4, fc.record({ do: fc.constant('decide' as const), pick, action: pick })),
  often(2, fc.record({ do: fc.constant('edit' as const), pick, task })),
  often(3, fc.record({ do: fc.constantFrom(...(['run', 'run-one', 'wait'] as const)), pick })),
  often(1, fc.record({ do: fc.constantFrom(...(['pause', 'stop', 'crash'] as const)), pick })),
);

test('through any edits, decisions, failures and crashes, a run keeps its promises', () => {
  const seen = new Set<string>();
  const story = fc.property(
    fc.array(task, { minLength: TASK_IDS.length, maxLength: TASK_IDS.length }),
    fc.integer({ min: 1, max: 3 }),
    fc.array(command, { maxLength: 120, size: 'max' }),
    (tasks, slots, commands) => {
      // The model checks slots, lost work, repeated work and false verdicts at each event.
      const model = new EngineModel(tasks, slots);
      for (const each of commands) model.perform(each);
      model.expectReplayToAgree();

      const incremental = model.runToTheEnd();
      model.expectReplayToAgree();
      expect(incremental).toBe(new EngineModel(model.file, slots).runToTheEnd());
      for (const state of model.statesSeen) seen.add(state);
    },
  );
  fc.assert(story, { seed: SEED, numRuns: CASES });

  // Otherwise the stories would be too tame to prove anything.
  expect([...seen]).toEqual(
    expect.arrayContaining([
      ...['failed/check-failed', 'failed/exit', 'stopped/crash', 'stopped/user', 'skipped'],
      ...['needs-input/conflict', 'review/requested', 'waiting/rate-limit', 'waiting/slot'],
      ...['waiting/not-selected', 'waiting/paused', 'accepted/overridden'],
      ...['carried/accepted', 'carried/review', 'carried/working'],
      ...['chosen/review', 'chosen/first', 'chosen/in-order', 'chosen/agent', 'review/choose'],
      ...['candidate/not-chosen', 'candidate/earlier-candidate', 'candidate/check-failed'],
    ]),
  );
});

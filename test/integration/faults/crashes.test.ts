import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { survive } from './crash-story';

// `npm run crashes` runs all of it; `npm test` a subset.
const everything = process.env.npm_lifecycle_event === 'crashes';
const MOMENTS = everything ? 200 : 8;
const SEED = Number(process.env.CRASH_SEED ?? 1);
const TIMEOUT_MS = everything ? 3_600_000 : 600_000;

const boundaries = [
  { when: 'halfway through', torn: true },
  { when: 'after', torn: false },
];

test.each(everything ? boundaries : boundaries.slice(0, 1))(
  'a run survives a kill $when each kind of journal entry',
  async ({ torn }) => {
    let seen = '';
    await survive(({ root }) => {
      const seenFile = join(root, 'boundaries');
      appendFileSync(seenFile, '');
      seen = readFileSync(seenFile, 'utf8');
      return { kind: 'boundary', seenFile, torn };
    });

    for (const step of ['merge', 'resolve', 'work', 'capture', 'verify', 'discard']) {
      expect(seen).toContain(`paint activity-changed ${step}`);
    }
    expect(seen).toContain('@integration phase-changed accepted');
  },
  TIMEOUT_MS,
);

test(
  `runs survive kills at ${MOMENTS} random moments (seed ${SEED})`,
  async () => {
    const moment = fc.record({
      kind: fc.constant('moment' as const),
      actions: fc.noBias(fc.integer({ min: 1, max: 100 })),
      delayMs: fc.noBias(fc.integer({ min: 0, max: 20 })),
      withGit: fc.boolean(),
    });
    // A run may end before its moment comes, so there are some to spare.
    const moments = fc.sample(moment, { seed: SEED, numRuns: MOMENTS * 3 });
    let crashes = 0;
    while (crashes < MOMENTS && moments.length > 0) {
      let left = MOMENTS - crashes;
      crashes += await survive(() => (left-- > 0 ? (moments.shift() ?? null) : null));
    }
    expect(crashes).toBe(MOMENTS);
  },
  TIMEOUT_MS,
);

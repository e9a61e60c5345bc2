import { readFileSync, writeFileSync } from 'node:fs';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { kindsOf } from './crash-coverage';
import { survive, type Story } from './crash-story';
import type { Kill, Kind } from './fuse';

/** `npm run crashes` runs all of it; the other commands a subset. */
const everything = process.env.npm_lifecycle_event === 'crashes';
const SEED = Number(process.env.CRASH_SEED ?? 1);
const options = { timeout: everything ? 3_600_000 : 600_000, concurrent: everything };

interface Moments {
  /** For each story. */
  all: number;
  /** By story. */
  subset: Record<string, number>;
}

export function testCrashes(stories: Record<string, Story>, moments: Moments) {
  describe.for(Object.entries(stories))('%s', options, ([name, story]) => {
    const kinds = kindsOf(name);
    const count = everything ? moments.all : moments.subset[name];
    if (everything) {
      test('survives a kill halfway through each kind of journal entry', () =>
        killAtEntries(story, kinds, { torn: true, only: null }));
      test('survives a kill after each kind of journal entry', () =>
        killAtEntries(story, kinds, { torn: false, only: null }));
    } else {
      test('survives a kill halfway through the kinds of entry that it is listed for', () =>
        killAtEntries(story, kinds, { torn: true, only: kinds }));
    }
    if (count) {
      test(`survives kills at ${count} random moments (seed ${SEED})`, () =>
        killAtMoments(story, count));
    }
  });
}

async function killAtEntries(
  story: Story,
  kinds: Kind[],
  where: { torn: boolean; only: Kind[] | null },
) {
  const folder = await mkdtemp(join(tmpdir(), 'plait-kills-'));
  const killsFile = join(folder, 'kills.json');
  const kills = () => JSON.parse(readFileSync(killsFile, 'utf8')) as Kill[];
  writeFileSync(killsFile, '[]');
  try {
    const crashes = await survive(story, () => ({ kind: 'boundary', killsFile, ...where }));
    console.info(`${crashes} kills.`);
    const reached = kills().flatMap((kill) => kill.kinds);
    expect(kinds.filter((kind) => !reached.includes(kind))).toEqual([]);
  } catch (error) {
    console.error(
      'Killed at:',
      kills().map(({ parts }) => parts.join('; ')),
    );
    throw error;
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function killAtMoments(story: Story, count: number) {
  const moment = fc.record({
    kind: fc.constant('moment' as const),
    actions: fc.noBias(fc.integer({ min: 1, max: 100 })),
    delayMs: fc.noBias(fc.integer({ min: 0, max: 20 })),
    withGit: story.movesBranch ? fc.constant(false) : fc.boolean(),
  });
  // A story may end before its moment comes, so there are some to spare.
  const moments = fc.sample(moment, { seed: SEED, numRuns: count * 3 });
  let crashes = 0;
  while (crashes < count && moments.length > 0) {
    let left = count - crashes;
    crashes += await survive(story, () => (left-- > 0 ? (moments.shift() ?? null) : null));
  }
  expect(crashes).toBe(count);
}

import { createHash } from 'node:crypto';
import { conflictedPaths, mergeTree, type TreeMerge } from './merge-tree';
import type { Repository } from './repository';
import { listVersions, type Version } from './revisions';

export interface Conflict {
  /** Depends on the sides' trees and the conflict's stages, so it survives committing them again. */
  key: string;
  left: string;
  right: string;
  files: string[];
}

/** Two commits and what git made of merging them. */
export interface Attempt {
  left: Version;
  right: Version;
  merge: TreeMerge;
}

/** Each trial is one merge. Past this many, a conflict is taken as it stands. */
const NARROWING_TRIALS = 100;

export async function attemptMerge(
  repository: Repository,
  left: Version,
  right: Version,
): Promise<Attempt> {
  return { left, right, merge: await mergeTree(repository, left.commit, right.commit) };
}

export function conflictOf(attempt: Attempt): Conflict {
  const { left, right, merge } = attempt;
  const sides = [
    [left.tree, ...stagesOf(attempt, 2)].join('\0'),
    [right.tree, ...stagesOf(attempt, 3)].join('\0'),
  ];
  const key = createHash('sha256')
    .update(JSON.stringify([stagesOf(attempt, 1), sides.sort()]))
    .digest('hex');
  return { key, left: left.commit, right: right.commit, files: conflictedPaths(merge) };
}

/**
 * Steps down to the oldest commits that have the very same conflict. Joins that meet it by
 * different routes then share one resolution; two resolutions of it would conflict again.
 */
export async function narrow(repository: Repository, attempt: Attempt): Promise<Attempt> {
  const wanted = signatureOf(attempt);
  let trials = NARROWING_TRIALS;

  const stepDown = async (from: Attempt, side: 'left' | 'right'): Promise<Attempt> => {
    const parents = await listVersions(repository, ['--no-walk'], [`${from[side].commit}^@`]);
    for (const parent of parents) {
      if (trials-- <= 0) break;
      const [left, right] = side === 'left' ? [parent, from.right] : [from.left, parent];
      // A parent from an unrelated history cannot be merged at all.
      const trial = await attemptMerge(repository, left, right).catch(() => null);
      if (trial && !trial.merge.clean && signatureOf(trial) === wanted) {
        return stepDown(trial, side);
      }
    }
    return from;
  };
  return stepDown(await stepDown(attempt, 'left'), 'right');
}

function signatureOf(attempt: Attempt): string {
  return JSON.stringify([1, 2, 3].map((stage) => stagesOf(attempt, stage)));
}

function stagesOf({ left, right, merge }: Attempt, wanted: number): string[] {
  // A file that a folder displaces is renamed to `<path>~<commit>`.
  const sideName = new RegExp(`~(${left.commit}|${right.commit})`);
  return merge.stages
    .filter(({ stage }) => stage === wanted)
    .map(({ entry, path }) => `${entry} ${path.replace(sideName, '~')}`);
}

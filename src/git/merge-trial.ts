import type { Conflict, Rev } from '../common/revisions';
import { sha256 } from '../common/sha256';
import { nullUnlessCancelled } from './cancel';
import { helperCommit } from './commits';
import { conflictedPaths, mergeTree, type TreeMerge } from './merge-tree';
import type { Repository } from './repository';
import { listRevs } from './revisions';
import { gitList } from './run-git';

/** Two commits and what git made of merging them. */
export interface MergeTrial {
  left: Rev;
  right: Rev;
  /** What git was given in their place, to tell it of common ancestors that history lacks. */
  standIns?: { left: Rev; right: Rev };
  merge: TreeMerge;
}

/** The commits whose changes both sides of a merge have, whatever git's history says. */
export interface Overlap {
  ancestors: string[];
  /** The sides as they are to be merged. */
  left: Rev;
  right: Rev;
}

export interface Overlaps {
  overlap(left: Rev, right: Rev): Promise<Overlap | null>;
}

/** Each trial is one merge. Past this many, a conflict is taken as it stands. */
const NARROWING_TRIALS = 100;

/** How deep the common ancestors of common ancestors are merged. Below that, git does it alone. */
const DEEPEST = 4;

export async function tryMerge(
  repository: Repository,
  left: Rev,
  right: Rev,
  known: Overlaps,
  depth = 0,
): Promise<MergeTrial> {
  const overlap = depth < DEEPEST ? await known.overlap(left, right) : null;
  if (!overlap) return plainTrial(repository, left, right);
  const { merge, ...standIns } = await tryOverlapping(repository, overlap, known, depth);
  return { left, right, standIns, merge };
}

/** Several common ancestors are merged into one first. Git would do that without knowing their own overlap. */
export async function tryOverlapping(
  repository: Repository,
  { left, right, ancestors }: Overlap,
  known: Overlaps,
  depth = 0,
): Promise<MergeTrial> {
  const sidesWith = async (more: string[]): Promise<[Rev, Rev]> => [
    await withParents(repository, left, more),
    await withParents(repository, right, more),
  ];
  const sides = await sidesWith(ancestors);
  const args = ['merge-base', '--all', ...sides.map(({ commit }) => commit)];
  const bases = await gitList(repository.checkout, args, { answers: [1] });
  if (bases.length <= 1) return plainTrial(repository, ...sides);

  let base: Rev | undefined;
  for (const next of await listRevs(repository, ['--no-walk', '--reverse'], bases)) {
    base = base ? await mergeBases(repository, base, next, known, depth + 1) : next;
  }
  return plainTrial(repository, ...(await sidesWith(base ? [base.commit] : bases)));
}

/** The merges of one join have much the same ancestors. */
const mergedBases = new WeakMap<Overlaps, Map<string, Rev>>();

/** As in git's own merge of ancestors, a conflict stays in the files. */
async function mergeBases(
  repository: Repository,
  left: Rev,
  right: Rev,
  known: Overlaps,
  depth: number,
): Promise<Rev> {
  const made = mergedBases.get(known) ?? new Map<string, Rev>();
  mergedBases.set(known, made);
  const key = `${left.commit}+${right.commit}`;
  const earlier = made.get(key);
  if (earlier) return earlier;
  const { tree } = (await tryMerge(repository, left, right, known, depth)).merge;
  const merged = await withParents(repository, { commit: left.commit, tree }, [right.commit]);
  made.set(key, merged);
  return merged;
}

export async function plainTrial(
  repository: Repository,
  left: Rev,
  right: Rev,
): Promise<MergeTrial> {
  return { left, right, merge: await mergeTree(repository, left.commit, right.commit) };
}

/** A commit with the same files, and more history. */
export async function withParents(
  repository: Repository,
  { commit, tree }: Rev,
  more: string[],
): Promise<Rev> {
  const parents = [...new Set([commit, ...more])];
  return {
    tree,
    commit: await helperCommit(repository, { tree, parents, message: 'A side of a merge' }),
  };
}

export function conflictIn(trial: MergeTrial): Conflict {
  const { left, right } = trial.standIns ?? trial;
  const sides = [
    [left.tree, ...stagesOf(trial, 2)].join('\0'),
    [right.tree, ...stagesOf(trial, 3)].join('\0'),
  ];
  const key = sha256(JSON.stringify([stagesOf(trial, 1), sides.sort()]));
  return { key, left: left.commit, right: right.commit, files: conflictedPaths(trial.merge) };
}

/**
 * Steps down to the oldest commits that have the very same conflict. Joins that meet it by
 * different routes then share one resolution; two resolutions of it would conflict again.
 */
export async function narrow(
  repository: Repository,
  trial: MergeTrial,
  known: Overlaps,
): Promise<MergeTrial> {
  const wanted = signatureOf(trial);
  let trials = NARROWING_TRIALS;

  const stepDown = async (from: MergeTrial, side: 'left' | 'right'): Promise<MergeTrial> => {
    const parents = await listRevs(repository, ['--no-walk'], [`${from[side].commit}^@`]);
    for (const parent of parents) {
      if (trials-- <= 0) break;
      const [left, right] = side === 'left' ? [parent, from.right] : [from.left, parent];
      // A parent from an unrelated history cannot be merged at all.
      const trial = await tryMerge(repository, left, right, known).catch(nullUnlessCancelled);
      if (trial && !trial.merge.clean && signatureOf(trial) === wanted) {
        return stepDown(trial, side);
      }
    }
    return from;
  };
  return stepDown(await stepDown(trial, 'left'), 'right');
}

function signatureOf(trial: MergeTrial): string {
  return JSON.stringify([1, 2, 3].map((stage) => stagesOf(trial, stage)));
}

function stagesOf(trial: MergeTrial, wanted: number): string[] {
  const { left, right } = trial.standIns ?? trial;
  // A file that a folder displaces is renamed to `<path>~<commit>`.
  const sideName = new RegExp(`~(${left.commit}|${right.commit})`);
  return trial.merge.stages
    .filter(({ stage }) => stage === wanted)
    .map(({ entry, path }) => `${entry} ${path.replace(sideName, '~')}`);
}

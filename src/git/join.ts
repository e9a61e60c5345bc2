import { createHash } from 'node:crypto';
import type { Conflict, Merge, Rev } from '../common/revisions';
import { nullUnlessCancelled } from './cancel';
import { commitTree, helperCommit } from './commits';
import { conflictedPaths, mergeTree, type TreeMerge } from './merge-tree';
import type { Repository } from './repository';
import { isAncestor, listRevs, resolveBase } from './revisions';
import { git, gitAgrees } from './run-git';

/** What a run knows of the merges made so far. */
export interface MergeMemory {
  merge(key: string): Merge | undefined;
  rememberMerge(key: string, merge: Merge): Promise<void>;
  resolvedTree(conflictKey: string): string | undefined;
}

export type Joined = Merge | { conflict: Conflict };

/**
 * Merges commits, given by their full ids, in their order, leaving out those that others contain.
 * After a conflict, store its resolution in `memory` and call again.
 */
export async function joinCommits(
  repository: Repository,
  inputs: string[],
  memory: MergeMemory,
): Promise<Joined> {
  const [first, ...rest] = await withoutAncestors(repository, [...new Set(inputs)]);
  if (!first) throw new Error('A join needs at least one commit.');
  const merger = new Merger(repository, memory);
  let joined = unmerged(first);
  for (const next of rest) {
    joined = await andThen(joined, (merged) => merger.mergeNarrowing(merged, next));
  }
  return joined;
}

/** Goes on from a merge, unless it has met a conflict. */
export async function andThen(
  joined: Joined,
  next: (merged: Rev) => Promise<Joined>,
): Promise<Joined> {
  if ('conflict' in joined) return joined;
  const further = await next(joined.merged);
  if ('conflict' in further) return further;
  return { ...further, resolutions: [...new Set([...joined.resolutions, ...further.resolutions])] };
}

const unmerged = (merged: Rev): Joined => ({ merged, resolutions: [] });

/**
 * Applies only the difference `from..to` to `onto`, never bringing back what `from` held. Gives
 * `to` itself if `onto` is `from`, and otherwise a merge commit of `onto` and `to`. If the edit
 * took commits off the branch, `onto` is no parent of that: its history may have them.
 */
export async function carryEdit(
  repository: Repository,
  onto: Rev,
  edit: { from: string; to: string },
  memory: MergeMemory,
): Promise<Joined> {
  const key = `${edit.from}..${edit.to}>${onto.commit}`;
  const known = memory.merge(key);
  if (known) return known;
  const editTree = await git(repository.checkout, ['rev-parse', '--verify', `${edit.to}^{tree}`]);
  if (onto.commit === edit.from) return unmerged({ commit: edit.to, tree: editTree });
  const onlyAdds = await isAncestor(repository, edit.from, edit.to);
  if (edit.to === edit.from || (onlyAdds && (await isAncestor(repository, edit.to, onto.commit)))) {
    return unmerged(onto);
  }

  // Git 2.38 cannot be told a merge base, so both sides are put on `from` as their only parent.
  const onFrom = async (tree: string, message: string): Promise<Rev> => ({
    commit: await helperCommit(repository, { tree, parents: [edit.from], message }),
    tree,
  });
  const trial = await tryMerge(
    repository,
    await onFrom(onto.tree, 'The new results of the tasks'),
    await onFrom(editTree, 'The edits made on the integration branch'),
  );
  const commit = onlyAdds
    ? mergeOf(onto.commit, edit.to)
    : { parents: [edit.to], message: 'Add the new results of the tasks' };
  return new Merger(repository, memory).conclude(trial, key, commit);
}

/** What `own` adds to the commits `from`, as one commit on `to` and without their history. */
export async function carryOnto(
  repository: Repository,
  own: Rev,
  { from, to, message }: { from: string[]; to: string; message: string },
  memory: MergeMemory,
): Promise<Joined> {
  const key = `${from.join('+')}..${own.commit}>>${to}`;
  const known = memory.merge(key);
  if (known) return known;
  const { tree } = await resolveBase(repository, to);
  const commit = await helperCommit(repository, { tree, parents: from, message: 'The new base' });
  const trial = await tryMerge(repository, own, { commit, tree });
  return new Merger(repository, memory).conclude(trial, key, { parents: [to], message });
}

function mergeOf(...parents: string[]): { parents: string[]; message: string } {
  return { parents, message: `Merge ${parents.map((parent) => parent.slice(0, 8)).join(' and ')}` };
}

async function withoutAncestors(repository: Repository, commits: string[]): Promise<Rev[]> {
  const ancestors = commits.map((commit) => `^${commit}^@`);
  const found = await listRevs(repository, [], [...commits, ...ancestors]);
  const versions = new Map(found.map((version) => [version.commit, version]));
  return commits.flatMap((commit) => versions.get(commit) ?? []);
}

const pairKey = (a: Rev, b: Rev): string => [a.commit, b.commit].sort().join('+');

/** Merges pairs of commits, each pair once. */
class Merger {
  readonly #repository: Repository;
  readonly #memory: MergeMemory;

  constructor(repository: Repository, memory: MergeMemory) {
    this.#repository = repository;
    this.#memory = memory;
  }

  async mergeNarrowing(left: Rev, right: Rev): Promise<Joined> {
    const known = this.#memory.merge(pairKey(left, right));
    if (known) return known;
    const trial = await tryMerge(this.#repository, left, right);
    if (trial.merge.clean) return this.conclude(trial);

    const core = await narrow(this.#repository, trial);
    let joined = await this.#merge(core.left, core.right);
    if (core.left.commit !== left.commit) {
      joined = await andThen(joined, (merged) => this.#merge(left, merged));
    }
    if (core.right.commit !== right.commit) {
      joined = await andThen(joined, (merged) => this.#merge(merged, right));
    }
    return 'conflict' in joined ? joined : this.#remember(pairKey(left, right), joined);
  }

  /** Commits a trial that is clean or has been resolved. */
  async conclude(
    trial: MergeTrial,
    key = pairKey(trial.left, trial.right),
    commit = mergeOf(trial.left.commit, trial.right.commit),
  ): Promise<Joined> {
    let { tree } = trial.merge;
    const resolutions: string[] = [];
    if (!trial.merge.clean) {
      const conflict = conflictOf(trial);
      const resolved = this.#memory.resolvedTree(conflict.key);
      if (!resolved || !(await this.#exists(resolved))) return { conflict };
      tree = resolved;
      resolutions.push(conflict.key);
    }
    const merged = await commitTree(this.#repository, { tree, ...commit });
    return this.#remember(key, { merged, resolutions });
  }

  async #merge(left: Rev, right: Rev): Promise<Joined> {
    const known = this.#memory.merge(pairKey(left, right));
    return known ?? this.conclude(await tryMerge(this.#repository, left, right));
  }

  /** Another join may have made the same merge meanwhile. The first one counts. */
  async #remember(key: string, merge: Merge): Promise<Joined> {
    const known = this.#memory.merge(key);
    if (!known) await this.#memory.rememberMerge(key, merge);
    return known ?? merge;
  }

  #exists(object: string): Promise<boolean> {
    return gitAgrees(this.#repository.checkout, ['cat-file', '-e', object]);
  }
}

/** Two commits and what git made of merging them. */
interface MergeTrial {
  left: Rev;
  right: Rev;
  merge: TreeMerge;
}

/** Each trial is one merge. Past this many, a conflict is taken as it stands. */
const NARROWING_TRIALS = 100;

async function tryMerge(repository: Repository, left: Rev, right: Rev): Promise<MergeTrial> {
  return { left, right, merge: await mergeTree(repository, left.commit, right.commit) };
}

export function conflictOf(trial: MergeTrial): Conflict {
  const { left, right, merge } = trial;
  const sides = [
    [left.tree, ...stagesOf(trial, 2)].join('\0'),
    [right.tree, ...stagesOf(trial, 3)].join('\0'),
  ];
  const key = createHash('sha256')
    .update(JSON.stringify([stagesOf(trial, 1), sides.sort()]))
    .digest('hex');
  return { key, left: left.commit, right: right.commit, files: conflictedPaths(merge) };
}

/**
 * Steps down to the oldest commits that have the very same conflict. Joins that meet it by
 * different routes then share one resolution; two resolutions of it would conflict again.
 */
export async function narrow(repository: Repository, trial: MergeTrial): Promise<MergeTrial> {
  const wanted = signatureOf(trial);
  let trials = NARROWING_TRIALS;

  const stepDown = async (from: MergeTrial, side: 'left' | 'right'): Promise<MergeTrial> => {
    const parents = await listRevs(repository, ['--no-walk'], [`${from[side].commit}^@`]);
    for (const parent of parents) {
      if (trials-- <= 0) break;
      const [left, right] = side === 'left' ? [parent, from.right] : [from.left, parent];
      // A parent from an unrelated history cannot be merged at all.
      const trial = await tryMerge(repository, left, right).catch(nullUnlessCancelled);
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

function stagesOf({ left, right, merge }: MergeTrial, wanted: number): string[] {
  // A file that a folder displaces is renamed to `<path>~<commit>`.
  const sideName = new RegExp(`~(${left.commit}|${right.commit})`);
  return merge.stages
    .filter(({ stage }) => stage === wanted)
    .map(({ entry, path }) => `${entry} ${path.replace(sideName, '~')}`);
}

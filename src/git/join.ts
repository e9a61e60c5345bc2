import type { Conflict, Merge, Rev } from '../common/revisions';
import { commitTree, helperCommit, messageOf } from './commits';
import type { MergeNames } from './merge-names';
import { applyChanges } from './merge-tree';
import {
  conflictIn,
  narrow,
  plainTrial,
  tryMerge,
  tryOverlapping,
  type MergeTrial,
  type Overlaps,
} from './merge-trial';
import type { Repository } from './repository';
import { isAncestor, listRevs, resolveBase } from './revisions';
import { git, gitAgrees } from './run-git';

/** What a run knows of the merges made so far. */
export interface MergeMemory extends Overlaps {
  merge(key: string): Merge | undefined;
  rememberMerge(key: string, merge: Merge): Promise<void>;
  resolvedTree(conflictKey: string): string | undefined;
  names: MergeNames;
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
  const merger = new Merger(repository, memory);
  return merger.fold(inputs, unmerged, (joined, next) =>
    andThen(joined, (merged) => merger.mergeNarrowing(merged, next)),
  );
}

/** For showing or splitting up a run's work: a conflict that has no resolution gets the tree from `settle`. */
export async function joinAnyway(
  repository: Repository,
  inputs: string[],
  memory: MergeMemory,
  settle: (trial: MergeTrial) => Promise<string>,
): Promise<Rev> {
  const merger = new Merger(repository, memory);
  const merge = async (left: Rev, right: Rev): Promise<Rev> => {
    const joined = await merger.mergeNarrowing(left, right);
    if ('merged' in joined) return joined.merged;
    const tree = await settle(await tryMerge(repository, left, right, memory));
    const message = await memory.names.ofMerge(left.commit, right.commit);
    const parents = [left.commit, right.commit];
    return { tree, commit: await helperCommit(repository, { tree, parents, message }) };
  };
  return merger.fold(inputs, (first) => first, merge);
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
 * took commits off the branch, `onto` is no parent of that: its history may have them. A fix is
 * one commit, and is made anew on `onto`, so that it brings along no results that were replaced.
 */
export async function carryEdit(
  repository: Repository,
  onto: Rev,
  edit: { from: string; to: string; isFix?: boolean },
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
  const trial = await plainTrial(
    repository,
    await onFrom(onto.tree, 'The new results of the tasks'),
    await onFrom(editTree, 'The edits made on the integration branch'),
  );
  if (edit.isFix) {
    const anew = { parents: [onto.commit], message: await messageOf(repository, edit.to) };
    return new Merger(repository, memory).conclude(trial, key, anew);
  }
  const commit = onlyAdds
    ? { parents: [onto.commit, edit.to], message: await memory.names.ofEdit(onto.commit) }
    : { parents: [edit.to], message: 'Add the new results of the tasks' };
  return new Merger(repository, memory).conclude(trial, key, commit);
}

interface NewBase {
  from: string[];
  to: string;
  /** The run's own changes that `from` has, because they had landed, and that `to` lacks. */
  lost: { before: string; commit: string }[];
  message: string;
}

/** What `own` adds to the commits `from`, as one commit on `to` and without their history. */
export async function carryOnto(
  repository: Repository,
  own: Rev,
  { from, to, lost, message }: NewBase,
  memory: MergeMemory,
): Promise<Joined> {
  const key = `${from.join('+')}..${own.commit}>>${to}`;
  const known = memory.merge(key);
  if (known) return known;
  const [merger, commit] = [new Merger(repository, memory), { parents: [to], message }];
  const tip = await resolveBase(repository, to);
  const overlap = await memory.overlap(own, tip);

  let joined = unmerged(overlap?.right ?? tip);
  for (const landing of lost) {
    joined = await andThen(joined, async (onto) => {
      const before = await resolveBase(repository, landing.before);
      const { tree } = await resolveBase(repository, landing.commit);
      const merge = await applyChanges(repository, { from: before.tree, to: tree }, onto.tree);
      const left = { commit: merge.left, tree: onto.tree };
      const trial = { left, right: { commit: merge.right, tree }, merge };
      return merger.conclude(trial, `${landing.commit}>${onto.commit}`, commit);
    });
  }
  return andThen(joined, async ({ tree }) => {
    const base = await helperCommit(repository, { tree, parents: from, message: 'The new base' });
    const right = { commit: base, tree };
    const trial = overlap
      ? await tryOverlapping(repository, { ...overlap, right }, memory)
      : await plainTrial(repository, own, right);
    return merger.conclude(trial, key, commit);
  });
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

  /** Adds these commits to the first of them, one by one. */
  async fold<T>(
    inputs: string[],
    start: (first: Rev) => T,
    add: (soFar: T, next: Rev) => Promise<T>,
  ): Promise<T> {
    const [first, ...rest] = await withoutAncestors(this.#repository, [...new Set(inputs)]);
    if (!first) throw new Error('A join needs at least one commit.');
    let soFar = start(first);
    for (const next of rest) soFar = await add(soFar, next);
    return soFar;
  }

  async mergeNarrowing(left: Rev, right: Rev): Promise<Joined> {
    const known = this.#memory.merge(pairKey(left, right));
    if (known) return known;
    const trial = await tryMerge(this.#repository, left, right, this.#memory);
    if (trial.merge.clean) return this.conclude(trial);

    const core = await narrow(this.#repository, trial, this.#memory);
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
    commit?: { parents: string[]; message: string },
  ): Promise<Joined> {
    let { tree } = trial.merge;
    const resolutions: string[] = [];
    if (!trial.merge.clean) {
      const conflict = conflictIn(trial);
      const resolved = this.#memory.resolvedTree(conflict.key);
      if (!resolved || !(await this.#exists(resolved))) return { conflict };
      tree = resolved;
      resolutions.push(conflict.key);
    }
    const [{ names }, left, right] = [this.#memory, trial.left.commit, trial.right.commit];
    const made = commit ?? { parents: [left, right], message: await names.ofMerge(left, right) };
    const merged = await commitTree(this.#repository, { tree, ...made });
    names.remember(merged.commit, made.message);
    return this.#remember(key, { merged, resolutions });
  }

  async #merge(left: Rev, right: Rev): Promise<Joined> {
    const known = this.#memory.merge(pairKey(left, right));
    return known ?? this.conclude(await tryMerge(this.#repository, left, right, this.#memory));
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

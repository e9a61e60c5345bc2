import { commitTree, helperCommit } from './commits';
import { attemptMerge, conflictOf, narrow, type Attempt, type Conflict } from './conflict';
import type { Repository } from './repository';
import { isAncestor, listVersions, type Version } from './revisions';
import { git, gitAgrees } from './run-git';

/** What a run knows of the merges made so far. */
export interface MergeMemory {
  merge(key: string): Version | undefined;
  rememberMerge(key: string, merge: Version): Promise<void>;
  resolvedTree(conflictKey: string): string | undefined;
}

export type Joined = { merged: Version } | { conflict: Conflict };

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
  let merged = first;
  for (const next of rest) {
    const joined = await merger.mergeNarrowing(merged, next);
    if ('conflict' in joined) return joined;
    ({ merged } = joined);
  }
  return { merged };
}

/**
 * Applies only the difference `from..to` to `onto`, never bringing back what `from` held. Gives
 * `to` itself if `onto` is `from`, and otherwise a merge commit of `onto` and `to`.
 */
export async function carryEdit(
  repository: Repository,
  onto: Version,
  edit: { from: string; to: string },
  memory: MergeMemory,
): Promise<Joined> {
  const key = `${edit.from}..${edit.to}>${onto.commit}`;
  const known = memory.merge(key);
  if (known) return { merged: known };
  const editTree = await git(repository.checkout, ['rev-parse', '--verify', `${edit.to}^{tree}`]);
  if (onto.commit === edit.from) return { merged: { commit: edit.to, tree: editTree } };
  if (edit.to === edit.from || (await isAncestor(repository, edit.to, onto.commit))) {
    return { merged: onto };
  }

  // Git 2.38 cannot be told a merge base, so both sides are put on `from` as their only parent.
  const onFrom = async (tree: string, message: string): Promise<Version> => ({
    commit: await helperCommit(repository, { tree, parents: [edit.from], message }),
    tree,
  });
  const attempt = await attemptMerge(
    repository,
    await onFrom(onto.tree, 'The new results of the tasks'),
    await onFrom(editTree, 'The edits made on the integration branch'),
  );
  return new Merger(repository, memory).conclude(attempt, key, [onto.commit, edit.to]);
}

async function withoutAncestors(repository: Repository, commits: string[]): Promise<Version[]> {
  const ancestors = commits.map((commit) => `^${commit}^@`);
  const found = await listVersions(repository, [], [...commits, ...ancestors]);
  const versions = new Map(found.map((version) => [version.commit, version]));
  return commits.flatMap((commit) => versions.get(commit) ?? []);
}

const pairKey = (a: Version, b: Version): string => [a.commit, b.commit].sort().join('+');

/** Merges pairs of commits, each pair once. */
class Merger {
  readonly #repository: Repository;
  readonly #memory: MergeMemory;

  constructor(repository: Repository, memory: MergeMemory) {
    this.#repository = repository;
    this.#memory = memory;
  }

  async mergeNarrowing(left: Version, right: Version): Promise<Joined> {
    const known = this.#memory.merge(pairKey(left, right));
    if (known) return { merged: known };
    const attempt = await attemptMerge(this.#repository, left, right);
    if (attempt.merge.clean) return this.conclude(attempt);

    const core = await narrow(this.#repository, attempt);
    let joined = await this.#merge(core.left, core.right);
    if ('merged' in joined && core.left.commit !== left.commit) {
      joined = await this.#merge(left, joined.merged);
    }
    if ('merged' in joined && core.right.commit !== right.commit) {
      joined = await this.#merge(joined.merged, right);
    }
    if ('conflict' in joined) return joined;
    return this.#remember(pairKey(left, right), joined.merged);
  }

  /** Commits an attempt that is clean or has been resolved. */
  async conclude(
    attempt: Attempt,
    key = pairKey(attempt.left, attempt.right),
    parents = [attempt.left.commit, attempt.right.commit],
  ): Promise<Joined> {
    let { tree } = attempt.merge;
    if (!attempt.merge.clean) {
      const conflict = conflictOf(attempt);
      const resolved = this.#memory.resolvedTree(conflict.key);
      if (!resolved || !(await this.#exists(resolved))) return { conflict };
      tree = resolved;
    }
    const message = `Merge ${parents.map((parent) => parent.slice(0, 8)).join(' and ')}`;
    return this.#remember(key, await commitTree(this.#repository, { tree, parents, message }));
  }

  async #merge(left: Version, right: Version): Promise<Joined> {
    const known = this.#memory.merge(pairKey(left, right));
    if (known) return { merged: known };
    return this.conclude(await attemptMerge(this.#repository, left, right));
  }

  /** Another join may have made the same merge meanwhile. The first one counts. */
  async #remember(key: string, merged: Version): Promise<Joined> {
    const known = this.#memory.merge(key);
    if (!known) await this.#memory.rememberMerge(key, merged);
    return { merged: known ?? merged };
  }

  #exists(object: string): Promise<boolean> {
    return gitAgrees(this.#repository.checkout, ['cat-file', '-e', object]);
  }
}

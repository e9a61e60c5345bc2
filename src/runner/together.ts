import { taskOf, type Run } from '../engine/model';
import { joinAnyway } from '../git/join';
import { labelMarkers } from '../git/marker-labels';
import { conflictedPaths } from '../git/merge-tree';
import type { Repository } from '../git/repository';
import { isAncestor } from '../git/revisions';
import { INTEGRATION } from '../workflow/model';
import { baseCommitsOf, sortByContainment } from './base-branch';
import { mergeMemoryOf } from './merge-memory';

// Several commits of a run as one, to compare with. Nothing of it stays in the run.

/** A conflict that has no resolution is left with its markers, and added to `conflicts`. */
export async function together(
  repository: Repository,
  run: Run,
  commits: string[],
  conflicts?: Set<string>,
): Promise<string> {
  const memory = mergeMemoryOf(repository, run);
  const { commit } = await joinAnyway(repository, commits, memory, async (trial) => {
    for (const path of conflictedPaths(trial.merge)) conflicts?.add(path);
    const labels = new Map<string, string>();
    for (const side of ['left', 'right'] as const) {
      labels.set(
        (trial.standIns ?? trial)[side].commit,
        await memory.names.labelOf(trial[side].commit),
      );
    }
    return labelMarkers(repository, trial.merge, labels);
  });
  return commit;
}

/** After a sync, the base branch's own commits are not the run's changes. */
export async function baseIn(
  repository: Repository,
  run: Run,
  tip: string | undefined,
): Promise<string> {
  const bases = await baseCommitsOf(repository, run);
  const contained = tip ? (await sortByContainment(repository, bases, tip)).contained : [];
  if (contained.length > 0) return together(repository, run, contained);
  // A move to another base is under way, or a person has reset the branch.
  for (const { kind, to } of taskOf(run, INTEGRATION).merge.extraInputs.toReversed()) {
    if (kind !== 'edit' && tip && (await isAncestor(repository, to, tip))) return to;
  }
  return run.header.base.commit;
}

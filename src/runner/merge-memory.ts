import type { Merge } from '../common/revisions';
import type { Run } from '../engine/model';
import { authorsOf } from '../engine/steps';
import type { MergeMemory } from '../git/join';
import { MergeNames } from '../git/merge-names';
import type { Repository } from '../git/repository';
import { landedOverlap } from './landed-ancestors';

/** What the run knows for its merges. Without `rememberMerge`, new ones leave no trace in it. */
export function mergeMemoryOf(
  repository: Repository,
  run: Run,
  rememberMerge: (key: string, merge: Merge) => Promise<void> = () => Promise.resolve(),
): MergeMemory {
  let authors: ReturnType<typeof authorsOf> | undefined;
  return {
    merge: (key) => run.merges.get(key),
    resolvedTree: (key) => run.resolutions.get(key)?.tree,
    rememberMerge,
    overlap: (left, right) => landedOverlap(repository, run, [left, right]),
    names: new MergeNames(repository, {
      workflow: run.header.workflow,
      baseBranch: run.baseBranch,
      authorOf: (commit) => (authors ??= authorsOf(run)).get(commit)?.id,
    }),
  };
}

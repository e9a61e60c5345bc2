import pLimit from 'p-limit';
import { helperCommit } from './commits';
import type { Repository } from './repository';
import { gitFailed, runGit, type GitDirectory } from './run-git';
import { checkOutRules, editTree, withScratch } from './scratch';
import { treeEntries } from './trees';

/** One version of a conflicted path: 1 is the common ancestor's, 2 the left's, 3 the right's. */
interface IndexStage {
  path: string;
  entry: string;
  stage: number;
}

export interface TreeMerge {
  clean: boolean;
  /** With conflict markers, unless the merge is clean. */
  tree: string;
  stages: IndexStage[];
}

/** Merges two commits without a worktree, under the attributes that they themselves hold. */
export function mergeTree(repository: Repository, left: string, right: string): Promise<TreeMerge> {
  return withScratch(repository, async (scratch) => {
    // The first merge also merges the attribute files, so that both sides' rules count.
    const plain = await mergeIn(scratch, left, right);
    const hasRules = await checkOutRules(scratch, plain.tree, '.gitattributes');
    return hasRules ? mergeIn(scratch, left, right) : plain;
  });
}

/**
 * The tree `onto`, with what changed between the trees `from` and `to`. `left` and `right` are the
 * commits that stand for `onto` and `to` in conflict markers.
 */
export async function applyChanges(
  repository: Repository,
  { from, to }: { from: string; to: string },
  onto: string,
): Promise<TreeMerge & { left: string; right: string }> {
  // Git 2.38 cannot be told a merge base.
  const commit = (tree: string, parents: string[]): Promise<string> =>
    helperCommit(repository, { tree, parents, message: 'A side of a merge' });
  const base = await commit(from, []);
  const [left, right] = [await commit(onto, [base]), await commit(to, [base])];
  return { ...(await mergeTree(repository, left, right)), left, right };
}

/**
 * The paths in conflict for each pair of commits. It is quicker than `mergeTree`, since all are
 * merged under the attributes of the tree `rules`.
 */
export function conflictsOfPairs(
  repository: Repository,
  pairs: [string, string][],
  rules: string,
): Promise<string[][]> {
  return withScratch(repository, async (scratch) => {
    await checkOutRules(scratch, rules, '.gitattributes');
    return pLimit(1).map(pairs, async (pair) => conflictedPaths(await mergeIn(scratch, ...pair)));
  });
}

export function conflictedPaths(merge: TreeMerge): string[] {
  return [...new Set(merge.stages.map(({ path }) => path))];
}

/** The merge's tree, with each conflicted path as the tree `settled` has it. */
export async function settledAs(
  repository: Repository,
  merge: TreeMerge,
  settled: string,
): Promise<string> {
  if (merge.clean) return merge.tree;
  const entries = await treeEntries(repository.checkout, settled);
  const absent = `0 ${'0'.repeat(merge.tree.length)}`;
  const edits = conflictedPaths(merge).map((path): [string, string] => [
    path,
    entries.get(path) ?? absent,
  ]);
  return editTree(repository, merge.tree, edits);
}

async function mergeIn(place: GitDirectory, left: string, right: string): Promise<TreeMerge> {
  const args = ['merge-tree', '--write-tree', '--no-messages', '-z', left, right];
  const { code, stdout, stderr } = await runGit(place, args, { answers: [1] });
  const [tree = '', ...records] = stdout.toString().split('\0').filter(Boolean);
  // An unknown commit also gives exit code 1.
  if (tree === '') throw gitFailed(args, stderr);
  const stages = records.map((record) => {
    const tab = record.indexOf('\t');
    const stage = Number(record[tab - 1]);
    return { path: record.slice(tab + 1), entry: record.slice(0, tab - 2), stage };
  });
  return { clean: code === 0, tree, stages };
}

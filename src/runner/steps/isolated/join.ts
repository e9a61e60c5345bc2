import pLimit from 'p-limit';
import type { Outcome } from '../../../engine/outcomes';
import { joinInputs } from '../../../engine/outlook';
import type { Extra, OpenConflict } from '../../../engine/records';
import type { Worktree } from '../../../executor/worktree/worktree';
import { commitTree, keepCommit } from '../../../git/commits';
import { carryEdit, joinCommits, type Joined, type MergeMemory } from '../../../git/join';
import { INTEGRATION } from '../../../workflow/model';
import { runPrefix } from '../../names';
import { inputsOf } from '../facts';
import type { Job } from '../job';

/** Joins take turns, so that two of them never make the same merge side by side. */
const inTurn = pLimit(1);

/** Merges the task's upstream results into its baseline. */
export async function joinBaseline(job: Job): Promise<Outcome> {
  const results = inputsOf(job);
  const inputs = joinInputs(job.run, job.id, results);
  const extras = job.id === INTEGRATION ? job.run.extras : [];
  // Sorted by task id, so that neither the order of the file nor of `dependencies` matters.
  const commits = inTaskOrder(job, new Set(results.map(({ commit }) => commit)));
  const joined = await inTurn(() => merge(job, commits, extras));
  return 'merged' in joined
    ? { kind: 'joined', inputs, baseline: joined.merged }
    : { kind: 'conflicted', inputs, conflict: joined.conflict };
}

/** Takes a conflict's resolution from its worktree, and keeps it from git's garbage collection. */
export async function concludeMerge(
  { run, services: { repository } }: Pick<Job, 'run' | 'services'>,
  conflict: OpenConflict,
  worktree: Worktree,
  options: { byPerson: boolean },
): Promise<{ tree: string } | { problems: string[] }> {
  const merge = await worktree.concludeMerge(conflict, options);
  if ('unresolved' in merge) {
    return { problems: merge.unresolved.map(({ path, why }) => `${path}: ${why}`) };
  }
  const parents = [conflict.left, conflict.right];
  await commitTree(repository, { ...merge, parents, message: 'Resolution' }, runPrefix(run.origin));
  return merge;
}

function inTaskOrder({ run }: Job, commits: ReadonlySet<string>): string[] {
  const authors = new Map<string, string>();
  for (const [id, { attempt }] of run.tasks) {
    if (id !== INTEGRATION && attempt?.progress.result) {
      authors.set(attempt.progress.result.commit, id);
    }
  }
  const authorOf = (commit: string): string => authors.get(commit) ?? '';
  return [...commits].sort((a, b) => (authorOf(a) < authorOf(b) ? -1 : 1));
}

async function merge(job: Job, commits: string[], extras: readonly Extra[]): Promise<Joined> {
  const { repository } = job.services;
  const memory = memoryOf(job);
  let joined = await joinCommits(repository, commits, memory);
  for (const extra of extras) {
    if ('conflict' in joined) break;
    joined =
      extra.kind === 'sync'
        ? await joinCommits(repository, [joined.merged.commit, extra.to], memory)
        : await carryEdit(repository, joined.merged, extra, memory);
  }
  return joined;
}

function memoryOf(job: Job): MergeMemory {
  const { run, services } = job;
  return {
    merge: (key) => run.merges.get(key),
    resolvedTree: (key) => run.resolvedTrees.get(key),
    async rememberMerge(key, merge) {
      await keepCommit(services.repository, runPrefix(run.origin), merge.commit);
      job.record({ type: 'merged', key, merge });
      job.signal.throwIfAborted();
    },
  };
}

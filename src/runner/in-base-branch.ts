import { hasChanges, type InBaseBranch } from '../engine/landings';
import {
  baseOf,
  finalTaskOf,
  publicationOf,
  resultOf,
  taskOf,
  type Run,
  type Task,
} from '../engine/model';
import { holdersOf, lacksChange } from '../git/held-changes';
import type { Repository } from '../git/repository';
import { tipsOf } from '../git/revisions';
import type { RunStatus } from '../protocol/status';
import { sortByContainment, syncedBase } from './base-branch';

interface View {
  run: Run;
  status: RunStatus;
}

/** A commit of a run that may have reached the base branch. */
interface Candidate {
  run: Run;
  /** Null for the integration. */
  task: string | null;
  commit: string;
  /** It has, if the branch contains one of these. */
  commits: string[];
  /** A branch that is still at this commit cannot have it. */
  base: string;
}

/**
 * What of each run that has not landed its base branch has, whoever put it there. The number of git calls depends
 * on the number of base branches, and on how many tickets may have been squashed since it last asked.
 */
export async function inBaseBranches(
  repository: Repository,
  views: readonly View[],
): Promise<Map<Run, InBaseBranch>> {
  const candidates = views.flatMap(candidatesOf);
  const found = new Map(views.map(({ run }) => [run, new Map<string, string>()]));
  const branches = new Set(candidates.flatMap(({ run }) => run.baseBranch ?? []));
  for (const [branch, tip] of await tipsOf(repository, [...branches])) {
    const own = candidates.filter(({ run, base }) => run.baseBranch === branch && base !== tip);
    if (own.length === 0) continue;
    const all = own.flatMap(({ commits }) => commits);
    const contained = new Set((await sortByContainment(repository, all, tip)).contained);
    const tickets = new Map<Run, Candidate[]>();
    for (const candidate of own) {
      const { run, commit, commits } = candidate;
      const holder = commits.find((it) => contained.has(it));
      if (holder) found.get(run)?.set(commit, holder);
      else if (!run.settings.integration && !tickets.get(run)?.push(candidate))
        tickets.set(run, [candidate]);
    }
    for (const [run, left] of tickets) {
      for (const pair of await squashedInto(repository, run, left, tip))
        found.get(run)?.set(...pair);
    }
  }
  return found;
}

function candidatesOf({ run, status }: View): Candidate[] {
  if (run.closed === 'landed' || run.baseBranch === null) return [];
  const candidates = status.tasks.flatMap(({ id, state, commit }): Candidate[] => {
    if (state !== 'accepted' || commit === null) return [];
    const task = taskOf(run, id);
    const base = baseOf(task).commit;
    return commit === base
      ? []
      : [{ run, task: id, commit, commits: standingFor(task, commit), base }];
  });
  const [{ commit }, base] = [status.integration, syncedBase(run)];
  if (status.state === 'running' || commit === null || commit === base) return candidates;
  return [
    ...candidates,
    { run, task: null, commit, commits: standingFor(finalTaskOf(run), commit), base },
  ];
}

/** A result that was published again reaches the base branch as another commit. */
function standingFor(task: Task, result: string): string[] {
  const publication = publicationOf(task);
  return publication?.result === result
    ? [result, publication.commit, publication.update]
    : [result];
}

/** A ticket also lands by a squash or a rebase elsewhere: merging it would then change nothing. */
async function squashedInto(
  repository: Repository,
  run: Run,
  tickets: Candidate[],
  tip: string,
): Promise<Map<string, string>> {
  const recorded = run.taskLandings.flatMap(({ landing, results }) => (landing ? results : []));
  const settled = new Set(recorded.map(({ commit }) => commit));
  const open = tickets.flatMap(({ task, commit }) =>
    task !== null && hasChanges(run, task) && !settled.has(commit) ? { task, commit } : [],
  );
  const commits = open.map(({ commit }) => commit);
  const holders = await holdersOf(repository, commits, { base: run.header.base.commit, tip });

  // A revision that only takes something out merges without a change too, and has yet to land.
  const landed = run.taskLandings.flatMap(({ results }) => results);
  const earlier = new Map(landed.map(({ task, tree }) => [task, tree]));
  for (const { task, commit } of open) {
    const [from, to] = [earlier.get(task), resultOf(taskOf(run, task))?.tree];
    if (!holders.has(commit) || !from || !to || from === to) continue;
    if (await lacksChange(repository, tip, { from, to })) holders.delete(commit);
  }
  return holders;
}

import { hasChanges, standingLandings, type InBaseBranch } from '../engine/landings';
import { baseOf, taskOf, type LandedTasks, type Run, type Task } from '../engine/model';
import { holdersOf, lacksChange } from '../git/held-changes';
import type { Repository } from '../git/repository';
import { listRevs, tipsOf } from '../git/revisions';
import { allTasksOf, type RunStatus } from '../protocol/status';
import { sortByContainment, syncedBase } from './base-branch';
import { resetLandings } from './landed-ancestors';

interface View {
  run: Run;
  status: RunStatus;
}

/** A result that may have reached the base branch. */
interface Version {
  commit: string;
  /** It has, if the branch contains one of these. */
  commits: string[];
  /** Whether others may have squashed or rebased it: a ticket, or what was published. */
  canBeSquashed: boolean;
}

/** A task or an integration. What was published may be merged after the run has replaced it. */
interface TaskVersions {
  task: string;
  /** A branch that is still at this commit cannot have its present result. */
  base: string;
  /** Oldest first. */
  versions: Version[];
}

/**
 * What of each run that has not landed its base branch has, whoever put it there: of each task, the
 * newest such result. The number of git calls depends on the number of base branches, and on how
 * many results may have been squashed since it last asked.
 */
export async function inBaseBranches(
  repository: Repository,
  views: readonly View[],
): Promise<Map<Run, InBaseBranch>> {
  const open = views.filter(({ run }) => run.closed !== 'landed');
  const tasks = new Map(open.map((view) => [view, versionsByTask(view)]));
  const asked = open.filter((it) => tasks.get(it)?.length || it.run.taskLandings.length);
  const branches = new Set(asked.flatMap(({ run }) => run.baseBranch ?? []));
  const found = new Map<Run, InBaseBranch>();
  for (const [branch, tip] of await tipsOf(repository, [...branches])) {
    const own = asked.filter(({ run }) => run.baseBranch === branch);
    const possibleIn = (view: View): TaskVersions[] =>
      tasks.get(view)?.filter(({ base }) => base !== tip) ?? [];
    const all = own
      .flatMap(possibleIn)
      .flatMap((it) => it.versions.flatMap(({ commits }) => commits));
    const contained = new Set(
      all.length > 0 ? (await sortByContainment(repository, all, tip)).contained : [],
    );
    for (const view of own) {
      const { run, status } = view;
      const isOver = run.closed !== null || status.superseded;
      const reset = isOver ? [] : await resetLandings(repository, run, tip);
      const holders = await newestHeld(repository, run, possibleIn(view), {
        tip,
        contained,
        reset,
      });
      found.set(run, { holders, reset });
    }
  }
  return found;
}

function versionsByTask({ run, status }: View): TaskVersions[] {
  return allTasksOf(status).flatMap(({ id, state, commit }) => {
    const [task, isWhole] = [taskOf(run, id), id === status.integration.id];
    const base = isWhole ? syncedBase(run) : baseOf(task).commit;
    const versions = publishedVersions(task);
    const isSettled = isWhole ? status.state !== 'running' : state === 'accepted';
    if (isSettled && commit !== null && !versions.some((it) => it.commit === commit)) {
      const isTicket = !isWhole && !run.settings.integration && hasChanges(run, id);
      versions.push({ commit, commits: [commit], canBeSquashed: isTicket });
    }
    const own = versions.filter((it) => it.commit !== base);
    return own.length > 0 ? { task: id, base, versions: own } : [];
  });
}

/** A result that was published again reaches the base branch as another commit. */
function publishedVersions({ publications }: Task): Version[] {
  const versions: Version[] = [];
  for (const { result, commit, update } of publications) {
    const last = versions.at(-1);
    if (last?.commit === result) last.commits.push(commit, update);
    else {
      // If the run has gone back to an earlier result, the branch has that commit from before.
      const itself = versions.some((it) => it.commit === result) ? [] : [result];
      versions.push({ commit: result, commits: [...itself, commit, update], canBeSquashed: true });
    }
  }
  return versions;
}

/** A result also lands by a squash or a rebase elsewhere: merging it would then change nothing. */
async function newestHeld(
  repository: Repository,
  run: Run,
  tasks: TaskVersions[],
  { tip, contained, reset }: { tip: string; contained: Set<string>; reset: LandedTasks[] },
): Promise<Map<string, string>> {
  const standing = standingLandings(run, reset);
  const recorded = standing.flatMap(({ landing, results }) => (landing ? results : []));
  const settled = new Set(recorded.map(({ commit }) => commit));
  const holderOf = ({ commits }: Version): string | undefined =>
    commits.find((it) => contained.has(it));
  const maybeSquashed = ({ versions }: TaskVersions): string[] =>
    versions
      .slice(versions.findLastIndex(holderOf) + 1)
      .flatMap(({ commit, canBeSquashed }) =>
        canBeSquashed && !settled.has(commit) ? commit : [],
      );
  const asked = tasks.flatMap(maybeSquashed);
  // Those of an old run may be gone.
  const revs =
    asked.length > 0
      ? await listRevs(
          repository,
          ['--no-walk', '--ignore-missing'],
          tasks.flatMap(({ versions }) => versions.map(({ commit }) => commit)),
        )
      : [];
  const trees = new Map(revs.map(({ commit, tree }) => [commit, tree]));
  const since = { base: run.header.base.commit, tip };
  const holders = await holdersOf(
    repository,
    asked.filter((it) => trees.has(it)),
    since,
  );

  const landed = standing.flatMap(({ results }) => results);
  const lastLanded = new Map(landed.map(({ task, tree }) => [task, tree]));
  const found = new Map<string, string>();
  for (const each of tasks) {
    const merged = each.versions.findLast(holderOf);
    let [newest, heldBy] = [merged?.commit, merged && holderOf(merged)];
    for (const commit of maybeSquashed(each).filter((it) => holders.has(it))) {
      // A revision that only takes something out merges without a change too, and has yet to land.
      const from = newest ? trees.get(newest) : lastLanded.get(each.task);
      const to = trees.get(commit);
      if (from && to && from !== to && (await lacksChange(repository, tip, { from, to }))) continue;
      [newest, heldBy] = [commit, holders.get(commit)];
    }
    if (newest && heldBy) found.set(newest, heldBy);
  }
  return found;
}

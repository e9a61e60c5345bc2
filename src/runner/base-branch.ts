import { baseOf, finalTaskOf, taskOf, type MergeInput, type Run } from '../engine/model';
import { KnownAnswers } from '../git/known-answers';
import type { Repository } from '../git/repository';
import { commitsBelowResults } from '../git/commits';
import {
  compareWithTips,
  countCommits,
  isAncestor,
  listRevs,
  tipsEverOf,
  tipsOf,
} from '../git/revisions';
import { WORKFLOW_TRAILER } from '../git/trailers';
import type { Preview } from '../protocol/replies';

// How a run relates to its base branch.

/** Null if the run started from no branch, or the branch is gone. */
export async function baseTip(
  repository: Repository,
  { baseBranch: branch }: Run,
): Promise<string | null> {
  return branch === null ? null : ((await tipsOf(repository, [branch])).get(branch) ?? null);
}

/** The newest commit of the base branch that the run has taken in. */
export function syncedBase(run: Run): string {
  const { extraInputs } = finalTaskOf(run).merge;
  return extraInputs.findLast(({ kind }) => kind !== 'edit')?.to ?? run.base.commit;
}

/**
 * The commits that the integration is built on once it has taken in `extras`. All else in its
 * history is the run's own, so it may land only where these are.
 */
export async function baseCommitsOf(
  repository: Repository,
  run: Run,
  extras: readonly MergeInput[] = finalTaskOf(run).merge.extraInputs,
): Promise<string[]> {
  const ever = await basesOfTasks(repository, run, run.order.file);
  let bases = [...ever];
  for (const extra of await withoutUndoneEdits(repository, extras)) {
    const { to } = extra;
    if (extra.kind === 'edit') {
      ever.push(...(await takenInByHand(repository, run, extra)));
      const { contained } = await sortByContainment(repository, ever, to);
      bases = (await isAncestor(repository, extra.from, to)) ? [...bases, ...contained] : contained;
    } else {
      ever.push(to);
      bases = extra.kind === 'sync' ? [...bases, to] : [to];
    }
  }
  return [...new Set(bases)];
}

/** The commits that these tasks are built on, besides each other's results. */
export async function basesOfTasks(
  repository: Repository,
  run: Run,
  ids: readonly string[],
): Promise<string[]> {
  const tasks = ids.map((id) => taskOf(run, id));
  // A result of an earlier run stands on that run's base.
  const inherited = tasks.flatMap(({ spec }) => spec.inherits.map(({ commit }) => commit));
  return [
    ...new Set(tasks.map((task) => baseOf(task).commit)),
    ...(await commitsBelowResults(repository, inherited, run.header.base.commit)),
  ];
}

/** The tips of the base branch, past or present, that a person has merged in or rebased onto. */
async function takenInByHand(
  repository: Repository,
  { header, baseBranch, taskLandings }: Run,
  { from, to }: { from: string; to: string },
): Promise<string[]> {
  const branches = new Set([header.base.branch ?? [], baseBranch ?? []].flat());
  const tips = await tipsEverOf(repository, [...branches]);
  const added = (await listRevs(repository, [], [to, `^${from}`])).filter(({ commit }) =>
    tips.has(commit),
  );
  const landed = taskLandings.flatMap(({ heldBy }) => heldBy ?? []);
  const notOwn = [header.base.commit, ...landed].map((commit) => `^${commit}`);
  const taken: string[] = [];
  for (const { commit } of added) {
    // The base branch may also have been on the run's own commits for a while.
    const own = [
      '--max-count=1',
      '--fixed-strings',
      `--grep=${WORKFLOW_TRAILER}: ${header.workflow}`,
    ];
    if (
      (await listRevs(repository, ['--ignore-missing', ...own], [commit, ...notOwn])).length === 0
    )
      taken.push(commit);
  }
  return taken;
}

/** Commits that a person added and then took off again must not even cause a conflict. */
export async function withoutUndoneEdits(
  repository: Repository,
  extras: readonly MergeInput[],
): Promise<MergeInput[]> {
  const kept: MergeInput[] = [];
  for (let extra of extras) {
    for (
      let last = kept.at(-1);
      extra.kind === 'edit' && last?.kind === 'edit';
      last = kept.at(-1)
    ) {
      if (last.to !== extra.from || (await isAncestor(repository, extra.from, extra.to))) break;
      extra = { ...extra, from: last.from };
      kept.pop();
    }
    kept.push(extra);
  }
  return kept;
}

const containment = new KnownAnswers<boolean>();

export async function sortByContainment(
  repository: Repository,
  commits: string[],
  tip: string,
): Promise<{ contained: string[]; lacking: string[] }> {
  const known = containment.about(repository, tip);
  const isContained = new Map(commits.map((commit) => [commit, known.get(commit)]));
  const unknown = commits.filter((commit) => isContained.get(commit) === undefined);
  if (unknown.length > 0) {
    const { missing, notContained } = await compareWithTips(repository, [...unknown, tip], [tip]);
    const absent = new Set(missing);
    for (const commit of unknown) {
      const answer = !absent.has(commit) && !notContained.has(commit);
      isContained.set(commit, answer);
      // A tip that is missing may yet be fetched.
      if (!absent.has(tip)) known.set(commit, answer);
    }
  }
  return {
    contained: commits.filter((commit) => isContained.get(commit)),
    lacking: commits.filter((commit) => !isContained.get(commit)),
  };
}

export async function baseMovement(
  repository: Repository,
  run: Run,
): Promise<Preview['baseMoved']> {
  const branch = run.baseBranch;
  const tip = await baseTip(repository, run);
  if (branch === null || tip === null || tip === syncedBase(run)) return null;
  const commits = await countCommits(repository, syncedBase(run), tip);
  return commits > 0 ? { branch, commits } : null;
}

import { finalTaskOf, type Run } from '../engine/model';
import type { Repository } from '../git/repository';
import { compareWithTips, countCommits, tipsOf } from '../git/revisions';
import type { Preview } from '../protocol/replies';
import type { RunStatus } from '../protocol/status';

// How a run relates to the branch that it started from.

/** Null if the run started from no branch, or the branch is gone. */
export async function baseTip(repository: Repository, { header }: Run): Promise<string | null> {
  const { branch } = header.base;
  return branch === null ? null : ((await tipsOf(repository, [branch])).get(branch) ?? null);
}

/** The newest commit of the base branch that the run has taken in. */
export function syncedBase(run: Run): string {
  const { extraInputs } = finalTaskOf(run).merge;
  return extraInputs.findLast(({ kind }) => kind === 'sync')?.to ?? run.header.base.commit;
}

export async function baseMovement(
  repository: Repository,
  run: Run,
): Promise<Preview['baseMoved']> {
  const { branch } = run.header.base;
  const tip = await baseTip(repository, run);
  if (branch === null || tip === null || tip === syncedBase(run)) return null;
  const commits = await countCommits(repository, syncedBase(run), tip);
  return commits > 0 ? { branch, commits } : null;
}

/**
 * The integration commit of each run that someone has merged into its base branch without `land`.
 * The number of git calls depends only on how many base branches there are.
 */
export async function mergedByHand(
  repository: Repository,
  views: readonly { run: Run; status: RunStatus }[],
): Promise<Map<Run, string>> {
  const candidates = views.flatMap(({ run, status }) => {
    const [{ commit }, { branch }] = [status.integration, run.header.base];
    const isOpen = !run.landed && status.state !== 'running' && commit !== syncedBase(run);
    return isOpen && commit !== null && branch !== null ? [{ run, commit, branch }] : [];
  });
  const merged = new Map<Run, string>();
  const tips = await tipsOf(repository, [...new Set(candidates.map(({ branch }) => branch))]);
  for (const [branch, tip] of tips) {
    // A branch that has not moved since the run took it in cannot contain the run.
    const own = candidates.filter((it) => it.branch === branch && syncedBase(it.run) !== tip);
    if (own.length === 0) continue;
    const commits = own.map(({ commit }) => commit);
    const { missing, notContained } = await compareWithTips(repository, commits, [tip]);
    for (const { run, commit } of own) {
      if (!missing.includes(commit) && !notContained.has(commit)) merged.set(run, commit);
    }
  }
  return merged;
}

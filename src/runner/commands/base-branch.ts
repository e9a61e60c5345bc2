import { usesCommits, type Run } from '../../engine/run';
import type { Repository } from '../../git/repository';
import { countCommits, isAncestor, revOf } from '../../git/revisions';
import type { Preview } from '../../protocol/replies';
import type { LiveRun } from '../live/live-run';

// How a run stands to the branch that it started from.

/** Null if the run started from no branch, or the branch is gone. */
export async function baseTip(repository: Repository, { origin }: Run): Promise<string | null> {
  const { branch } = origin.base;
  if (branch === null) return null;
  const tip =
    (await revOf(repository, `refs/heads/${branch}`)) ??
    (await revOf(repository, `refs/remotes/${branch}`));
  return tip?.commit ?? null;
}

/** The newest commit of the base branch that the run has taken in. */
export function syncedBase({ extras, origin }: Run): string {
  return extras.findLast(({ kind }) => kind === 'sync')?.to ?? origin.base.commit;
}

export async function baseMovement(
  repository: Repository,
  run: Run,
): Promise<Preview['baseMoved']> {
  const { branch } = run.origin.base;
  const tip = await baseTip(repository, run);
  if (branch === null || tip === null || tip === syncedBase(run)) return null;
  const commits = await countCommits(repository, syncedBase(run), tip);
  return commits > 0 ? { branch, commits } : null;
}

/** Whether someone has merged the integration into the base branch without `land`. */
export async function isContainedInBase(live: LiveRun): Promise<boolean> {
  const { run, services } = live;
  const { commit } = live.status.integration;
  if (!usesCommits(run) || live.active || commit === null || commit === syncedBase(run))
    return false;
  const tip = await baseTip(services.repository, run);
  const contained = tip !== null && (await isAncestor(services.repository, commit, tip));
  return contained && live.status.integration.commit === commit;
}

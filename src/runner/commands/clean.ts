import type { Run } from '../../engine/run';
import { dropKeptCommits } from '../../git/commits';
import { deleteBranch } from '../../git/refs';
import type { Repository } from '../../git/repository';
import type { Replies } from '../../protocol/replies';
import type { Runs } from '../live/runs';
import { runPrefix } from '../names';
import { baseTip } from './base-branch';
import { noticeLanding } from './retire';

/** Removes idle worktrees and the branches of landed runs. Snapshots and records stay. */
export async function clean(runs: Runs): Promise<Replies['clean']> {
  const { repository, pool } = runs.services;
  const branches: string[] = [];
  for (const live of runs.all()) {
    await noticeLanding(live);
    for (const { run } of runs.history(live.run.origin.workflow)) {
      if (run.landed) branches.push(...(await removeBranches(repository, run)));
    }
  }
  return { worktrees: await pool.removeIdle(), branches };
}

/** A branch that is checked out, or that someone has moved, is theirs now. */
async function removeBranches(repository: Repository, run: Run): Promise<string[]> {
  const removed: string[] = [];
  for (const { branchTip } of run.tasks.values()) {
    if (branchTip && (await deleteBranch(repository, branchTip.branch, branchTip.commit))) {
      removed.push(branchTip.branch);
    }
  }
  const tip = await baseTip(repository, run);
  if (tip !== null) await dropKeptCommits(repository, runPrefix(run.origin), tip);
  return removed;
}

import { dropKeptCommits } from '../../git/commits';
import { deleteBranches } from '../../git/refs';
import { tipsOf } from '../../git/revisions';
import { runPrefix } from '../../plan/names';
import type { Replies } from '../../protocol/replies';
import type { Caller } from '../../protocol/requests';
import { isClosed } from '../../protocol/status';
import { inheritedFrom } from '../launch-context';
import type { Runs, RunView } from '../runs';

/** Removes idle worktrees, leftover containers and the branches of closed runs. Snapshots and records stay. */
export async function clean(runs: Runs, caller: Caller): Promise<Replies['clean']> {
  const { repository, worktrees, workers } = runs.services;
  const workflows = runs.all().map(({ run }) => run.header.workflow);
  const views = workflows.flatMap((workflow) => {
    const uncleaned = runs.foldersOf(workflow).filter((folder) => !folder.cleanedFrom());
    return runs.history(workflow, uncleaned);
  });
  const statuses = await runs.statusesOf(views);
  const closed = views.filter((view, i) => isClosed(statuses[i] ?? view.status));

  // A branch that is checked out, or that someone has moved, is theirs now.
  const { deleted, kept } = await deleteBranches(repository, closed.flatMap(branchesOf));
  for (const view of closed) {
    // A merge made by hand can be undone, and the current run then needs its commits again.
    const isOver = view.run.closed || view.status.superseded;
    if (!isOver || branchesOf(view).some(({ branch }) => kept.has(branch))) continue;
    await view.folder.markCleaned(view.run.baseBranch);
  }
  await dropLandedCommits(runs, workflows);
  const places = runs
    .all()
    .flatMap(({ run }) => [...run.tasks.values()].flatMap(({ spec }) => spec.runsOn ?? []));
  const containers = await workers.sweep(places, inheritedFrom(caller));
  return { worktrees: await worktrees.pool.removeIdle(), branches: deleted, containers };
}

function branchesOf({ run }: RunView): { branch: string; commit: string }[] {
  return [...run.tasks.values()].flatMap(({ branchTip }) => branchTip ?? []);
}

/** Also of runs that were cleaned earlier: a pull may since have brought their commits. */
async function dropLandedCommits(runs: Runs, workflows: string[]): Promise<void> {
  const { repository } = runs.services;
  const prefixes = new Map<string, Set<string>>();
  for (const workflow of workflows) {
    for (const folder of runs.foldersOf(workflow)) {
      const branch = folder.cleanedFrom()?.baseBranch;
      if (!branch) continue;
      const prefix = runPrefix({ workflow, runNumber: folder.runNumber });
      prefixes.set(branch, (prefixes.get(branch) ?? new Set<string>()).add(prefix));
    }
  }
  for (const [branch, tip] of await tipsOf(repository, [...prefixes.keys()])) {
    const own = prefixes.get(branch);
    if (own) await dropKeptCommits(repository, own, tip);
  }
}

import { resolve } from 'node:path';
import { BoardStore } from '../../board/store';
import { resolutionsOf } from '../../engine/assess';
import type { RunEvent } from '../../engine/events';
import { resultOf, specsOf, type Run, type Task } from '../../engine/model';
import { deleteBranches, listBranches } from '../../git/refs';
import { listRevs } from '../../git/revisions';
import { snapshotCommit } from '../../git/snapshots';
import { isShared } from '../../plan/from-workflow';
import { taskPrefix } from '../../plan/names';
import { outstandingOf, resultsOf } from '../../project/board-results';
import type { DiscardReport } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { allTasksOf } from '../../protocol/status';
import { upstreamOf } from '../../workflow/graph';
import { baseTip } from '../base-branch';
import { isOwn } from '../board/ownership';
import { syncBoard, syncStatesOf } from '../board/sync';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { refuseIfCancelled, refuseInsideTask, refuseClosed, requireRun } from './admission';

/** Closes a run without landing it. On a discarded run, it finishes what a crash left undone. */
export async function discard(
  runs: Runs,
  request: Params<'discard'>,
  clientLeft: AbortSignal,
): Promise<DiscardReport> {
  const admitted = async (): Promise<RunController> => {
    const controller = requireRun(runs, request);
    await refuseInsideTask(runs, request.caller);
    if (controller.run.closed !== 'discarded') await refuseClosed(runs, controller);
    return controller;
  };
  // As `stop` does, so that a command that hangs does not keep it waiting.
  const first = await admitted();
  await first.stop(first.interruption('user'), {
    commands: runs.commands.cancel(request.workflow),
  });

  return runs.commands.inTurn(request.workflow, clientLeft, async (signal) => {
    const controller = await admitted();
    const { run, services } = controller;
    refuseIfCancelled(signal, 'discard');
    await controller.stop(controller.interruption('user'));
    await saveCommits(controller, (task) => resultToSave(run, task));
    if (!run.closed) await controller.apply([{ type: 'discarded' }]);
    await controller.retire('run-discarded');
    await reopenBoardTasks(controller);
    const { deleted, kept } = await removeBranches(controller);
    await services.worktrees.pool.removeIdle();
    const status = await controller.apply([]);
    controller.close();
    const snapshots = [...run.tasks.values()].flatMap((it) => it.snapshots.map(({ ref }) => ref));
    return { snapshots, deletedBranches: deleted, keptBranches: [...kept], status };
  });
}

/** Before there is a result, a baseline is worth keeping if conflicts were resolved for it. */
function resultToSave(run: Run, task: Task): string | undefined {
  const { last } = task.merge;
  const isResolved = last && 'baseline' in last && resolutionsOf(run, task).length > 0;
  return resultOf(task)?.commit ?? (isResolved ? last.baseline.commit : undefined);
}

async function saveCommits(
  controller: RunController,
  commitOf: (task: Task) => string | undefined,
): Promise<void> {
  const { run, services } = controller;
  if (isShared(run.header)) return;
  const chosen = [...run.tasks].map(([id, task]) => ({ id, task, commit: commitOf(task) }));
  const commits = chosen.flatMap(({ commit }) => commit ?? []);
  const revs = await listRevs(services.repository, ['--no-walk', '--ignore-missing'], commits);
  const revOf = new Map(revs.map((rev) => [rev.commit, rev]));
  const events: RunEvent[] = [];
  for (const { id, task, commit = '' } of chosen) {
    const rev = revOf.get(commit);
    if (!rev) continue;
    const ref = await snapshotCommit(services.repository, taskPrefix(run.header, id), rev);
    if (task.snapshots.some((snapshot) => snapshot.ref === ref)) continue;
    const saved = { ref, isCheckpoint: false, reason: 'run-discarded' } as const;
    events.push({ type: 'snapshot-saved', task: id, ...saved });
  }
  controller.commit(events);
}

/** What people or agents have committed on them is saved first. */
async function removeBranches(controller: RunController): ReturnType<typeof deleteBranches> {
  const { run, services, folder } = controller;
  // A name that was given up once may be someone else's by now.
  if (folder.cleanedFrom()) return { deleted: [], kept: new Set() };
  const branches = await listBranches(services.repository, '');
  const tips = new Map(branches.map(({ name, commit }) => [name, commit]));
  await saveCommits(controller, ({ branchTip }) => {
    const tip = branchTip ? tips.get(branchTip.branch) : undefined;
    return tip === branchTip?.commit ? undefined : tip;
  });
  const own = [...run.tasks.values()].flatMap(({ branchTip }) => {
    const commit = branchTip && tips.get(branchTip.branch);
    return commit ? { branch: branchTip.branch, commit } : [];
  });
  const outcome = await deleteBranches(services.repository, own);
  if (outcome.kept.size === 0) await folder.markCleaned(run.baseBranch);
  return outcome;
}

/**
 * Later runs build on the results of completed tasks. So a task stays completed only if its work
 * lives on: landed, published, or in the files of a shared workspace.
 */
async function reopenBoardTasks({ run, status, services }: RunController): Promise<void> {
  if (!run.settings.board) return;
  const { repository } = services;
  const store = new BoardStore(resolve(repository.mainCheckout, run.settings.board.folder));
  // Another clone may have landed it.
  const tip = (await baseTip(repository, run)) ?? run.base.commit;
  const { tasks } = await store.read();
  const own = isShared(run.header) ? [] : tasks.filter((task) => isOwn(run, task));
  const { unlanded } = await outstandingOf(repository, own, { tip });
  const onBranch = new Set(resultsOf(own).filter((commit) => !unlanded.has(commit)));
  const delivered = allTasksOf(status)
    .filter(
      ({ landed, published, commit }) =>
        landed || published?.current || onBranch.has(commit ?? '') || isShared(run.header),
    )
    .map(({ id }) => id);
  const stay = new Set([...delivered, ...upstreamOf(specsOf(run), delivered)]);
  const states = [...syncStatesOf(run)].filter(
    ([id, it]) => it.kind === 'accepted' && stay.has(id),
  );
  await store.change((board) => syncBoard(board, run, new Map(states)));
}

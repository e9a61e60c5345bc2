import { Problem } from '../../common/problem';
import { shellWord, taskCommand } from '../../common/shell-quoting';
import { listed } from '../../common/words';
import { conflictOf, taskOf, type OpenConflict, type Resolution } from '../../engine/model';
import { conflictClosed } from '../../engine/outcomes';
import type { WorktreeWorkspace } from '../../executor/worktree/executor';
import { stageSide, type Unresolved } from '../../executor/worktree/open-merge';
import { snapshotTree } from '../../git/snapshots';
import { taskPrefix } from '../../plan/names';
import type { Params } from '../../protocol/requests';
import type { RunStatus } from '../../protocol/status';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { concludeMerge, describeUnresolved } from '../steps/resolve';
import { refuseInsideTask, requireRun, statusOfTask } from './admission';

// What a person does about a conflict.

export async function finishConflict(
  controller: RunController,
  conflict: OpenConflict,
  options: { dropBoth: boolean },
): Promise<RunStatus> {
  const { worktrees, repository } = controller.services;
  const workspace = await workspaceOf(controller, conflict);
  const { header } = controller.run;
  const merge = await concludeMerge({ repository, header }, conflict, workspace, options);
  if ('unresolved' in merge)
    throw notResolved(merge.unresolved, workspace.path, [header.workflow, conflict.owner]);
  controller.commit([conflictClosed(conflict.key, merge.tree)]);
  await worktrees.release(workspace.ref);
  return controller.apply([]);
}

export async function chooseSide(runs: Runs, request: Params<'chooseSide'>): Promise<null> {
  const { task, path, side } = request;
  const controller = requireRun(runs, request);
  await refuseInsideTask(runs, request.caller);
  const { reason } = statusOfTask(controller.status, task);
  const conflict = conflictOf(controller.run, taskOf(controller.run, task));
  if (reason !== 'conflict' || !conflict?.files.includes(path)) {
    const cause = `${task} has no conflict in ${path} for you to resolve.`;
    throw new Problem('no-conflict', cause, 'Nothing is left to do.');
  }
  await stageSide((await workspaceOf(controller, conflict)).worktree.location, path, side);
  return null;
}

export async function saveResolutions(
  controller: RunController,
  task: string,
  resolutions: Resolution[],
): Promise<void> {
  const prefix = taskPrefix(controller.run.header, task);
  for (const { tree, left, right } of resolutions) {
    const ref = await snapshotTree(controller.services.repository, prefix, tree, [left, right]);
    controller.commit([
      { type: 'snapshot-saved', task, ref, isCheckpoint: false, reason: 'conflict-reopened' },
    ]);
  }
}

async function workspaceOf(
  { services, run }: RunController,
  { workspace: ref, owner }: OpenConflict,
): Promise<WorktreeWorkspace> {
  const workspace = ref === null ? null : await services.worktrees.reopen(ref);
  if (workspace) return workspace;
  const cause = 'The worktree in which the merge was open is gone.';
  const remedy = `Open the merge again with ${taskCommand('redo', run.header.workflow, owner)}.`;
  throw new Problem('worktree-lost', cause, remedy);
}

function notResolved(
  unresolved: Unresolved[],
  folder: string,
  task: [workflow: string, id: string],
): Problem {
  const resolve = `Resolve it in ${folder}, and then use ${taskCommand('finish', ...task)}.`;
  if (unresolved.every(({ why }) => why === 'both-sides-dropped')) {
    return new Problem(
      'both-sides-dropped',
      `Neither side's change is in ${listed(unresolved.map(({ path }) => path))}, where they conflict. A merge editor leaves a file so if it is only opened and saved.`,
      `${resolve} If you do mean to drop both, use ${taskCommand('finish', ...task, '--drop-both')}.`,
    );
  }
  const undecided = unresolved.find(({ why }) => why === 'no-side-chosen');
  const git = (args: string): string =>
    `\`git -C ${shellWord(folder)} ${args} -- ${shellWord(undecided?.path ?? '')}\``;
  const choose = undecided
    ? ` To choose a side, use ${git('checkout --ours')} or ${git('checkout --theirs')}, and then ${git('add')}. Or delete the file.`
    : '';
  return new Problem(
    'unresolved',
    `The conflict is not resolved (${describeUnresolved(unresolved).join('; ')}).`,
    `${resolve}${choose}`,
  );
}

import type { Rev, SnapshotReason } from '../../common/revisions';
import type { Task } from '../../engine/model';
import type { AttemptInput } from '../../engine/steps';
import type { Workspace } from '../../executor/executor';
import { moveBranch } from '../../git/refs';
import { revOf } from '../../git/revisions';
import { taskPrefix } from '../../plan/names';
import { checkCommandsOf, setupKeyOf } from '../../plan/spec';
import { createNamedBranch, newBranchName } from '../branch-names';
import type { StepContext } from './context';

/** Null if the attempt holds none, or if it was deleted. */
export async function heldWorkspace(
  { attempt }: Pick<AttemptInput, 'attempt'>,
  context: StepContext,
): Promise<Workspace | null> {
  if (!attempt.workspace) return null;
  const held = await context.executor.reopen(attempt.workspace.ref);
  if (!held) context.report({ type: 'workspace-changed', workspace: null });
  return held;
}

/**
 * The attempt's workspace, set up as the workflow now says: the one it holds, or else a new one
 * with as much of its work as was saved.
 */
export async function openWorkspace(
  input: AttemptInput,
  context: StepContext,
): Promise<{ workspace: Workspace; isNew: boolean }> {
  const { task, attempt } = input;
  const hasWork = task.spec.work.kind !== 'none';
  const runsAnything = hasWork || checkCommandsOf(task.spec).length > 0;
  const settings = { ...input.workspace, ...(!runsAnything && { setup: null }) };
  const wantedKey = setupKeyOf(settings);
  // The key is recorded only after setup, so that a setup that was cut short runs again.
  const hold = ({ ref }: Workspace, setupKey: string): void =>
    context.report({ type: 'workspace-changed', workspace: { ref, setupKey } });

  // Setup may read a file that has conflict markers. So it runs before they are there, and again
  // once they are gone.
  const hasMarkers = attempt.conflicts.length > 0;

  const held = await heldWorkspace(input, context);
  if (held && hasMarkers) return { workspace: held, isNew: false };
  if (held) {
    const isSetUp = attempt.workspace?.setupKey === wantedKey;
    if (!isSetUp) hold(held, '');
    await held.update({ ...settings, ...(isSetUp && { setup: null }) }, context);
    if (!isSetUp) hold(held, wantedKey);
    return { workspace: held, isNew: false };
  }

  const saved = await savedWork(input, context);
  const start = hasMarkers ? input.baseline : saved;
  // The branch of a task with no work stays free, for the person to check out.
  const branch = hasWork ? task.spec.branch : null;
  if (branch !== null) await moveTaskBranch(task, start.commit, context);
  const snapshotPrefix = taskPrefix(context.header, task.spec.id);
  const prefer = attempt.lastWorkspace ?? undefined;
  const place = { start, branch, snapshotPrefix, prefer, checkout: context.checkout() };
  const workspace = await context.executor.open({ ...settings, ...place }, context);
  if (hasMarkers) {
    await workspace.fill(saved.tree).catch(async (error: unknown) => {
      await context.executor.release(workspace.ref);
      throw error;
    });
  }
  hold(workspace, hasMarkers ? '' : wantedKey);
  return { workspace, isNew: true };
}

/** Points the task's branch at a commit. Anything that someone else put on it is snapshotted. */
export async function moveTaskBranch(task: Task, to: string, context: StepContext): Promise<void> {
  const { spec, branchTip } = task;
  if (spec.branch === null) return;
  const named = newBranchName(context.header, spec, branchTip);
  if (named) await createNamedBranch(context.repository, named, to);
  const snapshot = await moveBranch(context.repository, {
    branch: spec.branch,
    to,
    expected: branchTip?.branch === spec.branch ? branchTip.commit : null,
    snapshotPrefix: taskPrefix(context.header, spec.id),
  });
  reportSnapshot(snapshot, 'branch-moved', context);
  context.report({ type: 'branch-moved', branch: spec.branch, commit: to });
}

export function reportSnapshot(
  ref: string | null | undefined,
  reason: SnapshotReason | undefined,
  context: StepContext,
  isCheckpoint = false,
): void {
  if (ref) context.report({ type: 'snapshot-saved', ref, isCheckpoint, ...(reason && { reason }) });
}

async function savedWork(
  { attempt, baseline }: AttemptInput,
  { repository }: StepContext,
): Promise<Rev> {
  const saved = attempt.checkpoint === null ? null : await revOf(repository, attempt.checkpoint);
  const { commit, tree } = saved ?? attempt.phase.result ?? baseline;
  return { commit, tree };
}

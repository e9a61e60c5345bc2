import { Problem } from '../../common/problem';
import type { Rev, SnapshotReason } from '../../common/revisions';
import type { Task } from '../../engine/model';
import type { AttemptInput } from '../../engine/steps';
import type { Workspace, WorkspaceRequest, WorkspaceSetup } from '../../executor/executor';
import { moveBranch } from '../../git/refs';
import { revOf } from '../../git/revisions';
import { taskPrefix } from '../../plan/names';
import { setupKeyOf, startsPrograms, type TaskSpec, type WorkspaceSettings } from '../../plan/spec';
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

/** Where a workspace for this task comes from and saves to. It is on no branch. */
export function placeFor(
  task: string,
  start: Rev,
  context: StepContext,
): Omit<WorkspaceRequest, keyof WorkspaceSetup> {
  const snapshotPrefix = taskPrefix(context.header, task);
  return { start, branch: null, checkout: context.checkout(), snapshotPrefix };
}

export interface OpenedWorkspace {
  workspace: Workspace;
  isNew: boolean;
  /** How setup fails on carried work. It passes on the baseline, so that is the work's fault. */
  setupFailure: string | null;
}

/**
 * The attempt's workspace, set up as the workflow now says: the one it holds, or else a new one
 * with as much of its work as was saved.
 */
export async function openWorkspace(
  input: AttemptInput,
  context: StepContext,
): Promise<OpenedWorkspace> {
  const { spec } = input.task;
  const settings = { ...input.workspace, ...(!startsPrograms(spec) && { setup: null }) };
  const held = await heldWorkspace(input, context);
  if (!held) return openNew(input, settings, context);
  const setupFailure = await setUpAgain(held, input, settings, context);
  return { workspace: held, isNew: false, setupFailure };
}

async function openNew(
  input: AttemptInput,
  settings: WorkspaceSettings,
  context: StepContext,
): Promise<OpenedWorkspace> {
  const { attempt, baseline } = input;
  let { task } = input;
  // The branch of a task with no work stays free, for the person to check out.
  const branch = task.spec.work.kind === 'none' ? null : task.spec.branch;
  const openAt = async (start: Rev): Promise<Workspace> => {
    if (branch !== null) {
      await moveTaskBranch(task, start.commit, context);
      task = { ...task, branchTip: { branch, commit: start.commit } };
    }
    const prefer = attempt.lastWorkspace ?? undefined;
    const place = { ...placeFor(task.spec.id, start, context), branch, prefer };
    return context.executor.open({ ...settings, ...place }, context);
  };

  const saved = await savedWork(input, context);
  let setupFailure: string | null = null;
  if (attempt.conflicts.length === 0) {
    try {
      const workspace = await openAt(saved);
      hold(workspace, keyOf(settings, task.spec), context);
      return { workspace, isNew: true, setupFailure };
    } catch (error) {
      if (!attempt.update || saved.tree === baseline.tree || !isSetupFailure(error)) throw error;
      setupFailure = error.message;
    }
  }
  // Conflict markers, or work that no longer fits, must not keep away the session that mends them.
  const workspace = await openAt(baseline);
  await workspace.fill(saved.tree).catch(async (error: unknown) => {
    await context.executor.release(workspace.ref);
    throw error;
  });
  hold(workspace, keyWithoutWork(keyOf(settings, task.spec)), context);
  return { workspace, isNew: true, setupFailure };
}

/** Runs setup unless it has passed there. Returns its failure, if that is the work's fault. */
async function setUpAgain(
  held: Workspace,
  { attempt, task }: AttemptInput,
  settings: WorkspaceSettings,
  context: StepContext,
): Promise<string | null> {
  if (attempt.conflicts.length > 0) {
    // Setup may read a file that has conflict markers.
    await held.update({ ...settings, isSetUp: true }, context);
    return null;
  }
  const [key, wantedKey] = [attempt.workspace?.setupKey, keyOf(settings, task.spec)];
  const passedWithoutWork = key === keyWithoutWork(wantedKey);
  if (key !== wantedKey && !passedWithoutWork) hold(held, '', context);
  try {
    await held.update({ ...settings, isSetUp: key === wantedKey }, context);
  } catch (error) {
    if (passedWithoutWork && isSetupFailure(error)) return error.message;
    throw error;
  }
  if (key !== wantedKey) hold(held, wantedKey, context);
  return null;
}

/** The key is recorded only after setup, so that a setup that was cut short runs again. */
function hold({ ref }: Workspace, setupKey: string, context: StepContext): void {
  context.report({ type: 'workspace-changed', workspace: { ref, setupKey } });
}

/** A setup that has run in a container has done nothing for the worktree. */
function keyOf(settings: WorkspaceSettings, { runsOn }: TaskSpec): string {
  return `${runsOn ? 'remote ' : ''}${setupKeyOf(settings)}`;
}

/** For a setup that has passed on the baseline, and has yet to run on the work. */
function keyWithoutWork(key: string): string {
  return `baseline ${key}`;
}

function isSetupFailure(error: unknown): error is Problem {
  return error instanceof Problem && error.code === 'setup-failed';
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

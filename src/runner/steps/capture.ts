import { existsSync } from 'node:fs';
import type { Result, Rev } from '../../common/revisions';
import { listed } from '../../common/words';
import { latestSessionOf } from '../../engine/attempt';
import type { Task } from '../../engine/model';
import { isBeingAccepted } from '../../engine/schedule';
import type { AttemptInput, Outcome } from '../../engine/steps';
import type { Workspace } from '../../executor/executor';
import { unresolvedConflicts } from '../../git/carry';
import { revOf } from '../../git/revisions';
import type { StepContext } from './context';
import { verifyOutputs } from './verify';
import { heldWorkspace, moveTaskBranch, reportSnapshot } from './workspace';

/** Commits what the attempt's workspace holds as its result. */
export async function capture(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { task, attempt, baseline } = input;
  const { spec } = task;
  const workspace = await heldWorkspace(input, context);
  if (spec.work.kind === 'none') return captureMerge(input, workspace, context);

  const { phase, lastWorkspace, checkpoint } = attempt;
  const earlier = phase.result;
  const hasNewWork = phase.kind === 'capturing' && phase.why === 'work';
  let result = hasNewWork ? null : earlier;
  // What was in a workspace that has been given back.
  const saved =
    result && !workspace && checkpoint !== null
      ? await revOf(context.repository, checkpoint)
      : null;
  const captured =
    (await workspace?.capture(result?.tree ?? null, context)) ??
    (saved && { tree: saved.tree, messages: [] });
  if (captured) {
    const { tree, messages } = captured;
    const unchanged = earlier?.tree === tree && earlier.baseline === baseline.commit;
    result = unchanged
      ? earlier
      : await context.results.commit({ spec, tree, baseline, earlier, messages });
  }
  if (!result) {
    const remains = lastWorkspace !== null && existsSync(lastWorkspace);
    const message = `Its worktree was deleted before its work was committed.${remains ? ` What is left of it is in ${lastWorkspace}.` : ''} Run it again.`;
    return { kind: 'work-lost', message };
  }
  // Work that was carried and kept has had no workspace, so its branch is behind.
  if (workspace || task.branchTip?.commit !== result.commit)
    await putOnBranch(task, workspace, result, context);
  const verdicts = isBeingAccepted(task) ? await verifyOutputs(spec, result, context) : [];
  const conflicts = await inspectConflicts(input, result, context);
  return { kind: 'captured', result, edit: null, verdicts, conflicts };
}

/**
 * Returns the files that still have markers. Where a conflict never had any, a choice cannot be told
 * from an oversight, so a person is asked about a file that is still as the carry left it.
 */
async function inspectConflicts(
  { attempt, baseline }: AttemptInput,
  result: Result,
  context: StepContext,
): Promise<string[]> {
  const code = 'conflict-untouched';
  const asked = attempt.warnings.flatMap((warning) => (warning.code === code ? warning.paths : []));
  const { marked, untouched } = await unresolvedConflicts(
    context.repository,
    [...new Set([...attempt.conflicts, ...asked])],
    {
      baseline: baseline.tree,
      before: (attempt.phase.result ?? baseline).tree,
      after: result.tree,
    },
  );
  if (asked.length > 0) context.withdrawWarnings(code);
  if (untouched.length > 0) {
    const message = `The work conflicted with its upstream in ${listed(untouched)}, where there can be no markers, and the update changed nothing there. One side's change may be missing. Accept the task if these files are right; otherwise revise it. Its snapshots have its own version.`;
    context.warn({ code, message, paths: untouched });
  }
  return marked;
}

/** Commits a result that is still current on its new baseline commit. */
export async function recommit(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { task, attempt, baseline } = input;
  const { spec } = task;
  if (spec.work.kind === 'none') {
    const result = asResult(baseline);
    return (await putMergeOnBranch(task, result, context)) ?? { kind: 'recommitted', result };
  }
  const earlier = attempt.phase.result;
  if (!earlier) throw new Error(`${spec.id} has no result to commit again.`);
  const { tree } = earlier;
  const result = await context.results.commit({ spec, tree, baseline, earlier, messages: [] });
  await putOnBranch(task, await heldWorkspace(input, context), result, context);
  return { kind: 'recommitted', result };
}

/** With no work, the result is the baseline, with a commit on top if a person or a fix changed it. */
async function captureMerge(
  { task, attempt, baseline }: AttemptInput,
  workspace: Workspace | null,
  context: StepContext,
): Promise<Outcome> {
  const { phase, revisions } = attempt;
  const isAfterTurn =
    phase.kind === 'capturing' && phase.why === 'work' && latestSessionOf(attempt);
  // What a person asked for is theirs, and so is never left out of a later merge.
  const isFix = !!isAfterTurn && revisions.length === 0;
  const spec = isAfterTurn ? { ...task.spec, title: 'Fix what the final check found' } : task.spec;
  const captured = await workspace?.capture(baseline.tree, context);
  const edited =
    captured && captured.tree !== baseline.tree
      ? await context.results.commit({ ...captured, spec, baseline, earlier: null })
      : null;
  const result = asResult(edited ?? baseline);
  const edit =
    edited &&
    ({ kind: 'edit', from: baseline.commit, to: edited.commit, ...(isFix && { isFix }) } as const);
  const outcome: Outcome = { kind: 'captured', result, edit, verdicts: [], conflicts: [] };
  return (await putMergeOnBranch(task, result, context)) ?? outcome;
}

function asResult({ commit, tree }: Rev): Result {
  return { commit, tree, baseline: commit };
}

/** Moves the branch, unless a person has committed to it: that must be merged first. */
async function putMergeOnBranch(
  task: Task,
  result: Result,
  context: StepContext,
): Promise<Outcome | null> {
  const edit = await context.results.editOnBranch(task);
  if (edit) return { kind: 'branch-edited', edit };
  await moveTaskBranch(task, result.commit, context);
  return null;
}

async function putOnBranch(
  task: Task,
  workspace: Workspace | null,
  result: Result,
  context: StepContext,
): Promise<void> {
  const { spec, branchTip } = task;
  if (workspace && branchTip) {
    reportSnapshot(await workspace.settle(result), 'branch-moved', context);
    context.report({ type: 'branch-moved', branch: branchTip.branch, commit: result.commit });
    // `branchName` may have changed since the workspace was opened.
    if (branchTip.branch === spec.branch) return;
  }
  await moveTaskBranch(task, result.commit, context);
}

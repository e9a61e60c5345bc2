import type { Outcome, StepInput } from '../../engine/steps';
import { capture, recommit } from './capture';
import { carry } from './carry';
import type { StepContext } from './context';
import { resolveConflict } from './resolve';
import { verify } from './verify';
import { interactive, work } from './work';
import { heldWorkspace, reportSnapshot } from './workspace';

/** Carries out a step. Any of them can be repeated after a crash. */
export function perform(input: StepInput, context: StepContext): Promise<Outcome> {
  switch (input.step) {
    case 'merge':
      return merge(input, context);
    case 'resolve':
      return resolveConflict(input, context);
    case 'abort-merge':
      return abortMerges(input, context);
    case 'discard':
      return discard(input, context);
    default:
      return { work, interactive, capture, verify, recommit, carry }[input.step](input, context);
  }
}

/** Merges the task's upstream results into its baseline. */
async function merge(
  { task, commits, inputs }: StepInput & { step: 'merge' },
  { results, signal }: StepContext,
): Promise<Outcome> {
  const joined = await results.merge(commits, task.merge.extraInputs, signal);
  return 'merged' in joined
    ? { kind: 'merged', inputs, baseline: joined.merged, resolutions: joined.resolutions }
    : { kind: 'conflicted', inputs, conflict: joined.conflict };
}

/** Snapshots what was done about conflicts that nobody waits for any more. */
async function abortMerges(
  { conflicts }: StepInput & { step: 'abort-merge' },
  context: StepContext,
): Promise<Outcome> {
  for (const { workspace: ref } of conflicts) {
    const workspace = ref === null ? null : await context.worktrees.reopen(ref);
    reportSnapshot(await workspace?.snapshot(), 'merge-aborted', context);
  }
  return { kind: 'merges-aborted', keys: conflicts.map(({ key }) => key) };
}

/** Snapshots an attempt that has been given up. */
async function discard(
  input: StepInput & { step: 'discard' },
  context: StepContext,
): Promise<Outcome> {
  const { spec } = input.task;
  const { result } = input.attempt.phase;
  // With no work, the result is only a merge of results that are kept anyway.
  if (result && spec.work.kind !== 'none') {
    reportSnapshot(await context.results.snapshot(spec.id, result), input.reason, context);
  }
  const workspace = await heldWorkspace(input, context);
  reportSnapshot(await workspace?.snapshot(), input.reason, context);
  return { kind: 'discarded' };
}

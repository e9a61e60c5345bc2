import type { Outcome, StepInput } from '../../engine/steps';
import { capture, recommit } from './capture';
import { carry } from './carry';
import { judge, take } from './choose';
import type { StepContext } from './context';
import { list } from './list';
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
    case 'judge':
      return judge(input, context);
    case 'take':
      return take(input, context);
    case 'list':
      return list(input, context);
    case 'discard':
    case 'set-aside':
      return putAway(input, context);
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
    const workspace = ref === null ? null : await context.resolvers.reopen(ref);
    reportSnapshot(await workspace?.snapshot(), 'merge-aborted', context);
  }
  return { kind: 'merges-aborted', keys: conflicts.map(({ key }) => key) };
}

/** Snapshots an attempt that has been given up, or a candidate's that has lost. */
async function putAway(
  input: StepInput & { step: 'discard' | 'set-aside' },
  context: StepContext,
): Promise<Outcome> {
  const {
    task: { spec },
    attempt: { phase, takenFrom },
    step,
    reason,
  } = input;
  // With no work, the result is only a merge of results that are kept anyway. So is a candidate's.
  const isKept = spec.work.kind === 'none' || spec.candidates.some(({ id }) => id === takenFrom);
  const ofResult =
    phase.result && !isKept ? await context.results.snapshot(spec.id, phase.result) : null;
  reportSnapshot(ofResult, reason, context);
  const ofWorkspace = await (await heldWorkspace(input, context))?.snapshot();
  // A loser may yet be chosen, with its unfinished work or a person's edits.
  reportSnapshot(ofWorkspace, reason, context, step === 'set-aside' && ofWorkspace !== ofResult);
  return { kind: step === 'discard' ? 'discarded' : 'set-aside' };
}

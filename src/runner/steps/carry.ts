import type { Result } from '../../common/revisions';
import type { AttemptInput, Outcome } from '../../engine/steps';
import type { Workspace } from '../../executor/executor';
import { unresolvedConflicts } from '../../git/carry';
import { revOf } from '../../git/revisions';
import { withBranchEdits } from './branch-edits';
import type { StepContext } from './context';
import { heldWorkspace, reportSnapshot } from './workspace';

/** Commits all that the attempt has done so far on its new baseline. */
export async function carry(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { task, attempt, baseline } = input;
  const { update, baselineTree } = attempt;
  const { results, repository } = context;
  const edited = await withBranchEdits(input, context);
  const earlier = edited?.result ?? attempt.phase.result;
  const workspace = await heldWorkspace(input, context);
  const checkpoint =
    attempt.checkpoint === null ? null : await revOf(repository, attempt.checkpoint);
  const known = (checkpoint ?? earlier)?.tree ?? baselineTree;
  const { tree: files, messages } = (await workspace?.capture(known, context)) ?? {
    tree: known,
    messages: [],
  };

  // A carry loses the task's side of a conflict without markers, and what the upstream had too. So
  // while nobody has built on the last one, this one starts from the same work.
  const last = update?.applied?.tree === files ? update.applied : null;
  const work = last?.work ?? { from: baselineTree, to: files };
  const hasConflicts = attempt.conflicts.length > 0;
  const saved = last && hasConflicts ? null : await save(input, earlier, workspace, context);
  const snapshot = (last || hasConflicts ? update?.snapshot : null) ?? saved;
  const taken = edited?.taken ?? null;
  const outcome = { kind: 'carried', baselineTree: baseline.tree, work, snapshot, taken } as const;
  if (!earlier && files === baselineTree) return { ...outcome, result: null, conflicts: [] };

  const { tree, conflicts } = await results.carry(work, baseline.tree);
  const result = await results.commit({ spec: task.spec, tree, baseline, earlier, messages });
  const { marked, untouched } = await unresolvedConflicts(
    repository,
    last ? [] : attempt.conflicts,
    { baseline: baselineTree, before: attempt.phase.result?.tree ?? baselineTree, after: files },
  );
  return { ...outcome, result, conflicts: [...new Set([...marked, ...untouched, ...conflicts])] };
}

/** Snapshots the work, and returns the ref that has the most of it. */
async function save(
  { task, attempt }: AttemptInput,
  result: Result | null,
  workspace: Workspace | null,
  context: StepContext,
): Promise<string | null> {
  const ofResult = result && (await context.results.snapshot(task.spec.id, result));
  reportSnapshot(ofResult, 'baseline-changed', context);
  const ofWorkspace = await workspace?.snapshot();
  reportSnapshot(ofWorkspace, 'baseline-changed', context);
  return ofWorkspace ?? attempt.checkpoint ?? ofResult;
}

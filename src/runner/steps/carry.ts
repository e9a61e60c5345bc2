import type { EditedResult } from '../../engine/decide';
import { attemptOf, type Task } from '../../engine/model';
import type { AttemptInput, Outcome } from '../../engine/steps';
import { filesWithMarkers } from '../../git/carry';
import { messageOf } from '../../git/commits';
import { listRevs, resolveBase, revOf } from '../../git/revisions';
import type { StepContext } from './context';
import { heldWorkspace, reportSnapshot } from './workspace';

const MOST_MESSAGES = 20;

/** Commits all that the attempt has done so far on its new baseline. */
export async function carry(input: AttemptInput, context: StepContext): Promise<Outcome> {
  const { task, attempt, baseline } = input;
  const { results, repository } = context;
  const edited = await withBranchEdits(task, context);
  const earlier = edited?.result ?? attempt.phase.result;
  const saved = earlier && (await results.snapshot(task.spec.id, earlier));
  reportSnapshot(saved, 'baseline-changed', context);

  const workspace = await heldWorkspace(input, context);
  const unsaved = await workspace?.snapshot();
  reportSnapshot(unsaved, 'baseline-changed', context);
  const checkpoint =
    attempt.checkpoint === null ? null : await revOf(repository, attempt.checkpoint);
  const known = (checkpoint ?? earlier)?.tree ?? attempt.baselineTree;
  const { tree: to, messages } = (await workspace?.capture(known, context)) ?? {
    tree: known,
    messages: [],
  };

  const snapshot = unsaved ?? attempt.checkpoint ?? saved;
  const outcome = {
    kind: 'carried',
    baselineTree: baseline.tree,
    snapshot,
    taken: edited?.taken ?? null,
  } as const;
  if (!earlier && to === attempt.baselineTree) return { ...outcome, result: null, conflicts: [] };
  const { tree, conflicts } = await results.carry(
    { from: attempt.baselineTree, to },
    baseline.tree,
  );
  const result = await results.commit({ spec: task.spec, tree, baseline, earlier, messages });
  const older =
    attempt.conflicts.length > 0 ? await filesWithMarkers(repository, baseline.tree, tree) : [];
  return { ...outcome, result, conflicts: [...new Set([...older, ...conflicts])] };
}

/**
 * The task's result with what a person has committed on its branch. Null if they have not. While
 * the task has a workspace, the branch is checked out there, and its commits are captured anyway.
 */
export async function withBranchEdits(
  task: Task,
  { results, repository }: Pick<StepContext, 'results' | 'repository'>,
): Promise<EditedResult | null> {
  const attempt = attemptOf(task);
  const earlier = attempt?.phase.result;
  if (!earlier || attempt.workspace || attempt.checkpoint !== null) return null;
  const edit = await results.editOnBranch(task);
  if (edit?.kind !== 'edit') return null;

  const [from, to] = await Promise.all([
    resolveBase(repository, edit.from),
    resolveBase(repository, edit.to),
  ]);
  const { tree, conflicts } = await results.carry({ from: from.tree, to: to.tree }, earlier.tree);
  // Commits that were made on an older result may not fit. They become a snapshot.
  if (conflicts.length > 0) return null;
  const newest = ['--reverse', '--first-parent', `--max-count=${MOST_MESSAGES}`];
  const added = await listRevs(repository, newest, [edit.to, `^${edit.from}`]);
  const messages = await Promise.all(added.map(({ commit }) => messageOf(repository, commit)));
  const baseline = { commit: earlier.baseline, tree: attempt.baselineTree };
  const result = await results.commit({ spec: task.spec, tree, baseline, earlier, messages });
  return { result, taken: edit.to };
}

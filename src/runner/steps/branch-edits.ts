import type { Task } from '../../engine/model';
import type { AttemptInput, EditedResult } from '../../engine/steps';
import { messageOf } from '../../git/commits';
import { listRevs, resolveBase } from '../../git/revisions';
import type { StepContext } from './context';

const MOST_MESSAGES = 20;

/**
 * The task's result with what a person has committed on its branch. Null if they have not. A
 * winner also has the branch of its task. While there is a workspace, the branch is checked out
 * there, and its commits are captured anyway.
 */
export async function withBranchEdits(
  input: AttemptInput,
  context: StepContext,
): Promise<EditedResult | null> {
  const { task, takenBy } = input;
  const ofTaker = takenBy && (await withEditsOn(takenBy, input, context));
  return ofTaker ?? withEditsOn(task, input, context);
}

async function withEditsOn(
  owner: Task,
  { task, attempt }: AttemptInput,
  { results, repository }: StepContext,
): Promise<EditedResult | null> {
  const [earlier, branch] = [attempt.phase.result, owner.branchTip?.branch];
  if (!earlier || !branch || attempt.workspace || attempt.checkpoint !== null) return null;
  const edit = await results.editOnBranch(owner);
  // Plait itself puts the branch on the baseline, and may have crashed before it recorded that.
  if (edit?.kind !== 'edit' || edit.to === earlier.baseline) return null;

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
  return { result, taken: { type: 'branch-moved', task: owner.spec.id, branch, commit: edit.to } };
}

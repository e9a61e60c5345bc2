import * as vscode from 'vscode';
import { branchFromSnapshot, describeSnapshots } from '../../project/review';
import { decisionAbout } from '../commands/decisions';
import type { TaskTarget } from '../commands/target';
import { answered, notify, withProgress } from '../messages';
import { dateWords, literal } from '../wording';
import { showChanges } from './changes';

/** Brings back work that was set aside: into the task's worktree, or else onto a new branch. */
export async function restoreSnapshot(target: TaskTarget): Promise<void> {
  const { workflow, task } = target;
  const repository = await workflow.project.repository();
  const snapshots = (await describeSnapshots(repository, task.snapshots)).map((snapshot) => ({
    ref: snapshot.ref,
    label: `$(history) ${dateWords(snapshot.date)}`,
    detail: literal(snapshot.ref),
  }));
  const title = `Restore a snapshot of "${task.title}"`;
  const { ref } = await answered(vscode.window.showQuickPick(snapshots, { title }));

  const intoWorktree = {
    label: "$(discard) Restore into the Task's Worktree",
    detail: 'What it holds now becomes a snapshot too. Then accept it, or go on from it.',
    async act(): Promise<void> {
      const request = { ...(await decisionAbout(target)), snapshot: ref };
      await withProgress('Plait: restoring', () => workflow.project.request('restore', request));
      await showChanges(target);
    },
  };
  const ontoBranch = {
    label: '$(git-branch) Create a Branch',
    detail: 'Leaves the run and your checkout as they are.',
    async act(): Promise<void> {
      const branch = await branchFromSnapshot(repository, ref);
      void notify('info', `The snapshot is on the branch ${branch}.`);
    },
  };
  const resting = task.worktree !== null && !task.live && task.reason !== 'conflict';
  const ways = resting ? [intoWorktree, ontoBranch] : [ontoBranch];
  await (await answered(vscode.window.showQuickPick(ways, { title }))).act();
}

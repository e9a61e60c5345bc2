import * as vscode from 'vscode';
import { branchFromSnapshot, describeSnapshots } from '../../git/inspect';
import { decisionAbout } from '../commands/decisions';
import type { TaskTarget } from '../commands/target';
import { answered, notify, withProgress } from '../messages';
import { dateText, plainText } from '../wording';

/** Brings back work that was set aside: as the task's result, or else onto a new branch. */
export async function restoreSnapshot(target: TaskTarget): Promise<void> {
  const { workflow, task } = target;
  const repository = await workflow.project.repository();
  const described = await describeSnapshots(repository, task.snapshots);
  // Dates tie when a redo keeps both a result and the edits made on it.
  described.sort((a, b) => task.snapshots.indexOf(b.ref) - task.snapshots.indexOf(a.ref));
  const snapshots = described.map((snapshot) => ({
    ref: snapshot.ref,
    label: `$(history) ${dateText(snapshot.date)}`,
    detail: plainText(snapshot.ref),
  }));
  const title = `Restore a snapshot of "${task.title}"`;
  const { ref } = await answered(vscode.window.showQuickPick(snapshots, { title }));

  const asResult = {
    label: "$(discard) Make It the Task's Result",
    detail: 'It stops for your review. What the task has now becomes a snapshot too.',
    async act(): Promise<void> {
      const request = { ...(await decisionAbout(target)), snapshot: ref };
      await withProgress('Plait: restoring', () => workflow.project.request('restore', request));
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
  const ways = task.actions.includes('restore') ? [asResult, ontoBranch] : [ontoBranch];
  await (await answered(vscode.window.showQuickPick(ways, { title }))).act();
}

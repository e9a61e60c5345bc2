import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import type { SnapshotReason } from '../../common/revisions';
import { count, listed } from '../../common/words';
import { branchFromSnapshot } from '../../git/inspect';
import type { SnapshotChanges } from '../../protocol/replies';
import { decisionAbout } from '../commands/decisions';
import { requestAbout, type TaskTarget } from '../commands/target';
import { answered, notify, withProgress } from '../messages';
import { dateText, dotted, oneLine, plainText } from '../wording';
import { showDiff } from './changes';
import { isReviewOf } from './review-uri';
import { tabsWhere } from './tabs';

const REPORT = 'Snapshot.md';

const REASONS: Record<SnapshotReason, string> = {
  'not-chosen': 'A candidate that was not chosen',
  removed: 'A candidate that was taken off the list',
  redo: 'Before the task was redone',
  skip: 'Before the task was skipped',
  restore: 'Before another snapshot was restored',
  'work-changed': 'Before its prompt or command changed',
  'baseline-changed': 'Before its baseline changed',
  interrupted: 'When its work was interrupted',
  'run-discarded': 'When the run was discarded',
  'run-replaced': 'Before a fresh run',
  replayed: 'Another snapshot, restored on a newer baseline',
  'branch-moved': 'Commits that its result left out',
  'merge-aborted': 'An unfinished resolution of a conflict',
  'conflict-reopened': 'The resolution of a conflict that was opened again',
};

/** Shows work that was set aside, and brings it back: as the task's result, or onto a new branch. */
export async function restoreSnapshot(target: TaskTarget): Promise<void> {
  const { workflow, task } = target;
  const request = { ...requestAbout(target), task: task.id };
  const snapshots = await workflow.project.request('snapshots', request);
  if (snapshots.length === 0) {
    const cause = `The snapshots of "${task.title}" have been deleted.`;
    throw new Problem('no-snapshot', cause, 'Redo the task to make its work again.');
  }
  const items = snapshots.map((snapshot, index) => ({
    snapshot,
    label: `$(history) ${reasonText(snapshot)}`,
    description: dotted(dateText(snapshot.savedAt, 'medium'), index === 0 && 'latest'),
    detail: plainText(oneLine(filesText(snapshot))),
  }));
  const options = {
    title: plainText(`Restore a snapshot of "${task.title}"`),
    placeHolder: 'Select one to see its changes first',
    matchOnDetail: true,
  };
  const { snapshot } = await answered(vscode.window.showQuickPick(items, options));
  await preview(target, snapshot);
  await chooseWhatToDo(target, snapshot);
}

async function preview(target: TaskTarget, snapshot: SnapshotChanges): Promise<void> {
  const { task } = target;
  const title = `Snapshot of ${task.title}`;
  const text = `# ${title}\n${summaryOf(snapshot)}\n${snapshot.ref}`;
  // As a result of its own, so that the tab offers no decision about the task's present one.
  const shown = { ...target, task: { ...task, resultId: snapshot.ref } };
  await showDiff(shown, snapshot, { title, name: REPORT, content: { text } });
}

async function chooseWhatToDo(target: TaskTarget, snapshot: SnapshotChanges): Promise<void> {
  const { project } = target.workflow;
  const asResult = {
    label: "$(discard) Make It the Task's Result",
    detail: 'It stops for your review. What the task has now becomes a snapshot too.',
    async act(): Promise<void> {
      const request = { ...(await decisionAbout(target)), snapshot: snapshot.ref };
      await withProgress('Plait: restoring', () => project.request('restore', request));
      const previews = tabsWhere((uri) => uri.path === `/${REPORT}` && isReviewOf(uri, target));
      await vscode.window.tabGroups.close(previews, true);
    },
  };
  const ontoBranch = {
    label: '$(git-branch) Create a Branch',
    detail: 'Leaves the run and your checkout as they are.',
    async act(): Promise<void> {
      const branch = await branchFromSnapshot(await project.repository(), snapshot.ref);
      void notify('info', `The snapshot is on the branch ${branch}.`);
    },
  };
  const back = {
    label: '$(arrow-left) Select Another Snapshot',
    act: () => restoreSnapshot(target),
  };
  const canRestore = snapshot.restorable && target.task.actions.includes('restore');
  const ways = [...(canRestore ? [asResult] : []), ontoBranch, back];
  // It stays open while the person reads the changes behind it.
  const options = { title: summaryOf(snapshot), ignoreFocusOut: true };
  await (await answered(vscode.window.showQuickPick(ways, options))).act();
}

function reasonText({ reason }: SnapshotChanges): string {
  return reason ? REASONS[reason] : 'Saved work';
}

function summaryOf(snapshot: SnapshotChanges): string {
  return dotted(reasonText(snapshot), dateText(snapshot.savedAt, 'medium'));
}

function filesText({ files }: SnapshotChanges): string {
  const paths = files.map(({ path }) => path);
  return paths.length === 0 ? 'No changes' : `${count(paths.length, 'file')}: ${listed(paths)}`;
}

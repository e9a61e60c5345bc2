import type * as vscode from 'vscode';
import { listed } from '../../common/words';
import { allTasksOf, isBusy } from '../../protocol/status';
import { confirm, notify, withProgress } from '../messages';
import { isBoard } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';
import { saveEdits } from './decisions';
import { requestAbout, runName, type RunTarget } from './target';
import { TargetCommands } from './target-commands';

export function registerDiscard(runs: WorkspaceRuns): vscode.Disposable {
  return new TargetCommands(runs).onRun('discard', discard);
}

async function discard(target: RunTarget): Promise<void> {
  const { workflow, run } = target;
  await confirm(`Discard ${runName(target)}?`, consequencesOf(target), 'Discard');
  // So that the snapshots have them.
  for (const task of allTasksOf(run)) await saveEdits({ ...target, task });
  const request = { ...requestAbout(target), caller: await workflow.project.caller() };
  const { keptBranches } = await withProgress(`Plait: discarding ${workflow.name}`, () =>
    workflow.project.request('discard', request),
  );
  if (keptBranches.length > 0) {
    void notify('info', `These branches stay, as they are checked out: ${listed(keptBranches)}.`);
  }
}

function consequencesOf({ workflow, run }: RunTarget): string {
  const stops = isBusy(run) ? 'Its tasks are stopped. ' : '';
  const closes = `${stops}The run is closed without landing, and cannot go on.`;
  if (run.executionMode === 'shared-workspace') {
    return `${closes}\n\nWhat its tasks changed in your checkout stays.`;
  }
  const published = allTasksOf(run).flatMap((task) => task.published?.branch ?? []);
  const stays = [
    "a snapshot of each task's work",
    run.tasks.some(({ landed }) => landed) && 'what has landed',
    published.length > 0 && `what you published (${listed(published)})`,
  ];
  const paragraphs = [
    closes,
    `Goes: its worktrees and branches.\nStays: ${stays.filter(Boolean).join('; ')}.`,
    isBoard(workflow) && 'Board tasks whose work has not landed or been published are open again.',
  ];
  return paragraphs.filter(Boolean).join('\n\n');
}

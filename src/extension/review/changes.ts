import * as vscode from 'vscode';
import { elapsedWords, listed } from '../../common/words';
import type { Changes, Replies } from '../../protocol/replies';
import { allTasksOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import { AGENT_LABELS } from '../../workflow/model';
import { hasChanges, type RunTarget } from '../commands/target';
import { showText } from '../text-documents';
import { dotted, taskStateText, usageText } from '../wording';
import { isReviewOf, reviewUri } from './review-uri';
import { tabsWhere } from './tabs';

export type DiffEntry = Changes['files'][number];

const REPORT = 'Report.md';
const RESOLVED = 'Resolved conflict';

export function changesOf({ workflow, run, task }: RunTarget): Promise<Replies['changes']> {
  const request = { workflow: workflow.name, runNumber: run.runNumber, task: task?.id };
  return workflow.project.request('changes', request);
}

/** Both sides of one file. The side on which it does not exist is undefined. */
export function sidesOf(
  target: RunTarget,
  { from, to }: Changes,
  { status, path, oldPath }: DiffEntry,
  folder?: string,
): [before: vscode.Uri | undefined, after: vscode.Uri | undefined] {
  const uriOf = (file: string, commit: string, side: 'before' | 'after'): vscode.Uri =>
    folder
      ? reviewUri(target, `${folder}/${file}`, { tree: commit, file })
      : reviewUri(target, file, { commit, side });
  const [before, after] = [uriOf(oldPath ?? path, from, 'before'), uriOf(path, to, 'after')];
  return [status === 'added' ? undefined : before, status === 'deleted' ? undefined : after];
}

export function reviewTitle({ workflow, run, task }: RunTarget): string {
  return task ? `${task.title} (${workflow.name})` : `${workflow.name}, run ${run.runNumber}`;
}

/** A task's own changes, or a whole run's, in the multi-file diff editor under its report. */
export async function showChanges(target: RunTarget): Promise<void> {
  if (!hasChanges(target)) {
    await showText(`${reviewTitle(target)}.md`, reportOn(target.run, target.task));
    return;
  }
  const changes = await changesOf(target);
  const report = reviewUri(target, REPORT, 'report');
  const files = changes.files.map((file) => {
    const [before, after] = sidesOf(target, changes, file);
    return [after ?? before, before, after];
  });
  // Under another folder, so that they do not pass for the task's own changes.
  const resolutions = changes.resolutions.flatMap((resolution) =>
    resolution.files.map((file) => {
      const [before, after] = sidesOf(target, resolution, file, RESOLVED);
      return [after ?? before, before, after];
    }),
  );
  const earlier = tabsWhere((uri) => uri.path === report.path && isReviewOf(uri, target));
  await vscode.window.tabGroups.close(earlier, true);
  // The report has two sides because a tab names only such files, and it is how we know the tab.
  await vscode.commands.executeCommand('vscode.changes', reviewTitle(target), [
    [report, reviewUri(target, REPORT, 'nothing'), report],
    ...resolutions,
    ...files,
  ]);
}

/** What to read before the diff: what was said, and what the check printed. Markdown source. */
export function reportOn(run: RunStatus, task: TaskStatus | undefined): string {
  const sections = task
    ? sectionsOf(task)
    : allTasksOf(run).flatMap((each) =>
        section(`${each.title} (${taskStateText(each)})`, summaryOf(each)),
      );
  const facts = task
    ? dotted(task.agent && AGENT_LABELS[task.agent], elapsedWords(task), usageText(task.usage))
    : dotted(`run ${run.runNumber}`, usageText(run.usage));
  return [`# ${dotted(task?.title ?? run.workflow, facts)}`, ...sections].join('\n\n');
}

function summaryOf(task: TaskStatus): string {
  const { overridden, message, lastMessage, checkOutput } = task;
  return [overridden && message, cautionsOf(task), lastMessage ?? checkOutput]
    .filter(Boolean)
    .join('\n\n');
}

function cautionsOf({ warnings, resolvedConflicts }: TaskStatus): string {
  const resolved = `A conflict in ${listed(resolvedConflicts)} was resolved to make its baseline. Redo opens it again.`;
  const lines = [
    ...warnings.map(({ message }) => message),
    ...(resolvedConflicts.length > 0 ? [resolved] : []),
  ];
  return lines.map((line) => `- ${line}`).join('\n');
}

function sectionsOf(task: TaskStatus): string[] {
  return [
    ...section('What went wrong', task.state === 'failed' ? task.message : null),
    ...section('Accepted, check overridden', task.overridden ? task.message : null),
    ...section('Why it is blocked', task.reason === 'blocked' ? task.message : null),
    ...section('Warnings', cautionsOf(task)),
    ...section('Last message', task.lastMessage),
    ...section('Check output', task.checkOutput),
  ];
}

function section(heading: string, text: string | null): string[] {
  return text?.trim() ? [`## ${heading}\n${text.trimEnd()}`] : [];
}

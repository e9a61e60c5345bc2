import { basename } from 'node:path/posix';
import * as vscode from 'vscode';
import type { ChangedFile, FileVersion } from '../../common/changed-file';
import type { AcceptedSoFar, Changes, Replies } from '../../protocol/replies';
import { hasChanges, requestAbout, type RunTarget } from '../commands/target';
import { showText } from '../text-documents';
import { hasNoLinesToCompare, isSubmodule, versionText } from './file-notes';
import { reportOn, soFarNote } from './report';
import {
  binaryUri,
  isReviewOf,
  REVIEW_SCHEME,
  reviewOf,
  reviewUri,
  type Review,
} from './review-uri';
import { tabsWhere } from './tabs';

/** The side on which the file does not exist is undefined. */
type Sides = [before: vscode.Uri | undefined, after: vscode.Uri | undefined];

const RESOLVED = 'Resolved conflict';
const OPEN_LINK = 'Open the file itself';

export function changesOf(target: RunTarget): Promise<Replies['changes']> {
  const { workflow, task } = target;
  const request = { ...requestAbout(target), task: task?.id };
  return workflow.project.request('changes', request);
}

export function reviewTitle({ workflow, run, task }: RunTarget): string {
  return task ? `${task.title} (${workflow.name})` : `${workflow.name}, run ${run.runNumber}`;
}

/** A task's own changes, or a whole run's, in the multi-file diff editor under its report. */
export async function showChanges(target: RunTarget): Promise<void> {
  const title = reviewTitle(target);
  if (hasChanges(target)) {
    await showDiff(target, await changesOf(target), {
      title,
      name: 'Report.md',
      content: 'report',
    });
  } else {
    await showText(`${title}.md`, reportOn(target.run, target.task));
  }
}

/** The report comes first, and ends with a list of the files. It replaces one of the same name. */
export async function showDiff(
  target: RunTarget,
  changes: Changes & { resolutions?: Changes[]; soFar?: AcceptedSoFar },
  { title, name, content }: { title: string; name: string; content: Review['content'] },
): Promise<void> {
  const { from, to, soFar } = changes;
  const report = reviewUri(target, name, content, { from, to, note: soFar && soFarNote(soFar) });
  const entriesOf = (diff: Changes, folder?: string): (vscode.Uri | undefined)[][] =>
    diff.files.map((file) => {
      const [before, after] = textSidesOf(target, diff, file, folder);
      return [after ?? before, before, after];
    });
  const earlier = tabsWhere((uri) => uri.path === report.path && isReviewOf(uri, target));
  await vscode.window.tabGroups.close(earlier, true);
  // The report has two sides because a tab names only such files, and it is how we know the tab.
  await vscode.commands.executeCommand('vscode.changes', title, [
    [report, reviewUri(target, name, 'nothing'), report],
    // Under another folder, so that they do not pass for the task's own changes.
    ...(changes.resolutions ?? []).flatMap((resolution) => entriesOf(resolution, RESOLVED)),
    ...entriesOf(changes),
  ]);
}

/** Opens one file's changes in an editor of its own, which can also compare images. */
export function openFileCommand(
  target: RunTarget,
  changes: Changes,
  file: ChangedFile,
): vscode.Command {
  const { path, oldPath, before, after } = file;
  const [title, tab] = ['Open Changes', `${basename(path)}: ${reviewTitle(target)}`];
  if (!canOpen(file)) {
    const nothing = reviewUri(target, path, 'nothing');
    const sides = textSidesOf(target, changes, file).map((side) => side ?? nothing);
    return { title, command: 'vscode.diff', arguments: [...sides, tab] };
  }
  const sides = [
    binaryUri(target, changes.from, oldPath ?? path),
    binaryUri(target, changes.to, path),
  ];
  // An empty side would be no image.
  return before && after
    ? { title, command: 'vscode.diff', arguments: [...sides, tab] }
    : { title, command: 'vscode.open', arguments: [sides[after ? 1 : 0]] };
}

/** Leads from the description of a binary file to the file. */
export function registerFileLinks(): vscode.Disposable {
  return vscode.languages.registerDocumentLinkProvider(
    { scheme: REVIEW_SCHEME },
    {
      provideDocumentLinks(document) {
        const content = reviewOf(document.uri)?.content;
        if (typeof content !== 'object' || !('text' in content) || !content.link) return [];
        const { range } = document.lineAt(document.lineCount - 1);
        return [new vscode.DocumentLink(range, vscode.Uri.parse(content.link))];
      },
    },
  );
}

function canOpen({ binary, before, after }: ChangedFile): boolean {
  return binary && !isSubmodule(before) && !isSubmodule(after);
}

function sidesOf(
  target: RunTarget,
  { from, to }: Changes,
  { before, after, path, oldPath }: ChangedFile,
  folder?: string,
): Sides {
  const uriOf = (file: string, commit: string, side: 'before' | 'after'): vscode.Uri =>
    folder
      ? reviewUri(target, `${folder}/${file}`, { tree: commit, file })
      : reviewUri(target, file, { commit, side });
  return [
    before ? uriOf(oldPath ?? path, from, 'before') : undefined,
    after ? uriOf(path, to, 'after') : undefined,
  ];
}

/** The file's sides, or where it has no lines to compare, descriptions of them. */
function textSidesOf(
  target: RunTarget,
  changes: Changes,
  file: ChangedFile,
  folder?: string,
): Sides {
  const [before, after] = sidesOf(target, changes, file, folder);
  if (!hasNoLinesToCompare(file)) return [before, after];
  const link = canOpen(file) ? linkTo(openFileCommand(target, changes, file)) : undefined;
  const describe = (uri?: vscode.Uri, version?: FileVersion | null): vscode.Uri | undefined => {
    if (!uri || !version) return undefined;
    const text = versionText(version, file.binary) + (link ? `\n${OPEN_LINK}` : '');
    return reviewUri(target, uri.path.slice(1), { text, link });
  };
  return [describe(before, file.before), describe(after, file.after)];
}

function linkTo({ command, arguments: args }: vscode.Command): string {
  return `command:${command}?${encodeURIComponent(JSON.stringify(args))}`;
}

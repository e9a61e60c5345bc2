import * as vscode from 'vscode';
import { describeImport, type ImportReport } from '../../board/import/report';
import { listIds } from '../../board/task';
import { count, shorten } from '../../common/words';
import { boardSettingsFile } from '../../project/workflow-files';
import type { BoardExchange } from '../../protocol/replies';
import { BOARD_WORKFLOW } from '../../workflow/model';
import { analyzer } from '../language/analyzer';
import { answered, confirm, notify, withProgress } from '../messages';
import type { Project } from '../projects/project';
import { saveDocuments } from '../text-documents';
import { oneLine, plainText } from '../wording';

// What brings tasks and work to the board from elsewhere.

const USUAL_PLACES =
  '{.taskmaster/tasks/tasks.json,.beads/issues.jsonl,specs/*/tasks.md,.kiro/specs/*/tasks.md}';
const NOTES_SHOWN = 8;

/** Shows what would change, and what is left out, before anything does. */
export async function importBoard(project: Project): Promise<void> {
  const file = await pickList(project);
  await saveDocuments((path) => path === file);
  const request = {
    file,
    checkout: project.root,
    boardFolder: (await project.boardStore()).folder,
  };
  const run = (dryRun: boolean, tag?: string): Promise<ImportReport> =>
    withProgress('Plait: reading the list', () =>
      analyzer.ask('importTaskList', { ...request, dryRun, tag }),
    );
  const tags = await analyzer.ask('tagsOf', file);
  const placeHolder = 'Which of its lists?';
  const tag =
    tags.length > 1
      ? await answered(vscode.window.showQuickPick(tags, { placeHolder }))
      : undefined;

  const preview = await run(true, tag);
  const { notes } = preview;
  const more =
    notes.length > NOTES_SHOWN ? [`and ${count(notes.length - NOTES_SHOWN, 'more note')}`] : [];
  const shown = [
    ...notes.slice(0, NOTES_SHOWN).map((note) => shorten(oneLine(note), 200)),
    ...more,
  ];
  await confirm(
    'Import these tasks to the board?',
    [describeImport(preview), ...shown].join('\n\n'),
    'Import',
  );
  void notify('info', describeImport(await run(false, tag)));
  // A first task brings the view into being.
  await project.refresh();
}

async function pickList({ root }: Project): Promise<string> {
  const found = await vscode.workspace.findFiles(
    new vscode.RelativePattern(root, USUAL_PLACES),
    null,
  );
  const items = found
    .map((uri) => ({ uri, label: plainText(vscode.workspace.asRelativePath(uri, false)) }))
    .sort((a, b) => a.label.localeCompare(b.label));
  const other = { uri: null, label: '$(folder-opened) Another File...' };
  const placeHolder = 'Select a task list of Task Master, beads, Spec Kit or Kiro';
  const { uri } = await answered(vscode.window.showQuickPick([...items, other], { placeHolder }));
  if (uri) return uri.fsPath;
  const options = { defaultUri: vscode.Uri.file(root), openLabel: 'Import' };
  return (await answered(vscode.window.showOpenDialog(options).then((uris) => uris?.[0]))).fsPath;
}

export async function exchangeBoard(
  project: Project,
  method: 'pushBoard' | 'fetchBoard',
): Promise<void> {
  const request = { caller: await project.caller(), folder: (await project.boardStore()).folder };
  const isPush = method === 'pushBoard';
  const title = `Plait: ${isPush ? 'pushing' : 'fetching'} the board's work`;
  const { remote, results, unfinished } = await withProgress(title, () =>
    project.request(method, request),
  );
  const parts = Object.entries({ results, 'unfinished work': unfinished })
    .filter(([, entries]) => entries.length > 0)
    .map(([kind, entries]) => `${kind} of ${listIds(entries.map(({ task }) => `#${task}`))}`);
  if (parts.length === 0)
    return void notify('info', `There was nothing to ${isPush ? 'push' : 'fetch'}.`);
  if (isPush) {
    return void notify(
      'info',
      `Pushed to ${remote}: ${parts.join('; ')}. Commit and push the board's files too.`,
    );
  }
  const buttons =
    unfinished.length > 0 ? { 'Go On with a Task...': () => goOn(project, unfinished) } : undefined;
  void notify('info', `Fetched from ${remote}: ${parts.join('; ')}.`, buttons);
}

async function goOn(project: Project, unfinished: BoardExchange['unfinished']): Promise<void> {
  const store = await project.boardStore();
  const items = await Promise.all(
    unfinished.map(async (work) => ({
      work,
      label: plainText(oneLine((await store.get(work.task)).subject)),
      description: plainText(`#${work.task} · ${work.commit.slice(0, 7)}`),
    })),
  );
  const placeHolder = 'Its work comes up for your review here';
  const { task, commit } = (await answered(vscode.window.showQuickPick(items, { placeHolder })))
    .work;
  const [caller, file] = [await project.caller(), boardSettingsFile(project.root)];
  await project.request('restore', {
    workflow: BOARD_WORKFLOW,
    task,
    snapshot: commit,
    caller,
    file,
  });
}

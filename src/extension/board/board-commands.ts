import * as vscode from 'vscode';
import { completeTask, releaseTask, reopenTask } from '../../board/claims';
import { approveTask } from '../../board/edits';
import type { BoardStore } from '../../board/store';
import { DEFAULT_LEASE_MS, listIds, type BoardTask, type StoredTask } from '../../board/task';
import { Problem } from '../../common/problem';
import { command, rowCommand } from '../commands/register';
import { currentRunOf, targetRefSchema, refTo } from '../commands/target';
import { answered, confirm, notify } from '../messages';
import { pickProject, type Project } from '../projects/project';
import { dotted, plainText, oneLine } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { deleteTasks, idsFor, openBoardFile, openBoardSettings } from './board-edits';
import { exchangeBoard, importBoard } from './board-sharing';
import {
  commandsOn,
  detailsOf,
  idsOf,
  leaseText,
  userName,
  type BoardCommand,
} from './board-tasks';

interface ChosenTask {
  project: Project;
  store: BoardStore;
  task: BoardTask;
}

const HOUR_MS = 60 * 60 * 1000;
const LEASES = [
  { label: '30 minutes', leaseMs: DEFAULT_LEASE_MS },
  { label: '2 hours', leaseMs: 2 * HOUR_MS },
  { label: '1 day', leaseMs: 24 * HOUR_MS },
  { label: '1 week', leaseMs: 7 * 24 * HOUR_MS },
];

/** Their argument is a reference to the board or to a task of it. Without one, they ask. */
export function registerBoardCommands(runs: WorkspaceRuns): vscode.Disposable {
  const projectOf = async (argument: unknown): Promise<Project> => {
    const uri = targetRefSchema.safeParse(argument).data?.uri;
    if (uri === undefined) return pickProject(runs.projects);
    return (await runs.requireWorkflow(vscode.Uri.parse(uri))).project;
  };
  const onBoard = (name: string, act: (project: Project) => unknown): vscode.Disposable =>
    command(`board.${name}`, async (argument) => act(await projectOf(argument)));
  const onTask = (name: BoardCommand, act: (chosen: ChosenTask) => unknown): vscode.Disposable =>
    rowCommand(name, async (argument) => {
      const project = await projectOf(argument);
      const store = await project.boardStore();
      const id = targetRefSchema.safeParse(argument).data?.task;
      return act({
        project,
        store,
        task: await (id ? store.get(id) : pickTask(project, store, name)),
      });
    });
  const forward = (name: string, { board }: Project, task?: string): Thenable<unknown> =>
    vscode.commands.executeCommand(`plait.${name}`, { ...refTo({ workflow: board }), task });

  return vscode.Disposable.from(
    onBoard('run', (project) => forward('runWorkflow', project)),
    onBoard('openGraph', (project) => forward('openGraph', project)),
    onBoard('openSettings', openBoardSettings),
    onBoard('create', create),
    onBoard('import', importBoard),
    onBoard('push', (project) => exchangeBoard(project, 'pushBoard')),
    onBoard('fetch', (project) => exchangeBoard(project, 'fetchBoard')),
    onTask('board.edit', ({ project, task }) => forward('openGraph', project, String(task.id))),
    onTask('board.approve', ({ store, task }) =>
      store.change((board) => approveTask(board, task.id)),
    ),
    onTask('board.reopen', reopen),
    onTask('board.claim', claim),
    onTask('board.complete', complete),
    onTask('board.release', release),
    onTask('board.openFile', ({ project, task }) => openBoardFile(project, task.file)),
    onTask('board.delete', ({ store, task }) => deleteTasks(store, [String(task.id)])),
  );
}

async function pickTask(
  project: Project,
  store: BoardStore,
  name: BoardCommand,
): Promise<BoardTask> {
  const { tasks } = await store.read();
  const [known, me] = [idsOf(tasks), userName()];
  const items = tasks
    .filter((task) => commandsOn(task, me, currentRunOf(project.board)).includes(name))
    .map((task) => ({
      task,
      label: plainText(oneLine(task.subject)),
      description: plainText(dotted(`#${task.id}`, detailsOf(task, known))),
    }));
  if (items.length === 0) {
    const remedy = 'The Board view shows each task with the actions it has.';
    throw new Problem('nothing-applies', 'This applies to no task of the board now.', remedy);
  }
  const options = { placeHolder: 'Select a task of the board', matchOnDescription: true };
  return (await answered(vscode.window.showQuickPick(items, options))).task;
}

async function create(project: Project): Promise<void> {
  const asking = { title: 'New Board Task', ignoreFocusOut: true };
  const subject = await answered(
    vscode.window.showInputBox({
      ...asking,
      prompt: 'What is to be done?',
      placeHolder: 'Write the API tests',
      validateInput: (typed) => (typed.trim() === '' ? 'A task needs a subject.' : null),
    }),
  );
  const description = await answered(
    vscode.window.showInputBox({
      ...asking,
      prompt: 'What does someone new to it need to know? This may stay empty.',
    }),
  );
  const ids = await idsFor(project);
  await (await project.boardStore()).create({ subject: subject.trim(), description, ids });
  // A first task brings the view into being.
  await project.refresh();
}

async function claim({ store, task }: ChosenTask): Promise<void> {
  const owner = userName();
  const placeHolder = `For how long does ${owner} take it? Afterwards it is ready again.`;
  const { leaseMs } = await answered(vscode.window.showQuickPick(LEASES, { placeHolder }));
  await store.claim({ id: task.id, owner, leaseMs });
}

async function complete({ store, task }: ChosenTask): Promise<void> {
  await confirmIfHeld(task, 'Complete');
  // With an owner, the store refuses if someone else has claimed the task meanwhile.
  const owner = task.status === 'in_progress' ? (task.owner ?? undefined) : userName();
  const { before, after, unblocked } = await store.change((board) => ({
    before: board.get(task.id),
    unblocked: completeTask(board, task.id, { owner }).unblocked,
    after: board.get(task.id),
  }));
  const ready =
    unblocked.length > 0 ? ` Now ready: ${listIds(unblocked.map((id) => `#${id}`))}.` : '';
  void notify('info', `#${task.id} is completed.${ready}`, {
    Undo: () => undoCompletion(store, before, after),
  });
}

/** Also gives back the claim that it had. */
function undoCompletion(store: BoardStore, before: StoredTask, after: StoredTask): Promise<void> {
  const { id, status, owner, runId, leaseExpiresAt } = before;
  return store.change((board) => {
    const now = board.get(id);
    if (now.status !== 'completed' || now.owner !== after.owner || now.commit !== after.commit) {
      const cause = `Task ${id} has changed since, so nothing was undone.`;
      throw new Problem('board-changed', cause, 'Look at it on the board.');
    }
    board.edit(id, { status, owner, runId, leaseExpiresAt });
  });
}

async function reopen({ store, task }: ChosenTask): Promise<void> {
  if (task.commit !== null) {
    await confirm(
      `Reopen "${oneLine(task.subject)}"?`,
      `The next board run does it again. Nothing of its present result, ${task.commit.slice(0, 7)}, is reverted.`,
      'Reopen',
    );
  }
  await store.change((board) => reopenTask(board, task.id));
}

async function release({ store, task }: ChosenTask): Promise<void> {
  await confirmIfHeld(task, 'Release');
  await store.change((board) => {
    const { owner } = board.view(task.id);
    if (owner === null || owner === task.owner) return releaseTask(board, task.id);
    const remedy = 'Release it again if that claim should end too.';
    throw new Problem('claimed', `${owner} has claimed task ${task.id} meanwhile.`, remedy);
  });
}

async function confirmIfHeld(task: BoardTask, action: string): Promise<void> {
  if (task.status !== 'in_progress' || task.owner === userName()) return;
  await confirm(
    `${action} "${oneLine(task.subject)}"?`,
    `${task.owner ?? 'Someone else'} holds it ${leaseText(task)}, and may still be at work on it.`,
    action,
  );
}

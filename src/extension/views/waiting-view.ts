import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { count } from '../../common/words';
import type { TaskStatus } from '../../protocol/status';
import { command, setContext } from '../commands/register';
import { commandToOpen, keyOf, refTo, taskTargets, type TaskTarget } from '../commands/target';
import { dotted, oneLine, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { RowTree, type Row } from './row-tree';
import { taskItem } from './task-rows';

/** Who needs the person: as a list, a badge, a status bar item, and a command that goes there. */
export function registerWaitingView(runs: WorkspaceRuns): vscode.Disposable {
  const tree = new RowTree('plait.waiting', {
    getChildren: (row) =>
      row ? row.children?.() : waitingTasks(runs).map((target) => waitingRow(target, runs)),
  });
  const statusItem = vscode.window.createStatusBarItem('plait', vscode.StatusBarAlignment.Left);
  statusItem.name = 'Plait';

  let shown: unknown[] = [];
  const update = (): void => {
    const tasks = waitingTasks(runs).map(({ task }) => task);
    const waiting = tasks.length;
    const running = taskTargets(runs.workflows).filter(({ task }) => task.state === 'running');
    const tooltip = `${count(waiting, 'task')} waiting for you`;
    tree.view.badge = { value: waiting, tooltip };
    setContext('someoneWaits', waiting > 0);
    showStatus(statusItem, waiting, running.length);
    // Drawing the list again would swallow a click on it, so other tasks' progress does not.
    const shows = [runs.workflows.length, ...tasks];
    if (!isDeepStrictEqual(shows, shown)) tree.redrawAll();
    shown = shows;
  };

  return vscode.Disposable.from(
    tree,
    statusItem,
    runs.onDidChangeAnything(update),
    command('goToNextWaitingTask', nextWaitingTask(runs)),
  );
}

/** What is asked has a row of its own, because a side bar is too narrow for it and the title. */
function waitingRow(target: TaskTarget, runs: WorkspaceRuns): Row {
  const { workflow, task } = target;
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const item = taskItem(target);
  const request = oneLine(requestOf(task) ?? '');
  const description = dotted(
    taskStateText(task),
    runs.workflows.length > 1 && workflow.name,
    runs.projects.length > 1 && workflow.project.name,
  );
  const { tooltip, command: open } = item;
  return {
    ...refTo(target),
    item: () => ({ ...item, description, collapsibleState: request ? Expanded : None }),
    children: () => [
      { item: () => ({ id: `${keyOf(target)} request`, label: request, tooltip, command: open }) },
    ],
  };
}

function showStatus(item: vscode.StatusBarItem, waiting: number, running: number): void {
  const counts = [waiting > 0 && `${waiting} waiting`, running > 0 && `${running} running`];
  item.text = `$(${waiting > 0 ? 'bell-dot' : 'sync~spin'}) Plait: ${counts.filter(Boolean).join(', ')}`;
  item.command = waiting > 0 ? 'plait.goToNextWaitingTask' : 'plait.workflows.focus';
  item.tooltip = waiting > 0 ? 'Go to the next waiting task' : 'Show the workflows';
  if (waiting + running > 0) item.show();
  else item.hide();
}

/** Each call goes to the most urgent task not visited yet, and starts over after the last. */
function nextWaitingTask(runs: WorkspaceRuns): () => Promise<void> {
  const visited = new WeakSet<TaskTarget['task']>();
  return async () => {
    const waiting = waitingTasks(runs);
    if (waiting.every(({ task }) => visited.has(task))) {
      for (const { task } of waiting) visited.delete(task);
    }
    const next = waiting.find(({ task }) => !visited.has(task));
    if (!next) {
      vscode.window.setStatusBarMessage('Plait: nothing is waiting for you', 3000);
      return;
    }
    visited.add(next.task);
    await vscode.commands.executeCommand(commandToOpen(next.task), refTo(next));
  };
}

/** The tasks that need a person. Those that keep a session and a slot waiting come first. */
export function waitingTasks(runs: WorkspaceRuns): TaskTarget[] {
  return taskTargets(runs.workflows)
    .filter(({ run, task }) => run.state !== 'landed' && urgencyOf(task) > 0)
    .sort((a, b) => urgencyOf(b.task) - urgencyOf(a.task));
}

function urgencyOf(task: TaskStatus): number {
  if (task.state === 'needs-input') return task.live ? 4 : 3;
  if (task.state === 'review') return 2;
  return task.state === 'failed' || task.reason === 'crash' ? 1 : 0;
}

/** What the person is asked, or has to know. */
export function requestOf(task: TaskStatus): string | null {
  if (task.reason === 'conflict') return task.conflicts.join(', ');
  if (task.reason === 'crash') return 'Run it again to go on from its work.';
  return task.message ?? task.lastMessage;
}

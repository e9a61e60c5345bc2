import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { count } from '../../common/words';
import { setContext } from '../commands/menu-context';
import { command } from '../commands/register';
import { keyOf, referenceTo, taskTargets, type TaskTarget } from '../commands/target';
import { taskItem } from '../tree/task-item';
import type { Row } from '../tree/row';
import { RowTree } from '../tree/row-tree';
import { dotted, oneLine, standingWords } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { commandToOpen, requestOf, waitingTasks } from './waiting-tasks';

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
    command('goToNextWaitingTask', goingRound(runs)),
  );
}

/** What is asked has a row of its own, because a side bar is too narrow for it and the title. */
function waitingRow(target: TaskTarget, runs: WorkspaceRuns): Row {
  const { workflow, task } = target;
  const { Expanded, None } = vscode.TreeItemCollapsibleState;
  const item = taskItem(target);
  const request = oneLine(requestOf(task) ?? '');
  const description = dotted(
    standingWords(task),
    runs.workflows.length > 1 && workflow.name,
    runs.projects.length > 1 && workflow.project.name,
  );
  const { tooltip, command: open } = item;
  return {
    ...referenceTo(target),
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
function goingRound(runs: WorkspaceRuns): () => Promise<void> {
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
    await vscode.commands.executeCommand(commandToOpen(next.task), referenceTo(next));
  };
}

import * as vscode from 'vscode';
import { count, elapsedWords } from '../../common/words';
import { isCandidate, isClosed, type TaskStatus } from '../../protocol/status';
import { command, setContext } from '../commands/register';
import { commandToOpen } from '../commands/state-commands';
import { refTo, taskTargets, type TaskTarget } from '../commands/target';
import { dotted, oneLine, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { RowTree, type Row } from './row-tree';
import { taskItem, warningCount } from './task-rows';

const MAX_TASKS_IN_TOOLTIP = 10;

/** Who needs the person: as a list, a badge, a status bar item, and a command that goes there. */
export function registerWaitingView(runs: WorkspaceRuns): vscode.Disposable {
  const tree = new RowTree('plait.waiting', () =>
    waitingTasks(runs).map((target) => waitingRow(target, runs)),
  );
  const statusItem = vscode.window.createStatusBarItem('plait', vscode.StatusBarAlignment.Left);
  statusItem.name = 'Plait';
  let clock: NodeJS.Timeout | undefined;

  const update = (): void => {
    const waiting = waitingTasks(runs).length;
    const running = taskTargets(runs.workflows)
      .map(({ task }) => task)
      .filter(
        ({ state, candidates }) => state === 'running' && !candidates?.some(({ live }) => live),
      );
    tree.view.badge = { value: waiting, tooltip: `${count(waiting, 'task')} waiting for you` };
    setContext('someoneWaits', waiting > 0);
    tree.update();

    const show = (): void => showStatus(statusItem, waiting, running);
    show();
    clearInterval(clock);
    if (running.length > 0) clock = setInterval(show, 1000);
  };

  return vscode.Disposable.from(
    tree,
    statusItem,
    { dispose: () => clearInterval(clock) },
    runs.onDidChangeAnything(update),
    command('goToNextWaitingTask', nextWaitingTask(runs)),
  );
}

/** What is asked comes last, because a side bar cuts it. The tooltip has all of it. */
function waitingRow(target: TaskTarget, runs: WorkspaceRuns): Row {
  const { workflow, task } = target;
  const [ref, item] = [refTo(target), taskItem(target)];
  const description = dotted(
    taskStateText(task),
    warningCount(task),
    runs.workflows.length > 1 && workflow.name,
    runs.projects.length > 1 && workflow.project.name,
    oneLine(requestOf(task) ?? ''),
  );
  // Another result is another row, so a menu that is still open cannot decide about it.
  return { ref, item: { ...item, id: JSON.stringify(ref), description } };
}

/** Its tooltip has the elapsed times, which can count up here without redrawing a tree. */
function showStatus(item: vscode.StatusBarItem, waiting: number, running: TaskStatus[]): void {
  const counts = [
    waiting > 0 && `${waiting} waiting`,
    running.length > 0 && `${running.length} running`,
  ];
  const times = running
    .slice(0, MAX_TASKS_IN_TOOLTIP)
    .map((task) => `${oneLine(task.title)}: ${elapsedWords(task) ?? '0s'}`);
  const action = waiting > 0 ? 'Go to the next waiting task' : 'Show the workflows';
  item.text = `$(${waiting > 0 ? 'bell-dot' : 'sync~spin'}) Plait: ${counts.filter(Boolean).join(', ')}`;
  item.command = waiting > 0 ? 'plait.goToNextWaitingTask' : 'plait.workflows.focus';
  item.tooltip = [action, ...times].join('\n');
  if (waiting + running.length > 0) item.show();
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
    .filter(({ run, task }) => !isClosed(run) && urgencyOf(task) > 0)
    .sort((a, b) => urgencyOf(b.task) - urgencyOf(a.task));
}

/** A candidate waits only at its terminal. All else is decided on its task. */
function urgencyOf(task: TaskStatus): number {
  if (isCandidate(task) && !task.live) return 0;
  if (task.state === 'needs-input' && task.candidates?.some(({ live }) => live)) return 0;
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

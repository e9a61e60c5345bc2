import { dirname } from 'node:path/posix';
import * as vscode from 'vscode';
import type { ChangedFile } from '../../common/changed-file';
import { count, elapsedWords, shorten } from '../../common/words';
import type { Changes } from '../../protocol/replies';
import {
  warningsOf,
  type CandidateStatus,
  type RunState,
  type TaskState,
  type TaskStatus,
} from '../../protocol/status';
import { forecastText } from '../../protocol/status-text';
import { labelOf } from '../../workflow/model';
import { commandsFor, commandToOpen } from '../commands/state-commands';
import { keyOf, refTo, type TaskTarget } from '../commands/target';
import type { OutlinedTask, ProjectWorkflow } from '../projects/project';
import { changesOf, openFileCommand } from '../review/changes';
import { changeText } from '../review/file-notes';
import { reviewUri } from '../review/review-uri';
import {
  candidateLabel,
  dateText,
  dotted,
  publishedText,
  publishedWord,
  taskStateText,
  timeText,
  usageText,
} from '../wording';
import type { Row, RowItem } from './row-tree';

const ICONS: Record<TaskState | RunState, [icon: string, color?: string]> = {
  waiting: ['circle-large-outline', 'descriptionForeground'],
  running: ['loading~spin', 'charts.blue'],
  'needs-input': ['bell-dot', 'list.warningForeground'],
  review: ['eye', 'list.warningForeground'],
  accepted: ['pass', 'testing.iconPassed'],
  failed: ['error', 'testing.iconFailed'],
  stopped: ['stop-circle'],
  skipped: ['debug-step-over', 'descriptionForeground'],
  paused: ['debug-pause'],
  partial: ['pass', 'descriptionForeground'],
  done: ['pass-filled', 'testing.iconPassed'],
  discarded: ['trash', 'descriptionForeground'],
  landed: ['git-merge', 'charts.purple'],
};

export function stateIcon(state: TaskState | RunState): vscode.ThemeIcon {
  return coloredIcon(...ICONS[state]);
}

export function coloredIcon(icon: string, color?: string): vscode.ThemeIcon {
  return new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
}

/** How a task of a run looks in either tree. */
export function taskItem(target: TaskTarget): RowItem {
  const { task } = target;
  const commands = commandsFor(target);
  const started = task.state !== 'waiting' || commands.includes('showOutput');
  return {
    id: keyOf(target),
    label: task.title,
    description: taskDescription(task),
    iconPath: taskIcon(task),
    tooltip: tooltipOf(task),
    contextValue: ['task', task.state, task.reason, ...commands].join(' '),
    command: {
      title: 'Open',
      command: started ? commandToOpen(task) : 'plait.openGraph',
      arguments: [refTo(target)],
    },
  };
}

function taskIcon({ state, overridden, landed }: TaskStatus): vscode.ThemeIcon {
  if (landed) return stateIcon('landed');
  return overridden ? coloredIcon('pass', 'list.warningForeground') : stateIcon(state);
}

/** A task at work shows when it began: a time that counts up would redraw its row every second. */
function taskDescription(task: TaskStatus): string {
  const until = task.resumeAt && `until ${dateText(task.resumeAt)}`;
  const time = task.workingSince ? `since ${timeText(task.workingSince)}` : elapsedWords(task);
  return dotted(
    taskStateText(task),
    publishedWord(task),
    warningCount(task),
    task.forecast.length > 0 && 'conflict ahead',
    until,
    time,
    usageText(task.usage),
  );
}

export function warningCount(task: TaskStatus): string | false {
  const warnings = warningsOf(task).length;
  return warnings > 0 && count(warnings, 'warning');
}

function tooltipOf(task: TaskStatus): string {
  const agent = task.agent && labelOf(task.agent);
  const paragraphs = [
    `${task.title}\n${dotted(taskDescription(task), agent)}`,
    task.message,
    task.conflicts.join(', '),
    ...warningsOf(task),
    ...task.forecast.map(forecastText),
    task.lastMessage,
    task.branch,
    task.published && publishedText(task.published),
    task.published?.pullRequest,
  ];
  return paragraphs.flatMap((text) => (text ? shorten(text, 1000) : [])).join('\n\n');
}

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** A task's status is the same object until the task changes; its worktree can change any time. */
const knownChanges = new WeakMap<TaskTarget['task'], Changes>();

/** A task of a run. Under it are the files of its conflict, or those that it changed. */
export function taskRow(target: TaskTarget): Row {
  const { workflow, task } = target;
  const [ref, item] = [refTo(target), taskItem(target)];
  if (task.reason === 'conflict') {
    const children = task.conflicts.map((path) => conflictRow(target, path));
    return { ref, item: { ...item, collapsibleState: Expanded }, children };
  }
  if (task.candidates) {
    const children = task.candidates.map((candidate) => candidateRow(target, candidate));
    return {
      ref,
      item: { ...item, collapsibleState: task.choice ? Collapsed : Expanded },
      children,
    };
  }
  if (task.commit === null || task.state === 'running') return { ref, item };
  const version = [task.commit, task.worktree, workflow.project.currentRunner !== null].join();
  return {
    ref,
    item: { ...item, collapsibleState: Collapsed },
    lazyChildren: { version, load: () => changeRows(target) },
  };
}

function candidateRow(target: TaskTarget, task: CandidateStatus): Row {
  const row = taskRow({ ...target, task });
  return { ...row, item: { ...row.item, label: candidateLabel(task) } };
}

/** A task that is in the file and not in a run. */
export function unrunTaskRow(workflow: ProjectWorkflow, { id, title }: OutlinedTask): Row {
  const ref = { uri: workflow.uri.toString(), task: id };
  return {
    ref,
    item: {
      id: JSON.stringify(ref),
      label: title,
      iconPath: stateIcon('waiting'),
      contextValue: vscode.workspace.isTrusted ? 'task waiting runTask' : 'task',
      command: { title: 'Open', command: 'plait.openGraph', arguments: [ref] },
    },
  };
}

async function changeRows(target: TaskTarget): Promise<Row[]> {
  const { task, workflow } = target;
  // A row that is only being drawn again must not start a runner that was shut down.
  if (!knownChanges.has(task) && !workflow.project.currentRunner) return [];
  const changes = knownChanges.get(task) ?? (await changesOf(target));
  if (task.worktree === null) knownChanges.set(task, changes);
  return changes.files.map((file) => changeRow(target, changes, file));
}

function changeRow(target: TaskTarget, changes: Changes, file: ChangedFile): Row {
  return fileRow(target, file.path, changeText(file), openFileCommand(target, changes, file));
}

function conflictRow(target: TaskTarget, path: string): Row {
  const args = [{ ...refTo(target), path }];
  const open = { title: 'Resolve', command: 'plait.resolveConflict', arguments: args };
  return fileRow(target, path, 'conflict', open);
}

function fileRow(target: TaskTarget, path: string, status: string, command: vscode.Command): Row {
  const folder = dirname(path);
  return {
    ref: { ...refTo(target), path },
    item: {
      id: keyOf(target) + path,
      contextValue:
        target.task.worktree && !status.startsWith('deleted') ? 'file editInWorktree' : 'file',
      resourceUri: reviewUri(target, path, 'nothing'),
      iconPath: vscode.ThemeIcon.File,
      description: dotted(folder !== '.' && folder, status),
      tooltip: path,
      command,
    },
  };
}

import { basename, dirname } from 'node:path/posix';
import * as vscode from 'vscode';
import { elapsedWords } from '../../common/elapsed-words';
import { shorten } from '../../common/words';
import type { Changes } from '../../protocol/replies';
import type { RunState, TaskState, TaskStatus } from '../../protocol/status';
import { AGENT_LABELS } from '../../workflow/model';
import { commandsFor, commandToOpen, keyOf, refTo, type TaskTarget } from '../commands/target';
import type { OutlinedTask, ProjectWorkflow } from '../projects/project';
import { changesOf, reviewTitle, sidesOf, type DiffEntry } from '../review/changes';
import { reviewUri } from '../review/review-uri';
import { dateText, dotted, taskStateText, usageText } from '../wording';
import type { Look, Row } from './row-tree';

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
  landed: ['git-merge', 'charts.purple'],
};

export function stateIcon(state: TaskState | RunState): vscode.ThemeIcon {
  const [icon, color] = ICONS[state];
  return new vscode.ThemeIcon(icon, color ? new vscode.ThemeColor(color) : undefined);
}

/** How a task of a run looks in either tree. */
export function taskItem(target: TaskTarget): Look {
  const { task } = target;
  const commands = commandsFor(target);
  const started = task.state !== 'waiting' || commands.includes('showOutput');
  return {
    id: keyOf(target),
    label: task.title,
    description: taskDescription(task),
    iconPath: stateIcon(task.state),
    tooltip: tooltipOf(task),
    contextValue: ['task', task.state, task.reason, ...commands].join(' '),
    command: {
      title: 'Open',
      command: started ? commandToOpen(task) : 'plait.openGraph',
      arguments: [refTo(target)],
    },
  };
}

export function taskDescription(task: TaskStatus): string {
  const until = task.resumeAt && `until ${dateText(task.resumeAt)}`;
  return dotted(taskStateText(task), until, elapsedWords(task), usageText(task.usage));
}

function tooltipOf(task: TaskStatus): string {
  const agent = task.agent && AGENT_LABELS[task.agent];
  const paragraphs = [
    `${task.title}\n${dotted(taskDescription(task), agent)}`,
    task.message,
    task.lastMessage,
    task.branch,
  ];
  return paragraphs.flatMap((text) => (text ? shorten(text, 1000) : [])).join('\n\n');
}

const { Collapsed, Expanded, None } = vscode.TreeItemCollapsibleState;

/** A task's status is the same object until the task changes; its worktree can change any time. */
const knownChanges = new WeakMap<TaskTarget['task'], Changes>();

/** A task of a run. Under it are the files of its conflict, or those that it changed. */
export class TaskRow implements Row {
  readonly uri: string;
  readonly task: string;
  readonly runNumber: number;

  constructor(readonly target: TaskTarget) {
    this.uri = target.workflow.uri.toString();
    this.task = target.task.id;
    this.runNumber = target.run.runNumber;
  }

  item(): Look {
    const { reason, commit, state } = this.target.task;
    const hasFiles = commit !== null && state !== 'running';
    const collapsibleState = reason === 'conflict' ? Expanded : hasFiles ? Collapsed : None;
    return { ...taskItem(this.target), collapsibleState };
  }

  async children(): Promise<Row[]> {
    const { target } = this;
    const { task, workflow } = target;
    if (task.reason === 'conflict') return task.conflicts.map((path) => conflictRow(target, path));
    // A row that is only being drawn again must not start a runner that was shut down.
    if (!knownChanges.has(task) && !workflow.project.currentRunner) return [];
    const changes = knownChanges.get(task) ?? (await changesOf(target));
    if (task.worktree === null) knownChanges.set(task, changes);
    return changes.files.map((file) => changeRow(target, changes, file));
  }
}

/** A task that is in the file and not in a run. */
export function unrunTaskRow(workflow: ProjectWorkflow, { id, title }: OutlinedTask): Row {
  const reference = { uri: workflow.uri.toString(), task: id };
  return {
    ...reference,
    item: () => ({
      id: JSON.stringify(reference),
      label: title,
      iconPath: stateIcon('waiting'),
      contextValue: vscode.workspace.isTrusted ? 'task waiting runTask' : 'task',
      command: { title: 'Open', command: 'plait.openGraph', arguments: [reference] },
    }),
  };
}

function changeRow(target: TaskTarget, changes: Changes, file: DiffEntry): Row {
  const nothing = reviewUri(target, file.path, 'nothing');
  const sides = sidesOf(target, changes, file).map((side) => side ?? nothing);
  const title = `${basename(file.path)}: ${reviewTitle(target)}`;
  const open = { title: 'Open Changes', command: 'vscode.diff', arguments: [...sides, title] };
  return fileRow(target, file.path, file.status, open);
}

function conflictRow(target: TaskTarget, path: string): Row {
  const args = [{ ...refTo(target), path }];
  const open = { title: 'Resolve', command: 'plait.resolveConflict', arguments: args };
  return fileRow(target, path, 'conflict', open);
}

function fileRow(target: TaskTarget, path: string, status: string, command: vscode.Command): Row {
  const folder = dirname(path);
  return {
    ...refTo(target),
    path,
    item: () => ({
      id: keyOf(target) + path,
      contextValue: target.task.worktree && status !== 'deleted' ? 'file editInWorktree' : 'file',
      resourceUri: reviewUri(target, path, 'nothing'),
      iconPath: vscode.ThemeIcon.File,
      description: dotted(folder !== '.' && folder, status),
      tooltip: path,
      command,
    }),
  };
}

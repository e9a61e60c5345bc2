import { basename, dirname } from 'node:path/posix';
import * as vscode from 'vscode';
import type { Changes } from '../../protocol/replies';
import { keyOf, referenceTo, type TaskTarget } from '../commands/target';
import type { OutlinedTask } from '../projects/outline';
import type { ProjectWorkflow } from '../projects/project';
import { changesOf, reviewTitle, sidesOf, type ChangedFile } from '../review/changes';
import { reviewUri } from '../review/review-uri';
import { dotted } from '../wording';
import { stateIcon } from './icons';
import type { Look, Row } from './row';
import { taskItem } from './task-item';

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

function changeRow(target: TaskTarget, changes: Changes, file: ChangedFile): Row {
  const nothing = reviewUri(target, file.path, 'nothing');
  const sides = sidesOf(target, changes, file).map((side) => side ?? nothing);
  const title = `${basename(file.path)}: ${reviewTitle(target)}`;
  const open = { title: 'Open Changes', command: 'vscode.diff', arguments: [...sides, title] };
  return fileRow(target, file.path, file.status, open);
}

function conflictRow(target: TaskTarget, path: string): Row {
  const args = [{ ...referenceTo(target), path }];
  const open = { title: 'Resolve', command: 'plait.resolveConflict', arguments: args };
  return fileRow(target, path, 'conflict', open);
}

function fileRow(target: TaskTarget, path: string, status: string, command: vscode.Command): Row {
  const folder = dirname(path);
  return {
    ...referenceTo(target),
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

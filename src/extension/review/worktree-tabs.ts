/**
 * Worktrees are reused, so a file's path does not say whose it is. A tab belongs to the task that
 * held the worktree when it was opened, and to no later one.
 */
import isInside from 'is-path-inside';
import * as vscode from 'vscode';
import { keyOf, taskTargets, type TaskTarget } from '../commands/target';
import type { WorkspaceRuns } from '../workspace-runs';
import { resourceOf, tabsWhere } from './tabs';

const MEMORY_KEY = 'worktreeTabs';

/** The `keyOf` a task, by the address of an open file. */
const owners = new Map<string, string>();
const changed = new vscode.EventEmitter<void>();

export const onDidChangeOwners = changed.event;

export function registerWorktreeTabs(
  runs: WorkspaceRuns,
  memory: vscode.Memento,
): vscode.Disposable {
  for (const [file, owner] of memory.get<[string, string][]>(MEMORY_KEY, [])) {
    owners.set(file, owner);
  }
  const follow = ({ opened, closed }: vscode.TabChangeEvent): void => {
    for (const file of opened.flatMap((tab) => resourceOf(tab) ?? [])) {
      const [holder] = owners.has(file.toString()) ? [] : holdersOf(file, runs);
      if (holder) giveTab(file, holder);
    }
    for (const file of closed.flatMap((tab) => resourceOf(tab)?.toString() ?? [])) {
      const isOpen = tabsWhere((other) => other.toString() === file).length > 0;
      if (!isOpen && owners.delete(file)) changed.fire();
    }
  };
  return vscode.Disposable.from(
    vscode.window.tabGroups.onDidChangeTabs(follow),
    changed.event(() => memory.update(MEMORY_KEY, [...owners])),
  );
}

/** For a file that the person opens from a task. It may still be open from an earlier one. */
export function giveTab(file: vscode.Uri, owner: TaskTarget): void {
  owners.set(file.toString(), keyOf(owner));
  changed.fire();
}

/** Undefined once that task has let go of the worktree. */
export function ownerOfTab(file: vscode.Uri, runs: WorkspaceRuns): TaskTarget | undefined {
  const key = owners.get(file.toString());
  return key ? holdersOf(file, runs).find((holder) => keyOf(holder) === key) : undefined;
}

/** Whether the file is open from a task that had its worktree before `holder`. */
export function isLeftOver(file: vscode.Uri, holder: TaskTarget): boolean {
  const key = owners.get(file.toString());
  const sharing = taskTargets([holder.workflow]).filter(
    ({ task }) => task.worktree === holder.task.worktree,
  );
  return key !== undefined && !sharing.some((each) => keyOf(each) === key);
}

/** Several tasks can wait for the conflict in one worktree. */
function holdersOf({ scheme, fsPath }: vscode.Uri, runs: WorkspaceRuns): TaskTarget[] {
  if (scheme !== 'file') return [];
  return taskTargets(runs.workflows).filter(
    ({ run, task }) =>
      run.executionMode === 'isolated-branches' &&
      task.state !== 'waiting' &&
      task.worktree !== null &&
      isInside(fsPath, task.worktree),
  );
}

import isInside from 'is-path-inside';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import type { TaskTarget } from '../commands/target';
import { isReviewOf } from './review-uri';

const uri = z.custom<vscode.Uri>((value) => value instanceof vscode.Uri);

// Read by shape: the tabs of the multi-file diff and merge editors have no public class.
export const mergeTabSchema = z.object({ result: uri });
const tabInputSchema = z.partial(
  z.object({ uri, modified: uri, result: uri, textDiffs: z.array(z.object({ modified: uri })) }),
);

export function resourceOf(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  const input = tabInputSchema.safeParse(tab?.input).data;
  return input?.uri ?? input?.modified ?? input?.result ?? input?.textDiffs?.[0]?.modified;
}

/** After a decision its diffs are outdated, and its worktree may go to another task. */
export async function closeReviewsOf(target: TaskTarget): Promise<void> {
  const worktree = target.run.executionMode === 'isolated-branches' && target.task.worktree;
  const inWorktree = (uri: vscode.Uri): boolean =>
    !!worktree && uri.scheme === 'file' && isInside(uri.fsPath, worktree);
  const tabs = tabsWhere((uri) => isReviewOf(uri, target) || inWorktree(uri));
  await vscode.window.tabGroups.close(tabs, true);
}

export function activeResource(): vscode.Uri | undefined {
  return resourceOf(vscode.window.tabGroups.activeTabGroup.activeTab);
}

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

export function tabsWhere(matches: (resource: vscode.Uri) => boolean): vscode.Tab[] {
  return allTabs().filter((tab) => {
    const resource = resourceOf(tab);
    return resource !== undefined && matches(resource);
  });
}

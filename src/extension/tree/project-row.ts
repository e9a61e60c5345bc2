import * as vscode from 'vscode';
import type { Project } from '../projects/project';
import type { Row } from './row';

/** With several checkouts in the window, each gets a row of its own. */
export function projectRow({ root, name }: Project, children: () => Row[]): Row {
  return {
    item: () => ({
      id: root,
      label: name,
      tooltip: root,
      iconPath: new vscode.ThemeIcon('repo'),
      collapsibleState: vscode.TreeItemCollapsibleState.Expanded,
    }),
    children,
  };
}

import * as vscode from 'vscode';
import type { TargetRef } from '../commands/target';
import type { Project } from '../projects/project';

/** The fields of a tree item, as plain data. */
export type Look = Pick<vscode.TreeItem, keyof vscode.TreeItem>;

/** A row of a tree. Its menu passes it to a command, which reads it as a reference. */
export interface Row extends Partial<TargetRef> {
  item(): Look | Promise<Look>;
  children?(): Row[] | Promise<Row[]>;
}

export async function treeItemOf(row: Row): Promise<vscode.TreeItem> {
  const look = await row.item();
  const item = look.resourceUri ? new vscode.TreeItem(look.resourceUri) : new vscode.TreeItem('');
  return Object.assign(item, look);
}

const REPEAT_MS = 1000;

type Provider = Pick<vscode.TreeDataProvider<Row>, 'getChildren'> &
  Partial<Pick<vscode.TreeDataProvider<Row>, 'getTreeItem'>>;

/** A tree view of rows, which never misses a request to draw it again. */
export class RowTree implements vscode.Disposable {
  readonly view: vscode.TreeView<Row>;
  readonly #changed = new vscode.EventEmitter<Row | undefined>();
  #loads = 0;
  #repeat: NodeJS.Timeout | undefined;

  constructor(id: string, { getChildren, getTreeItem = treeItemOf }: Provider) {
    this.view = vscode.window.createTreeView(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.#changed.event,
        getTreeItem,
        getChildren: (row) => {
          if (!row) this.#loads++;
          return getChildren(row);
        },
      },
    });
  }

  redraw(row: Row): void {
    this.#changed.fire(row);
  }

  /**
   * VS Code can lose a request that meets the tree's first load, and then keeps those rows without
   * their children for good. So it is repeated until the tree has loaded a second time.
   */
  redrawAll(): void {
    this.#changed.fire(undefined);
    clearTimeout(this.#repeat);
    if (this.#loads > 1) return;
    this.#repeat = setTimeout(() => {
      if (this.#loads !== 1) return;
      if (this.view.visible) this.redrawAll();
      else this.#changed.fire(undefined);
    }, REPEAT_MS);
  }

  dispose(): void {
    clearTimeout(this.#repeat);
    this.view.dispose();
    this.#changed.dispose();
  }
}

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

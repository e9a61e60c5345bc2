/**
 * While VS Code redraws a row, it forgets the rows under it and loses clicks on them
 * (https://github.com/microsoft/vscode/issues/144250). So a view only says what its rows are now,
 * and this tree redraws just those that changed, and only once.
 */
import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import type { TargetRef } from '../commands/target';
import { log } from '../messages';
import type { Project } from '../projects/project';

/** VS Code needs quadratic time to redraw rows one by one. With more, it redraws their parent. */
const MAX_SINGLE_REDRAWS = 50;

const { Expanded } = vscode.TreeItemCollapsibleState;

/** The fields of a tree item, as plain data. Nothing in it may depend on the clock. */
export type RowItem = Pick<vscode.TreeItem, keyof vscode.TreeItem> & { id: string };

/** A row of a tree. The commands in its menu act on `ref`. */
export interface Row {
  item: RowItem;
  ref?: TargetRef;
  children?: Row[];
  /** Children that cost a request. They are loaded on demand, and again when `version` changes. */
  lazyChildren?: { version: string; load(): Promise<Row[]> };
}

/** What VS Code holds for a row. A menu passes it to a command, which reads it as a `TargetRef`. */
interface RowNode extends Partial<TargetRef> {
  row: Row;
  /** `row.item` as text, taken before VS Code adds its caches to the objects in it. */
  itemText: string;
  children: RowNode[];
  /** Counts the runs and results that the row has had before. It is part of the id that VS Code sees. */
  version?: number;
  lastResult?: string;
  lazyChildrenLoaded?: true;
  onParentAsked?: () => void;
}

export class RowTree implements vscode.Disposable {
  readonly view: vscode.TreeView<RowNode>;
  readonly #topRows: () => Row[] | Promise<Row[]>;
  readonly #changed = new vscode.EventEmitter<RowNode[] | undefined>();
  readonly #clickCommand: string;
  readonly #subscriptions: vscode.Disposable;
  #top: RowNode[] = [];
  /** The rows are read one time after another, so that older ones never replace newer ones. */
  #reading: Promise<unknown> = Promise.resolve();
  /** How often VS Code has asked for the top rows. Before the first time, nothing is drawn. */
  #loads = 0;
  #due: 'changed' | 'all' | undefined;
  #redrawing = false;
  #clickPending = false;

  constructor(id: string, topRows: () => Row[] | Promise<Row[]>) {
    this.#topRows = topRows;
    // The underscore keeps it out of the list of commands that keys can be bound to.
    this.#clickCommand = `_${id}.click`;
    this.view = vscode.window.createTreeView(id, {
      treeDataProvider: {
        onDidChangeTreeData: this.#changed.event,
        getTreeItem: (node) => this.#treeItemOf(node),
        // Only `#draw` reveals a row. Without an answer, VS Code does not go on to open the view.
        getParent: (node) => new Promise(() => node.onParentAsked?.()),
        getChildren: async (node) => {
          const children = await (node ? childrenOf(node) : this.#loadTop());
          if (this.#clickPending) setImmediate(() => this.#clickPending && this.#openSelected());
          return children;
        },
      },
    });
    this.#subscriptions = vscode.Disposable.from(
      this.view,
      this.#changed,
      this.view.onDidChangeSelection(() => (this.#clickPending = false)),
      vscode.commands.registerCommand(this.#clickCommand, () => this.#openSelected()),
    );
  }

  /** Redraws the rows that have changed. */
  update(): void {
    this.#due ??= 'changed';
    void this.#redrawInTurn();
  }

  redrawAll(): void {
    this.#due = 'all';
    void this.#redrawInTurn();
  }

  dispose(): void {
    this.#due = undefined;
    this.#subscriptions.dispose();
  }

  /**
   * VS Code queues redraws, and the first already shows the newest rows. The rest would lose clicks
   * on a list that looks settled. So changes wait here until the last redraw has ended.
   */
  async #redrawInTurn(): Promise<void> {
    if (this.#redrawing) return;
    this.#redrawing = true;
    while (this.#due) {
      const due = this.#due;
      this.#due = undefined;
      await this.#redraw(due).catch((error: unknown) => log.error(explain(error)));
    }
    this.#redrawing = false;
  }

  async #redraw(rows: 'changed' | 'all'): Promise<void> {
    if (this.#loads === 0) return;
    const changed = rows === 'all' ? null : await this.#read();
    if (changed?.length === 0) return;
    // A hidden tree saves its redraws for later, and one is then enough.
    await this.#draw(changed && this.#loads > 1 && this.view.visible ? changed : undefined);
    // VS Code loses a redraw that meets the first load, and keeps those rows without children.
    if (this.#loads === 1) await this.#draw(undefined);
  }

  /** No event ends a redraw. But `reveal` waits for that before it asks for a new row's parent. */
  #draw(nodes: RowNode[] | undefined): Promise<void> {
    this.#changed.fire(nodes);
    return new Promise((resolve) => {
      const node = { row: { item: { id: '' } }, itemText: '', children: [] };
      this.view.reveal({ ...node, onParentAsked: resolve }).then(resolve, resolve);
    });
  }

  async #loadTop(): Promise<RowNode[]> {
    this.#loads++;
    await this.#read();
    return this.#top;
  }

  /** Takes the view's rows. Resolves with those to redraw, or null for the whole tree. */
  #read(): Promise<RowNode[] | null> {
    const read = this.#reading.then(async () => {
      const { nodes, changed } = merge(this.#top, await this.#topRows());
      this.#top = nodes;
      return changed;
    });
    this.#reading = read.catch(() => undefined);
    return read;
  }

  /**
   * A redraw drops the arguments of an extension's command, so a click on its way would fail
   * (https://github.com/microsoft/vscode/issues/173233). Our command has none: it reads the selection.
   */
  #treeItemOf({ row: { item }, version = 0 }: RowNode): vscode.TreeItem {
    const { resourceUri, command } = item;
    const treeItem = resourceUri ? new vscode.TreeItem(resourceUri) : new vscode.TreeItem('');
    const isOurs = command?.command.startsWith('plait.');
    const click = isOurs && { command: { title: command?.title, command: this.#clickCommand } };
    return Object.assign(treeItem, item, click, { id: `${version} ${item.id}` });
  }

  /** The selection is unknown while its parent is redrawn. Then the click waits for the new rows. */
  #openSelected(): void {
    const [selected] = this.view.selection;
    this.#clickPending = !selected;
    if (!selected?.row.item.command) return;
    const { command, arguments: args = [] } = selected.row.item.command;
    void vscode.commands.executeCommand(command, ...(args as unknown[]));
  }
}

/** Gives `rows` to the nodes with their ids. `changed` is null if the parent has to be redrawn. */
function merge(before: RowNode[], rows: Row[]): { nodes: RowNode[]; changed: RowNode[] | null } {
  const known = new Map(before.map((node) => [node.row.item.id, node]));
  const changed: RowNode[] = [];
  let sameList = before.length === rows.length;
  const nodes = rows.map((row, index) => {
    const node = nodeFor(row, known.get(row.item.id));
    const { item, lazyChildren } = node.row;
    // VS Code expands a row by itself only when it draws the row's parent.
    const expands = row.item.collapsibleState === Expanded && item.collapsibleState !== Expanded;
    if (node !== before[index] || expands) sameList = false;

    const itemText = JSON.stringify(row.item);
    const reloads = node.lazyChildrenLoaded && lazyChildren?.version !== row.lazyChildren?.version;
    const below = merge(node.children, row.children ?? []);
    if (itemText !== node.itemText || reloads || !below.changed) changed.push(node);
    else changed.push(...below.changed);
    node.lastResult = row.ref?.result ?? node.lastResult;
    return Object.assign(node, row.ref, { row, itemText, children: below.nodes });
  });
  return { nodes, changed: sameList && changed.length <= MAX_SINGLE_REDRAWS ? changed : null };
}

/** Another run or result gets another node, so that a menu that is still open cannot act on it. */
function nodeFor(row: Row, known: RowNode | undefined): RowNode {
  const blank = { row, itemText: '', children: [] };
  if (!known) return blank;
  const differ = (a: unknown, b: unknown): boolean => !!a && !!b && a !== b;
  const isReplaced =
    differ(known.runNumber, row.ref?.runNumber) || differ(known.lastResult, row.ref?.result);
  return isReplaced ? { ...blank, version: (known.version ?? 0) + 1 } : known;
}

async function childrenOf(node: RowNode): Promise<RowNode[]> {
  const { item, lazyChildren } = node.row;
  if (!lazyChildren) return node.children;
  node.lazyChildrenLoaded = true;
  const rows = await lazyChildren.load().catch((error: unknown): Row[] => {
    const iconPath = new vscode.ThemeIcon('error');
    return [{ item: { id: `${item.id} error`, label: explain(error), iconPath } }];
  });
  return merge([], rows).nodes;
}

/** With several checkouts in the window, each that has rows gets a row of its own above them. */
export function rowsByProject(projects: { project: Project; rows: Row[] }[]): Row[] {
  if (projects.length === 1) return projects.flatMap(({ rows }) => rows);
  const iconPath = new vscode.ThemeIcon('repo');
  return projects
    .filter(({ rows }) => rows.length > 0)
    .map(({ project: { root, name }, rows }) => ({
      item: { id: root, label: name, tooltip: root, iconPath, collapsibleState: Expanded },
      children: rows,
    }));
}

import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import { setContext } from '../commands/menu-context';
import { command } from '../commands/register';
import { currentRunOf } from '../commands/target';
import { checkoutAround, type ProjectWorkflow } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';
import { LastingClicks } from './lasting-clicks';
import { projectRow } from './project-row';
import { treeItemOf, type Row } from './row';
import { RowTree } from './row-tree';
import { taskDescription } from './task-item';
import { TaskRow } from './task-rows';
import { WorkflowRow } from './workflow-row';

/** The Workflows view. With several checkouts in the window, each gets a row of its own. */
export class WorkflowsView implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #rows = new WeakMap<ProjectWorkflow, WorkflowRow>();
  /** What each row last showed, so that one is drawn again only if that has changed. */
  readonly #drawn = new WeakMap<Row, unknown>();
  readonly #clicks = new LastingClicks();
  readonly #tree = new RowTree('plait.workflows', {
    getChildren: (row) => this.#childrenOf(row),
    getTreeItem: (row) => this.#itemOf(row),
  });
  readonly #clock = setInterval(() => this.#tick(), 1000);
  readonly #subscriptions: vscode.Disposable;

  constructor(runs: WorkspaceRuns) {
    this.#runs = runs;
    this.#subscriptions = vscode.Disposable.from(
      this.#tree,
      this.#clicks,
      runs.onDidChangeWorkflows(() => this.#redrawAll()),
      runs.onDidChangeAnything(() => this.#redrawRuns()),
      command('refresh', () => runs.refresh()),
    );
  }

  dispose(): void {
    clearInterval(this.#clock);
    this.#subscriptions.dispose();
  }

  async #itemOf(row: Row): Promise<vscode.TreeItem> {
    const item = await treeItemOf(row);
    if (item.command && isRedrawnAlone(row)) item.command = this.#clicks.standIn(item.command);
    return item;
  }

  async #childrenOf(row?: Row): Promise<Row[]> {
    if (row) {
      try {
        return (await row.children?.()) ?? [];
      } catch (error) {
        return [
          { item: () => ({ label: explain(error), iconPath: new vscode.ThemeIcon('error') }) },
        ];
      }
    }
    const projects = this.#runs.projects;
    if (projects.length === 1) return this.#runs.workflows.map((each) => this.#rowOf(each));
    return projects
      .filter((each) => each.workflows.length > 0)
      .map((each) =>
        projectRow(each, () => each.workflows.map((workflow) => this.#rowOf(workflow))),
      );
  }

  #rowOf(workflow: ProjectWorkflow): WorkflowRow {
    const row = this.#rows.get(workflow) ?? new WorkflowRow(workflow);
    this.#rows.set(workflow, row);
    return row;
  }

  #redrawAll(): void {
    const { projects, workflows } = this.#runs;
    const inRepository = projects.some(({ root }) => checkoutAround(root));
    setContext('folder', inRepository ? 'repository' : 'plain');
    setContext('hasWorkflows', workflows.length > 0);
    this.#tree.view.message = workflows.length > 0 ? obstacleToRunning(inRepository) : undefined;
    this.#tree.redrawAll();
  }

  #redrawRuns(): void {
    for (const workflow of this.#runs.workflows) {
      this.#redrawIfChanged(this.#rowOf(workflow), currentRunOf(workflow));
    }
  }

  #tick(): void {
    if (!this.#tree.view.visible) return;
    for (const row of this.#runs.workflows.flatMap((workflow) => this.#rowOf(workflow).working)) {
      this.#redrawIfChanged(row, taskDescription(row.target.task));
    }
  }

  #redrawIfChanged(row: Row, shows: unknown): void {
    if (this.#drawn.get(row) === shows) return;
    this.#drawn.set(row, shows);
    this.#tree.redraw(row);
  }
}

/** The others are redrawn with their parent, and VS Code then keeps their commands for a while. */
function isRedrawnAlone(row: Row): boolean {
  return row instanceof WorkflowRow || (row instanceof TaskRow && !!row.target.task.workingSince);
}

function obstacleToRunning(inRepository: boolean): string | undefined {
  if (!vscode.workspace.isTrusted) return 'Nothing runs until you trust this folder.';
  return inRepository ? undefined : 'Nothing runs until this folder is a git repository.';
}

import * as vscode from 'vscode';
import { explain } from '../../common/problem';
import { count } from '../../common/words';
import type { Replies } from '../../protocol/replies';
import { allTasksOf, type RunStatus } from '../../protocol/status';
import { command, setContext } from '../commands/register';
import { commandsFor, currentRunOf, keyOf, refTo } from '../commands/target';
import { checkoutAround, hasSource, type ProjectWorkflow } from '../projects/project';
import { dateText, dotted, runStateText, usageText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { projectRow, RowTree, treeItemOf, type Look, type Row } from './row-tree';
import { stateIcon, taskDescription, TaskRow, unrunTaskRow } from './task-rows';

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
    this.#tree.view.message = workflows.length > 0 ? whyNothingRuns(inRepository) : undefined;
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

function whyNothingRuns(inRepository: boolean): string | undefined {
  if (!vscode.workspace.isTrusted) return 'Nothing runs until you trust this folder.';
  return inRepository ? undefined : 'Nothing runs until this folder is a git repository.';
}

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** A workflow: the tasks of its file, in the states of its current run. */
class WorkflowRow implements Row {
  readonly uri: string;
  readonly #workflow: ProjectWorkflow;
  /** The rows last handed to the tree whose elapsed time goes up. */
  working: TaskRow[] = [];

  constructor(workflow: ProjectWorkflow) {
    this.#workflow = workflow;
    this.uri = workflow.uri.toString();
  }

  async item(): Promise<Look> {
    const workflow = this.#workflow;
    const { tasks, errors } = await workflow.project.outlineOf(workflow);
    const run = currentRunOf(workflow);
    const broken = errors > 0 && count(errors, 'error');
    const restingIcon = broken ? stateIcon('failed') : new vscode.ThemeIcon('type-hierarchy-sub');
    return {
      id: this.uri,
      label: workflow.name,
      description: dotted(broken, run ? runSummary(run) : !broken && count(tasks.length, 'task')),
      tooltip: dotted(
        workflow.file && vscode.workspace.asRelativePath(workflow.file),
        run && `run ${run.runNumber}, ${dateText(run.startedAt)}`,
      ),
      iconPath: run ? stateIcon(run.state) : restingIcon,
      collapsibleState: Expanded,
      contextValue: ['workflow', run?.state, ...commandsFor({ workflow, run })].join(' '),
      command: hasSource(workflow)
        ? { title: 'Open Graph', command: 'plait.openGraph', arguments: [{ uri: this.uri }] }
        : undefined,
    };
  }

  async children(): Promise<Row[]> {
    const workflow = this.#workflow;
    const { tasks } = await workflow.project.outlineOf(workflow);
    const run = currentRunOf(workflow);
    const inRun = new Map(
      run ? allTasksOf(run).map((task) => [task.id, new TaskRow({ workflow, run, task })]) : [],
    );
    this.working = [...inRun.values()].filter(({ target }) => target.task.workingSince);
    const inFile = tasks.map((task) => inRun.get(task.id) ?? unrunTaskRow(workflow, task));
    const earlier = run && run.runNumber > 1 ? [earlierRunsRow(workflow, run.runNumber)] : [];
    return [...new Set([...inFile, ...inRun.values()]), ...earlier];
  }
}

function runSummary({ state, tasks, usage, problem }: RunStatus): string {
  const settled = tasks.filter((task) => task.state === 'accepted' || task.state === 'skipped');
  const progress = settled.length < tasks.length && `${settled.length}/${tasks.length}`;
  return dotted(runStateText(state), progress, problem ?? usageText(usage));
}

function earlierRunsRow(workflow: ProjectWorkflow, current: number): Row {
  return {
    item: () => ({
      id: `${keyOf({ workflow })} earlier`,
      label: 'Earlier runs',
      iconPath: new vscode.ThemeIcon('history'),
      collapsibleState: Collapsed,
    }),
    async children() {
      const runner = workflow.project.currentRunner;
      const history = (await runner?.request('history', { workflow: workflow.name })) ?? [];
      const earlier = history.filter(({ runNumber }) => runNumber !== current);
      return earlier.map((summary) => earlierRunRow(workflow, summary));
    },
  };
}

function earlierRunRow(workflow: ProjectWorkflow, summary: Replies['history'][number]): Row {
  const { runNumber, startedAt } = summary;
  // Nothing in it waits for the person any longer.
  const state = summary.state === 'needs-input' ? 'stopped' : summary.state;
  const reference = { ...refTo({ workflow }), runNumber };
  const integrated = state === 'done' || state === 'landed';
  return {
    ...reference,
    item: () => ({
      id: JSON.stringify(reference),
      label: `Run ${runNumber}`,
      description: dotted(runStateText(state), dateText(startedAt)),
      iconPath: stateIcon(state),
      collapsibleState: Collapsed,
      contextValue: `run showTimeline${integrated ? ' showChanges' : ''}`,
    }),
    async children() {
      const runner = workflow.project.currentRunner;
      const run = await runner?.request('status', { workflow: workflow.name, runNumber });
      return run ? allTasksOf(run).map((task) => new TaskRow({ workflow, run, task })) : [];
    },
  };
}

/**
 * VS Code drops the arguments of a row's command the moment that the row is redrawn, so a click
 * that is already on its way fails. A command without arguments lasts; this makes one for each use.
 */
class LastingClicks implements vscode.Disposable {
  readonly #registered = new Map<string, { id: string; registration: vscode.Disposable }>();

  standIn({ title, command, arguments: args = [] }: vscode.Command): vscode.Command {
    const key = JSON.stringify([command, args]);
    const known = this.#registered.get(key);
    if (known) return { title, command: known.id };
    // The underscore keeps it out of the list of commands that keys can be bound to.
    const id = `_plait.click.${this.#registered.size}`;
    const registration = vscode.commands.registerCommand(id, () =>
      vscode.commands.executeCommand(command, ...(args as unknown[])),
    );
    this.#registered.set(key, { id, registration });
    return { title, command: id };
  }

  dispose(): void {
    for (const { registration } of this.#registered.values()) registration.dispose();
  }
}

import * as vscode from 'vscode';
import { count } from '../../common/words';
import type { Replies } from '../../protocol/replies';
import { isSettled, isUnderWay, shownTasksOf, type RunStatus } from '../../protocol/status';
import { command, setContext } from '../commands/register';
import { commandsFor } from '../commands/state-commands';
import { currentRunOf, keyOf, refTo, runName, type RunTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import { confirm } from '../messages';
import { checkoutAround, fileToRun, hasSource, type ProjectWorkflow } from '../projects/project';
import {
  dateText,
  dotted,
  publishedText,
  publishedWord,
  runStateText,
  usageText,
} from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { rowsByProject, RowTree, type Row } from './row-tree';
import { stateIcon, taskRow, unrunTaskRow } from './task-rows';

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** The Workflows view, and its commands Refresh and Remove. */
export function registerWorkflowsView(runs: WorkspaceRuns): vscode.Disposable {
  const tree = new RowTree('plait.workflows', async () => {
    const projects = runs.projects.map(async (project) => ({
      project,
      rows: await Promise.all(project.workflows.map(workflowRow)),
    }));
    return rowsByProject(await Promise.all(projects));
  });

  const describeFolder = (): void => {
    const { projects, workflows } = runs;
    const inRepository = projects.some(({ root }) => checkoutAround(root));
    setContext('folder', inRepository ? 'repository' : 'plain');
    setContext('hasWorkflows', workflows.length > 0);
    const message = workflows.length > 0 ? whyNothingRuns(inRepository) : undefined;
    // Setting it delays the next redraw, even if it stays the same.
    if ((tree.view.message ?? '') !== (message ?? '')) tree.view.message = message;
  };
  const update = (): void => {
    const description = progressOfRunsUnderWay(runs.workflows);
    if (tree.view.description !== description) tree.view.description = description;
    tree.update();
  };

  return vscode.Disposable.from(
    tree,
    runs.onDidChangeWorkflows(describeFolder),
    runs.onDidChangeAnything(update),
    new TargetCommands(runs).onRun('removeWorkflow', removeWorkflow),
    command('refresh', async () => {
      await runs.refresh();
      await runs.refreshStatuses();
      tree.redrawAll();
    }),
  );
}

async function removeWorkflow(target: RunTarget): Promise<void> {
  const { workflow, run } = target;
  await confirm(
    `Remove ${runName(target)} from the Plait view?`,
    'Its branches and snapshots stay, and `plait status` still shows it. It comes back with its file.',
    'Remove',
  );
  await workflow.project.remove(run);
}

function whyNothingRuns(inRepository: boolean): string | undefined {
  if (!vscode.workspace.isTrusted) return 'Nothing runs until you trust this folder.';
  return inRepository ? undefined : 'Nothing runs until this folder is a git repository.';
}

/** It is in the view's header: in the workflow's row, each step would redraw all of its tasks. */
function progressOfRunsUnderWay(workflows: ProjectWorkflow[]): string {
  const underWay = workflows.flatMap((workflow) => currentRunOf(workflow) ?? []).filter(isUnderWay);
  return underWay.map((run) => dotted(run.workflow, progressText(run))).join(', ');
}

function progressText({ tasks, usage }: RunStatus): string {
  const settled = tasks.filter(isSettled);
  const progress = settled.length < tasks.length && `${settled.length}/${tasks.length}`;
  return dotted(progress, usageText(usage));
}

/** A workflow: the tasks of its file, in the states of its current run. */
async function workflowRow(workflow: ProjectWorkflow): Promise<Row> {
  const { tasks, errors } = await workflow.project.outlineOf(workflow);
  const run = currentRunOf(workflow);
  const ref = refTo({ workflow, run });
  const broken = errors > 0 && count(errors, 'error');
  const iconWithoutRun = broken ? stateIcon('failed') : new vscode.ThemeIcon('type-hierarchy-sub');

  const shown = run
    ? shownTasksOf(run).map((task) => ({ task, row: taskRow({ workflow, run, task }) }))
    : [];
  // The items of a `forEach` stand where the file has that task.
  const inRun = new Map<string, Row[]>();
  for (const { task, row } of shown) {
    const id = task.itemOf ?? task.id;
    if (!inRun.has(id)) inRun.set(id, []);
    inRun.get(id)?.push(row);
  }
  const inFile = tasks.flatMap((task) => inRun.get(task.id) ?? unrunTaskRow(workflow, task));
  const earlier = run && run.runNumber > 1 ? [earlierRunsRow(workflow, run.runNumber)] : [];
  return {
    ref,
    item: {
      id: ref.uri,
      label: workflow.name,
      description: dotted(
        fileToRun(workflow) === null && 'no file',
        broken,
        run ? runSummary(run) : !broken && count(tasks.length, 'task'),
      ),
      tooltip: dotted(
        workflow.file && vscode.workspace.asRelativePath(workflow.file),
        run && `run ${run.runNumber}, ${dateText(run.startedAt)}`,
        run?.integration.published && publishedText(run.integration.published),
      ),
      iconPath: run ? stateIcon(run.state) : iconWithoutRun,
      collapsibleState: Expanded,
      contextValue: ['workflow', run?.state, ...commandsFor({ workflow, run })].join(' '),
      command: hasSource(workflow)
        ? { title: 'Open Graph', command: 'plait.openGraph', arguments: [refTo({ workflow })] }
        : undefined,
    },
    children: [...new Set([...inFile, ...shown.map(({ row }) => row)]), ...earlier],
  };
}

function runSummary(run: RunStatus): string {
  return dotted(
    runStateText(run),
    run.problem,
    publishedWord(run.integration),
    !isUnderWay(run) && progressText(run),
  );
}

/** Changes when the window connects to a runner, without which the history cannot be read. */
function historyVersion({ project }: ProjectWorkflow): string {
  return String(project.currentRunner !== null);
}

function earlierRunsRow(workflow: ProjectWorkflow, current: number): Row {
  return {
    item: {
      id: `${keyOf({ workflow })} earlier`,
      label: 'Earlier runs',
      iconPath: new vscode.ThemeIcon('history'),
      collapsibleState: Collapsed,
    },
    lazyChildren: {
      version: historyVersion(workflow),
      async load() {
        const runner = workflow.project.currentRunner;
        const history = (await runner?.request('history', { workflow: workflow.name })) ?? [];
        const earlier = history.filter(({ runNumber }) => runNumber !== current);
        return earlier.map((summary) => earlierRunRow(workflow, summary));
      },
    },
  };
}

function earlierRunRow(workflow: ProjectWorkflow, summary: Replies['history'][number]): Row {
  const { runNumber, startedAt } = summary;
  // Nothing in it waits for the person any longer.
  const state = summary.state === 'needs-input' ? 'stopped' : summary.state;
  const ref = { ...refTo({ workflow }), runNumber };
  const integrated = state === 'done' || state === 'landed';
  return {
    ref,
    item: {
      id: JSON.stringify(ref),
      label: `Run ${runNumber}`,
      description: dotted(runStateText({ state }), dateText(startedAt)),
      iconPath: stateIcon(state),
      collapsibleState: Collapsed,
      contextValue: `run showTimeline showReport${integrated ? ' showChanges' : ''}`,
    },
    lazyChildren: {
      version: historyVersion(workflow),
      async load() {
        const runner = workflow.project.currentRunner;
        const run = await runner?.request('status', { workflow: workflow.name, runNumber });
        return run ? shownTasksOf(run).map((task) => taskRow({ workflow, run, task })) : [];
      },
    },
  };
}

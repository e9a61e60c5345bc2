import * as vscode from 'vscode';
import { count } from '../../common/words';
import type { Replies } from '../../protocol/replies';
import { allTasksOf, type RunStatus } from '../../protocol/status';
import { commandsFor } from '../commands/applicable';
import { currentRunOf, keyOf, referenceTo } from '../commands/target';
import { hasSource, type ProjectWorkflow } from '../projects/project';
import { dateWords, dotted, runStateWords, usageWords } from '../wording';
import { stateIcon } from './icons';
import type { Look, Row } from './row';
import { TaskRow, unrunTaskRow } from './task-rows';

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** A workflow: the tasks of its file, in the states of its current run. */
export class WorkflowRow implements Row {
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
        run && `run ${run.runNumber}, ${dateWords(run.startedAt)}`,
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
  return dotted(runStateWords(state), progress, problem ?? usageWords(usage));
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
  const reference = { ...referenceTo({ workflow }), runNumber };
  const integrated = state === 'done' || state === 'landed';
  return {
    ...reference,
    item: () => ({
      id: JSON.stringify(reference),
      label: `Run ${runNumber}`,
      description: dotted(runStateWords(state), dateWords(startedAt)),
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

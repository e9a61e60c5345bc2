import * as vscode from 'vscode';
import { count } from '../../common/words';
import { historyLines } from '../../protocol/history-text';
import { markdownReport } from '../../protocol/markdown-report';
import type { Preview } from '../../protocol/replies';
import { isClosed } from '../../protocol/status';
import { answered, confirm, runsCommand, notify } from '../messages';
import { isBoard, type ProjectWorkflow } from '../projects/project';
import type { TaskTerminals } from '../terminals/task-terminals';
import { showText } from '../text-documents';
import { plainText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { activeTarget } from './active-target';
import { askForOneTask } from './one-task';
import { previewText } from './preview-text';
import { command, rowCommand } from './register';
import { askRunForm, lacksInputs } from './run-form';
import { FRESH_BOARD_RUN, type RunChoice } from './run-questions';
import type { RunStarter } from './run-starter';
import { targetRefSchema, refTo, requestAbout, type CommandTarget } from './target';
import { TargetCommands } from './target-commands';

/** Starting, pausing and stopping. */
export function registerRunCommands(
  runs: WorkspaceRuns,
  starter: RunStarter,
  terminals: TaskTerminals,
): vscode.Disposable {
  const commands = new TargetCommands(runs);
  const run = async (named: ProjectWorkflow, asked: RunChoice, withForm = false): Promise<void> => {
    const source = await starter.read(named);
    const needsForm = withForm || lacksInputs(named, source.definition, asked.fresh);
    const { workflow, choice } = needsForm
      ? await askRunForm(named, source)
      : { workflow: named, choice: {} };
    const runNumber = workflow === named ? asked.runNumber : undefined;
    notifyAbout(await starter.start(workflow, { ...asked, ...choice, runNumber }), workflow);
    terminals.revealNext(workflow);
  };

  return vscode.Disposable.from(
    commands.onWorkflow('runWorkflow', ({ workflow }) =>
      run(workflow, { tasks: [], fresh: false }),
    ),
    commands.onWorkflow('runWithOptions', ({ workflow }) =>
      run(workflow, { tasks: [], fresh: false }, true),
    ),
    command('do', async () => run(await askForOneTask(runs), { tasks: [], fresh: false })),
    commands.onWorkflow('runFresh', async (target) => {
      await confirmFreshRun(target);
      await run(target.workflow, { tasks: [], fresh: true, runNumber: target.run?.runNumber });
    }),
    // Its task need not be in a run yet, nor even in the saved file.
    rowCommand('runTask', async (argument) => {
      const reference = targetRefSchema.safeParse(argument).data;
      const named = reference && (await runs.requireWorkflow(vscode.Uri.parse(reference.uri)));
      const near = named ?? activeTarget(runs)?.workflow;
      const { workflow, id } =
        named && reference.task
          ? { workflow: named, id: reference.task }
          : await pickTask(near ? [near] : runs.workflows);
      await run(workflow, { tasks: [id], fresh: false });
    }),
    commands.onTask('retry', ({ workflow, run: { runNumber }, task }) =>
      run(workflow, { tasks: [task.id], fresh: false, keepSelection: true, runNumber }),
    ),
    commands.onWorkflow('previewRun', async ({ workflow }) =>
      showText(`Preview of ${workflow.name}.txt`, previewText(await starter.preview(workflow))),
    ),
    commands.onRun('showHistory', async ({ workflow: { project, name }, task }) => {
      const history = await project.request('fullHistory', { workflow: name, task: task?.id });
      await showText(`History of ${task?.id ?? name}.txt`, `${historyLines(history).join('\n')}\n`);
    }),
    commands.onRun('showReport', ({ run: status }) =>
      showText(`Report of ${status.workflow}.md`, `${markdownReport(status)}\n`),
    ),
    commands.onRun('pause', (target) =>
      target.workflow.project.request('pause', requestAbout(target)),
    ),
    commands.onRun('resume', async (target) => {
      const { project } = target.workflow;
      await project.request('unpause', { ...requestAbout(target), caller: await project.caller() });
    }),
    commands.onRun('stop', (target) =>
      target.workflow.project.request('stop', { ...requestAbout(target), task: target.task?.id }),
    ),
  );
}

async function pickTask(
  workflows: ProjectWorkflow[],
): Promise<{ workflow: ProjectWorkflow; id: string }> {
  const lists = workflows.map(async (workflow) => {
    const { tasks } = await workflow.project.outlineOf(workflow);
    const description = plainText(workflow.name);
    return tasks.map(({ id, title }) => ({ workflow, id, label: plainText(title), description }));
  });
  const placeHolder = 'Select a task to run, with whatever it depends on';
  const items = (await Promise.all(lists)).flat();
  return answered(vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true }));
}

async function confirmFreshRun({ workflow, run }: CommandTarget): Promise<void> {
  const paidFor = run?.tasks.filter((task) => task.agent && task.state !== 'waiting') ?? [];
  if (paidFor.length === 0 || !run || isClosed(run)) return;
  const left = isBoard(workflow) ? paidFor.filter(({ state }) => state !== 'accepted') : paidFor;
  const staying = `Run ${run.runNumber} has not landed; what its agents did in ${count(left.length, 'task')} stays under Earlier runs.`;
  const sentences = isBoard(workflow)
    ? [FRESH_BOARD_RUN, ...(left.length > 0 ? [staying] : [])]
    : ['Every task runs again from the latest commit.', staying];
  await confirm(
    `Start a fresh run of "${workflow.name}"?`,
    sentences.join(' '),
    'Start a Fresh Run',
  );
}

function notifyAbout({ runNumber, tasks, warnings }: Preview, workflow: ProjectWorkflow): void {
  const reference = { ...refTo({ workflow }), runNumber };
  const [warning] = warnings;
  if (tasks.every(({ action }) => ['keep', 'skip', 'wait'].includes(action))) {
    void notify('info', `Nothing has to run again in "${workflow.name}".`, {
      'Show Why': runsCommand('plait.previewRun', reference),
      'Start a Fresh Run': runsCommand('plait.runFresh', reference),
    });
  } else if (warning) {
    const more = warnings.length > 1 ? ` (and ${count(warnings.length - 1, 'more warning')})` : '';
    void notify('warning', `${workflow.name}, line ${warning.line}: ${warning.message}${more}`, {
      'Open File': runsCommand('plait.openText', reference),
      'Stop the Run': runsCommand('plait.stop', reference),
    });
  }
}

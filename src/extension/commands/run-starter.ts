import { dirname, resolve } from 'node:path';
import * as vscode from 'vscode';
import { settingOf } from '../../board/task';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { count } from '../../common/words';
import { boardSettingsFile } from '../../project/workflow-files';
import type { Preview } from '../../protocol/replies';
import type { Caller, Params } from '../../protocol/requests';
import { chooseAgent, isFullAccess, reviewersIn } from '../../workflow/agent-choice';
import {
  NATIVE_NAMES,
  TEMPLATE_TASK,
  type AgentFields,
  type Workflow,
  type WorkflowTask,
} from '../../workflow/model';
import { confirm, withProgress } from '../messages';
import { analyzer } from '../language/analyzer';
import { fileToRun, isBoard, type ProjectWorkflow } from '../projects/project';
import { saveDocuments } from '../text-documents';
import { oneLine } from '../wording';
import { askHowToGoOn, askHowToRetry, type RunChoice } from './run-questions';
import { sendSync } from './sync';
import { currentRunOf } from './target';

/** Everything between "Run" and a run under way, for the commands and for tasks.json alike. */
export class RunStarter {
  readonly #memory: vscode.Memento;

  constructor(memory: vscode.Memento) {
    this.#memory = memory;
  }

  async preview(workflow: ProjectWorkflow): Promise<Preview> {
    const { request } = await prepare(workflow, { tasks: [], fresh: false });
    return workflow.project.request('preview', request);
  }

  /** Saves the workflow, and refuses if it has errors. */
  async read(workflow: ProjectWorkflow): Promise<{ file: string; definition: Workflow }> {
    const { request, definition } = await prepare(workflow, { tasks: [], fresh: false });
    return { file: request.file, definition };
  }

  /** Saves, asks what has to be asked, and resolves once the run is under way. */
  async start(workflow: ProjectWorkflow, choice: RunChoice): Promise<Preview> {
    const { project, name } = workflow;
    const { request, definition } = await prepare(workflow, choice);
    // The board's tasks all run where its settings say.
    const isLocalBoard = isBoard(workflow) && !definition.runsOn;
    const tasks = [...definition.tasks, ...(isLocalBoard ? await tasksWithOwnMode(workflow) : [])];
    await this.#confirmFullAccess(
      workflow,
      fullAccessUsers({ ...definition, tasks }, request.caller),
    );
    const title = `Plait: starting ${name}`;
    const previewOf = (changed: RunChoice): Promise<Preview> =>
      withProgress(title, () => project.request('preview', { ...request, ...changed }));
    const preview = await previewOf(choice);
    // A fresh run that is chosen in a dialog is about the same thing as the one that it replaces.
    const inputs = { ...givenTo(workflow, definition), ...choice.inputs };
    const asked = choice.keepSelection ? await askHowToRetry(workflow, preview, choice) : choice;
    const { advance, ...answer } = await askHowToGoOn(preview, asked, previewOf);
    if (advance) await sendSync(workflow, { runNumber: preview.runNumber, advance });
    const order = { ...request, ...answer, ...(answer.fresh && !preview.fresh && { inputs }) };
    return (await withProgress(title, () => project.request('run', order))).preview;
  }

  async #confirmFullAccess({ uri, name }: ProjectWorkflow, users: string[]): Promise<void> {
    const key = `fullAccess:${uri.toString()}`;
    if (users.length === 0 || this.#memory.get(key)) return;
    await confirm(
      `Run "${name}" with full access?`,
      `These can do anything that you can do on this machine, without asking: ${oneLine(users.join(', '))}.\n\nA worktree is not a sandbox. Plait asks this once for each workflow.`,
      'Run with Full Access',
    );
    await this.#memory.update(key, true);
  }
}

/** The values of the current run that are not the file's defaults. */
export function givenTo(
  workflow: ProjectWorkflow,
  { inputs = [] }: Workflow,
): Record<string, string> {
  const values = Object.entries(currentRunOf(workflow)?.inputs ?? {});
  const isGiven = ([name, value]: [string, string]): boolean =>
    inputs.some((it) => it.name === name && it.default !== value);
  return Object.fromEntries(values.filter(isGiven));
}

async function prepare(
  workflow: ProjectWorkflow,
  choice: RunChoice,
): Promise<{ request: Params<'run'>; definition: Workflow }> {
  const { project, name } = workflow;
  const file = fileToRun(workflow);
  if (!file) {
    throw new Problem(
      'no-workflow-file',
      `"${name}" has no file in .plait/workflows.`,
      `Put its file there, or use ${plaitCommand('run', name)} in a terminal.`,
    );
  }
  const caller = await project.caller();
  const definition = await saveAndLoad(file, workflow);
  return { request: { workflow: name, file, caller, ...choice }, definition };
}

async function saveAndLoad(file: string, owner: ProjectWorkflow): Promise<Workflow> {
  const isOneOf = (files: string[]) => (path: string) =>
    files.some((other) => vscode.Uri.file(other).fsPath === path);
  await saveDocuments(isOneOf([file]));
  const { workflow, diagnostics } = await analyzer.ask('load', file, isBoard(owner));
  if (workflow) {
    const promptFiles = [...workflow.tasks, ...reviewersIn(workflow)].flatMap(({ instruction }) =>
      instruction.kind === 'promptFile' ? resolve(dirname(file), instruction.path) : [],
    );
    await saveDocuments(isOneOf(promptFiles));
    return workflow;
  }
  const errors = diagnostics.filter(({ severity }) => severity === 'error');
  const first = errors.slice(0, 1).map(({ line, message }) => `Line ${line}: ${message}`);
  // Opening it puts its errors in the Problems view.
  await vscode.workspace.openTextDocument(file);
  throw new Problem(
    'invalid-workflow',
    `"${owner.name}" has ${count(errors.length, 'error')}. ${first.join('')}`,
    'Correct the file, then run it again.',
    'invalid',
  );
}

async function tasksWithOwnMode({ project }: ProjectWorkflow): Promise<WorkflowTask[]> {
  const { tasks } = await (await project.boardStore()).read();
  const open = tasks.filter(
    (it) => it.status !== 'completed' && settingOf(it.plait, 'mode') !== undefined,
  );
  return open.length > 0 ? analyzer.ask('boardTasks', boardSettingsFile(project.root), open) : [];
}

/**
 * Those on this machine. Where no setting says which agent is the default, a mode counts if it could
 * apply to any of them.
 */
function fullAccessUsers(workflow: Workflow, { defaultAgent }: Caller): string[] {
  const hasFullAccess = (fields: AgentFields, candidates: AgentFields[] = []): boolean =>
    (defaultAgent ? [defaultAgent] : NATIVE_NAMES)
      .flatMap((preferred) => {
        const known = { preferred, declared: workflow.agents };
        const own = chooseAgent(fields, workflow.defaults, known);
        return candidates.length > 0 ? candidates.map((it) => chooseAgent(it, own, known)) : own;
      })
      .some((choice) => isFullAccess(choice, choice.mode));
  const users = workflow.tasks
    .filter((task) => task.instruction.kind !== 'run' && !task.runsOn)
    .filter((task) => hasFullAccess(task, task.candidates))
    .map(({ id, title }) => (id === TEMPLATE_TASK ? 'every task of the board' : title));
  // The other agents follow the default.
  if (workflow.runsOn) return users;
  const resolver = workflow.mergeConflictAgent ?? workflow.defaults;
  if (resolver && hasFullAccess(resolver)) users.push('the agent that resolves conflicts');
  if (reviewersIn(workflow).some((it) => hasFullAccess(it))) users.push('an agent that reviews');
  if (workflow.finalFix && hasFullAccess(workflow.finalFix)) users.push('the final fix');
  return users;
}

import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import { taskIn } from '../../protocol/status';
import { answered } from '../messages';
import { requireTrust } from '../trust';
import { dotted, literal, oneLine, runStateWords, standingWords } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { activeTarget } from './active-target';
import { commandsFor, type StateCommand } from './applicable';
import { rowCommand } from './register';
import {
  currentRunOf,
  referenceSchema,
  taskTargets,
  type Reference,
  type RunTarget,
  type Target,
  type TaskTarget,
} from './target';

/**
 * Registers commands that act on a target. It comes from the argument, else from the active
 * editor, else from a picker of the places where the command applies.
 */
export class TargetCommands {
  readonly #runs: WorkspaceRuns;

  constructor(runs: WorkspaceRuns) {
    this.#runs = runs;
  }

  onWorkflow(name: StateCommand, handler: (target: Target) => unknown): vscode.Disposable {
    return rowCommand(name, async (argument) => handler(await this.#targetOf(name, argument)));
  }

  /** For a whole run, or also for one of its tasks. */
  onRun(name: StateCommand, handler: (target: RunTarget) => unknown): vscode.Disposable {
    return this.onWorkflow(name, ({ run, ...target }) => {
      if (!run) throw notRun(target.workflow.name);
      return handler({ ...target, run });
    });
  }

  onTask(name: StateCommand, handler: (target: TaskTarget) => unknown): vscode.Disposable {
    return this.onRun(name, ({ task, ...target }) => {
      if (!task) throw nowhere();
      return handler({ ...target, task });
    });
  }

  async resolve({ uri, task: id, runNumber, path }: Reference): Promise<Target> {
    const workflow = await this.#runs.requireWorkflow(vscode.Uri.parse(uri));
    let run = currentRunOf(workflow);
    if (runNumber !== undefined && runNumber !== run?.runNumber) {
      const earlier = { workflow: workflow.name, runNumber };
      run = (await workflow.project.request('status', earlier)) ?? undefined;
    }
    if (!id) return { workflow, run };
    const task = taskIn(run, id);
    if (!task) throw notRun(id);
    return { workflow, run, task, path };
  }

  async #targetOf(name: StateCommand, argument: unknown): Promise<Target> {
    const reference = referenceSchema.safeParse(argument).data;
    if (reference) return this.resolve(reference);

    requireTrust();
    await this.#runs.refresh();
    const applies = (target: Target): boolean => commandsFor(target).includes(name);
    // An editor's title bar and the Explorer pass their file.
    const clicked = argument instanceof vscode.Uri ? this.#runs.workflowAt(argument) : undefined;
    if (clicked) return { workflow: clicked, run: currentRunOf(clicked) };
    const active = activeTarget(this.#runs);
    const decidable = active?.shownAs !== 'outdated' || name === 'showChanges';
    const near = active && decidable ? [active, { ...active, task: undefined }] : [];
    return near.find(applies) ?? pick(everyTarget(this.#runs).filter(applies));
  }
}

export function everyTarget(runs: WorkspaceRuns): Target[] {
  const workflows = runs.workflows.map((workflow) => ({ workflow, run: currentRunOf(workflow) }));
  return [...workflows, ...taskTargets(runs.workflows)];
}

async function pick(targets: Target[]): Promise<Target> {
  const [first] = targets;
  if (!first) throw nowhere();
  // A task is always shown before something is decided about it.
  if (targets.length === 1 && !first.task) return first;
  const severalProjects = targets.some(
    ({ workflow }) => workflow.project !== first.workflow.project,
  );
  const items = targets.map((target) => {
    const { workflow, run, task } = target;
    const state = task ? standingWords(task) : run && runStateWords(run.state);
    const place = [task && workflow.name, severalProjects && workflow.project.name];
    return {
      target,
      label: literal(task?.title ?? workflow.name),
      description: literal(dotted(state, ...place)),
      detail: task?.message ? literal(oneLine(task.message)) : undefined,
    };
  });
  const placeHolder = targets.some(({ task }) => task) ? 'Select a task' : 'Select a workflow';
  const options = { placeHolder, matchOnDescription: true };
  return (await answered(vscode.window.showQuickPick(items, options))).target;
}

function notRun(name: string): Problem {
  return new Problem('not-run', `"${name}" has not run yet.`, 'Run it first.');
}

function nowhere(): Problem {
  return new Problem(
    'nothing-applies',
    'There is nothing that this command applies to now.',
    'The Plait view shows each workflow and task with the actions it has.',
  );
}

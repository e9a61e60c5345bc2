import isInside from 'is-path-inside';
import * as vscode from 'vscode';
import * as z from 'zod';
import { Problem } from '../../common/problem';
import { taskIn } from '../../protocol/status';
import { requireTrust } from '../environment';
import { answered } from '../messages';
import { resultUnderReview, reviewOf } from '../review/review-uri';
import { dotted, plainText, oneLine, runStateText, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { rowCommand, setContext } from './register';
import {
  commandsFor,
  currentRunOf,
  targetRefSchema,
  STATE_COMMANDS,
  taskTargets,
  type TargetRef,
  type RunTarget,
  type StateCommand,
  type CommandTarget,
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

  onWorkflow(name: StateCommand, handler: (target: CommandTarget) => unknown): vscode.Disposable {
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

  async resolve({ uri, task: id, runNumber, path }: TargetRef): Promise<CommandTarget> {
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

  async #targetOf(name: StateCommand, argument: unknown): Promise<CommandTarget> {
    const reference = targetRefSchema.safeParse(argument).data;
    if (reference) return this.resolve(reference);

    requireTrust();
    await this.#runs.refresh();
    const applies = (target: CommandTarget): boolean => commandsFor(target).includes(name);
    // An editor's title bar and the Explorer pass their file.
    const clicked = argument instanceof vscode.Uri ? this.#runs.workflowAt(argument) : undefined;
    if (clicked) return { workflow: clicked, run: currentRunOf(clicked) };
    const active = activeTarget(this.#runs);
    const decidable = active?.shownAs !== 'outdated' || name === 'showChanges';
    const near = active && decidable ? [active, { ...active, task: undefined }] : [];
    return near.find(applies) ?? pick(everyTarget(this.#runs).filter(applies));
  }
}

function everyTarget(runs: WorkspaceRuns): CommandTarget[] {
  const workflows = runs.workflows.map((workflow) => ({ workflow, run: currentRunOf(workflow) }));
  return [...workflows, ...taskTargets(runs.workflows)];
}

async function pick(targets: CommandTarget[]): Promise<CommandTarget> {
  const [first] = targets;
  if (!first) throw nowhere();
  // A task is always shown before something is decided about it.
  if (targets.length === 1 && !first.task) return first;
  const severalProjects = targets.some(
    ({ workflow }) => workflow.project !== first.workflow.project,
  );
  const items = targets.map((target) => {
    const { workflow, run, task } = target;
    const state = task ? taskStateText(task) : run && runStateText(run.state);
    const place = [task && workflow.name, severalProjects && workflow.project.name];
    return {
      target,
      label: plainText(task?.title ?? workflow.name),
      description: plainText(dotted(state, ...place)),
      detail: task?.message ? plainText(oneLine(task.message)) : undefined,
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

const uri = z.custom<vscode.Uri>((value) => value instanceof vscode.Uri);

// Read by shape: the tabs of the multi-file diff and merge editors have no public class.
export const mergeTabSchema = z.object({ result: uri });
const tabInputSchema = z.union([
  z.object({ uri }).transform((input) => input.uri),
  z.object({ modified: uri }).transform((input) => input.modified),
  mergeTabSchema.transform((input) => input.result),
  z
    .object({ textDiffs: z.array(z.object({ modified: uri })) })
    .transform((input) => input.textDiffs[0]?.modified),
]);

export function resourceOf(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  return tabInputSchema.safeParse(tab?.input).data;
}

interface ActiveTarget extends CommandTarget {
  /** `outdated`: a diff of a result that has been replaced, and must not be decided on. */
  shownAs: 'workflow' | 'changes' | 'outdated' | 'worktree';
}

/** What the active editor is about: a workflow's file, a result, or a file in a task's worktree. */
export function activeTarget(runs: WorkspaceRuns): ActiveTarget | undefined {
  const resource = resourceOf(vscode.window.tabGroups.activeTabGroup.activeTab);
  if (!resource) return undefined;

  const review = reviewOf(resource);
  const workflow = runs.workflowAt(review ? vscode.Uri.parse(review.uri) : resource);
  if (!workflow) return resource.scheme === 'file' ? ownerOf(resource.fsPath, runs) : undefined;
  const run = currentRunOf(workflow);
  if (!review) return { workflow, run, shownAs: 'workflow' };

  const task = review.task ? taskIn(run, review.task) : undefined;
  if (!run || run.runNumber !== review.runNumber || (review.task && !task)) return undefined;
  const current = resultUnderReview({ workflow, run, task }) === review.result;
  return { workflow, run, task, shownAs: current ? 'changes' : 'outdated' };
}

function ownerOf(file: string, runs: WorkspaceRuns): ActiveTarget | undefined {
  const owner = taskTargets(runs.workflows).find(
    ({ run, task }) =>
      run.executionMode === 'isolated-branches' &&
      task.state !== 'waiting' &&
      task.worktree !== null &&
      isInside(file, task.worktree),
  );
  return owner && { ...owner, shownAs: 'worktree' };
}

/**
 * Keeps the menus true. `plait.anywhere` lists the commands that apply to something, for the
 * palette; `plait.here` those that apply to the active editor, for its title bar.
 */
export function registerMenuContext(runs: WorkspaceRuns): vscode.Disposable {
  const updateHere = (): void => {
    const active = activeTarget(runs);
    setContext('here', active ? [active.shownAs, ...commandsFor(active)].join(' ') : '');
  };
  const updateAll = (): void => {
    const applying = new Set(everyTarget(runs).flatMap(commandsFor));
    setContext('anywhere', STATE_COMMANDS.filter((name) => applying.has(name)).join(' '));
    updateHere();
  };
  return vscode.Disposable.from(
    runs.onDidChangeAnything(updateAll),
    vscode.window.tabGroups.onDidChangeTabs(updateHere),
    vscode.window.tabGroups.onDidChangeTabGroups(updateHere),
  );
}

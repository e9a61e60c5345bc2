import * as vscode from 'vscode';
import { Problem } from '../../common/problem';
import { requireResult, runReplaced, taskIn } from '../../protocol/status';
import { requireTrust } from '../environment';
import { answered } from '../messages';
import { onDidChangeOwners } from '../review/worktree-tabs';
import { dotted, plainText, oneLine, runStateText, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { activeTarget, targetShownBy } from './active-target';
import { rowCommand, setContext } from './register';
import { commandsFor, STATE_COMMANDS, type StateCommand } from './state-commands';
import {
  currentRunOf,
  runName,
  targetRefSchema,
  taskTargets,
  type TargetRef,
  type RunTarget,
  type CommandTarget,
  type TaskTarget,
} from './target';

/** These change no run, so an old button may still use them. */
const LOOKING: readonly StateCommand[] = [
  'previewRun',
  'openTerminal',
  'showOutput',
  'showChanges',
  'showTimeline',
  'showHistory',
  'showReport',
  'compareCandidates',
  'editInWorktree',
  'openPullRequest',
];

/** These are about one result, or one conflict. */
const JUDGING: readonly StateCommand[] = [
  'finish',
  'finishWhenIdle',
  'accept',
  'revise',
  'redo',
  'skip',
  'choose',
  'land',
  'landTask',
  'publish',
  'publishTask',
  'openBranch',
];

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
    if (reference) return this.#asShown(name, reference);

    requireTrust();
    // An editor's title bar and the Explorer pass their file. Their buttons mean nothing else.
    const clicked = argument instanceof vscode.Uri ? argument : undefined;
    const shown = clicked && targetShownBy(clicked, this.#runs);
    if (shown && shown.shownAs !== 'workflow') return this.#asShown(name, shown.ref);
    await this.#runs.refresh();
    if (clicked) {
      const workflow = this.#runs.workflowAt(clicked);
      if (!workflow) throw nowhere();
      return { workflow, run: currentRunOf(workflow) };
    }
    return this.#fromPalette(name);
  }

  /** Refuses if the run has moved on from what the button showed. */
  async #asShown(name: StateCommand, reference: TargetRef): Promise<CommandTarget> {
    const target = await this.resolve(reference);
    const { workflow, run, task } = target;
    if (!run || reference.runNumber === undefined || LOOKING.includes(name)) return target;
    const current = currentRunOf(workflow)?.runNumber ?? run.runNumber;
    if (current !== run.runNumber) throw runReplaced(workflow.name, run.runNumber, current);
    if (!commandsFor(target).includes(name)) throw noLonger({ ...target, run });
    if (JUDGING.includes(name)) requireResult(reference.result, task ?? run.integration);
    return target;
  }

  /** What the active editor shows. Anything else is named to the person first. */
  async #fromPalette(name: StateCommand): Promise<CommandTarget> {
    const applies = (target: CommandTarget): boolean => commandsFor(target).includes(name);
    const active = activeTarget(this.#runs);
    if (active?.shownAs === 'outdated' && name === 'showChanges') return this.resolve(active.ref);
    if (active && active.shownAs !== 'outdated') {
      // On a task's editor, Stop means that task and never its run.
      const near = name === 'stop' ? [active] : [active, { ...active, task: undefined }];
      const meant = near.find(applies);
      if (meant) return meant;
    }
    const targets = everyTarget(this.#runs).filter(applies);
    const [only, other] = targets;
    if (!only) throw nowhere();
    return active || other || only.task ? pick(targets) : only;
  }
}

function everyTarget(runs: WorkspaceRuns): CommandTarget[] {
  const workflows = runs.workflows.map((workflow) => ({ workflow, run: currentRunOf(workflow) }));
  return [...workflows, ...taskTargets(runs.workflows)];
}

async function pick(targets: CommandTarget[]): Promise<CommandTarget> {
  const severalProjects = new Set(targets.map(({ workflow }) => workflow.project)).size > 1;
  const items = targets.map((target) => {
    const { workflow, run, task } = target;
    const state = task ? taskStateText(task) : run && `run ${run.runNumber}, ${runStateText(run)}`;
    const place = [task && workflow.name, severalProjects && workflow.project.name];
    return {
      target,
      label: plainText(task?.title ?? workflow.name),
      description: plainText(dotted(state, ...place)),
      detail: task?.message ? plainText(oneLine(task.message)) : undefined,
    };
  });
  const kinds = new Set(targets.map(({ task }) => (task ? 'task' : 'workflow')));
  const options = {
    placeHolder: `Select a ${[...kinds].join(' or a ')}`,
    matchOnDescription: true,
  };
  return (await answered(vscode.window.showQuickPick(items, options))).target;
}

function notRun(name: string): Problem {
  return new Problem('not-run', `"${name}" has not run yet.`, 'Run it first.');
}

function noLonger(target: RunTarget): Problem {
  const { run, task } = target;
  const [subject, state] = task
    ? [`"${task.title}"`, taskStateText(task)]
    : [runName(target), runStateText(run)];
  return new Problem(
    'not-applicable',
    `Nothing was done, because the state of ${subject} is now "${state}".`,
    'The Plait view shows the actions that it has.',
  );
}

function nowhere(): Problem {
  return new Problem(
    'nothing-applies',
    'There is nothing that this command applies to now.',
    'The Plait view shows each workflow and task with the actions it has.',
  );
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
    onDidChangeOwners(updateHere),
    vscode.window.tabGroups.onDidChangeTabs(updateHere),
    vscode.window.tabGroups.onDidChangeTabGroups(updateHere),
  );
}

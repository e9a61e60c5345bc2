import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import * as vscode from 'vscode';
import { isUnderWay, liveCandidateOf, taskIn } from '../../protocol/status';
import { decisionAbout } from '../commands/decisions';
import { currentRunOf, keyOf, taskTargets, type TaskTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import type { ProjectWorkflow } from '../projects/project';
import { showOutput } from '../review/review-commands';
import { giveTab } from '../review/worktree-tabs';
import type { WorkspaceRuns } from '../workspace-runs';
import { fileMentions, type FileMention } from './file-mentions';
import { TaskScreen } from './task-screen';

/** Beyond this, a task's terminal opens when the person asks for it. */
const MAX_TERMINALS = 16;

interface OpenTerminal {
  terminal: vscode.Terminal;
  screen: TaskScreen;
}

/** One terminal for each live task. The one being looked at stays when its task ends. */
export class TaskTerminals implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #open = new Map<string, OpenTerminal>();
  /** Live tasks whose terminal the person closed. */
  readonly #dismissed = new Set<string>();
  readonly #subscriptions: vscode.Disposable;
  #toReveal: ProjectWorkflow | undefined;
  #active = vscode.window.activeTerminal;

  constructor(runs: WorkspaceRuns) {
    this.#runs = runs;
    this.#subscriptions = vscode.Disposable.from(
      runs.onDidChangeAnything(() => this.#reconcile()),
      vscode.window.onDidChangeActiveTerminal((terminal) => {
        // A window's first terminal becomes the active one without anybody choosing it.
        if (this.#active && vscode.window.state.focused) this.#screenOf(terminal)?.focus();
        this.#active = terminal;
        this.#reconcile();
      }),
      vscode.window.onDidCloseTerminal((terminal) => {
        const target = this.targetOf(terminal);
        if (!target) return;
        this.#open.delete(keyOf(target));
        this.#dismissed.add(keyOf(target));
      }),
    );
  }

  targetOf(terminal: vscode.Terminal | undefined): TaskTarget | undefined {
    return this.#screenOf(terminal)?.target;
  }

  /** Shows the task's terminal and puts the keyboard in it. */
  focus(target: TaskTarget): void {
    const { terminal, screen } = this.#open.get(keyOf(target)) ?? this.#create(target);
    terminal.show();
    screen.focus();
  }

  /** Shows the workflow's next terminal when it opens, leaving the keyboard where it is. */
  revealNext(workflow: ProjectWorkflow): void {
    this.#toReveal = workflow;
    this.#reconcile();
  }

  dispose(): void {
    this.#subscriptions.dispose();
    for (const { terminal } of this.#open.values()) terminal.dispose();
  }

  #screenOf(terminal: vscode.Terminal | undefined): TaskScreen | undefined {
    return [...this.#open.values()].find((each) => each.terminal === terminal)?.screen;
  }

  #reconcile(): void {
    const live = new Map<string, TaskTarget>();
    const shown = new Set([...this.#open.values()].map(({ screen }) => screen.target.task.id));
    for (const target of taskTargets(this.#runs.workflows)) {
      if (target.task.live) live.set(keyOf(target), target);
      if (shown.has(target.task.id)) this.#open.get(keyOf(target))?.screen.update(target);
    }
    if (this.#toReveal && !isUnderWay(currentRunOf(this.#toReveal))) this.#toReveal = undefined;
    for (const key of this.#dismissed) if (!live.has(key)) this.#dismissed.delete(key);
    for (const [key, { terminal }] of this.#open) {
      // Closing the active one would hand the keyboard to another task, perhaps at an approval.
      if (live.has(key) || terminal === vscode.window.activeTerminal) continue;
      this.#open.delete(key);
      terminal.dispose();
    }
    for (const [key, target] of live) {
      const wanted = !this.#dismissed.has(key) && this.#open.size < MAX_TERMINALS;
      const open = this.#open.get(key) ?? (wanted && this.#create(target));
      if (!open || target.workflow !== this.#toReveal) continue;
      this.#toReveal = undefined;
      open.terminal.show(true);
      open.screen.focus();
    }
  }

  #create(target: TaskTarget): OpenTerminal {
    const screen = new TaskScreen(target);
    const terminal = vscode.window.createTerminal({
      name: screen.name,
      pty: screen,
      iconPath: new vscode.ThemeIcon(target.task.agent ? 'sparkle' : 'terminal'),
      isTransient: true,
    });
    this.#open.set(keyOf(target), { terminal, screen });
    this.#dismissed.delete(keyOf(target));
    return { terminal, screen };
  }
}

type FileLink = vscode.TerminalLink & FileMention & { owner: TaskTarget };

export function registerTerminalCommands(
  runs: WorkspaceRuns,
  terminals: TaskTerminals,
): vscode.Disposable {
  return vscode.Disposable.from(
    new TargetCommands(runs).onTask('openTerminal', (target) => openTerminal(target, terminals)),
    vscode.window.registerTerminalLinkProvider({
      provideTerminalLinks: ({ terminal, line }) => linksIn(line, terminals.targetOf(terminal)),
      async handleTerminalLink({ path, line, column, owner }: FileLink) {
        const file = vscode.Uri.file(path);
        giveTab(file, owner);
        const selection = new vscode.Range(line - 1, column - 1, line - 1, column - 1);
        await vscode.commands.executeCommand('vscode.open', file, { selection });
      },
    }),
  );
}

async function openTerminal(target: TaskTarget, terminals: TaskTerminals): Promise<void> {
  const { workflow, task } = target;
  const atWork = task.live
    ? task
    : (liveCandidateOf(task) ?? task.candidates?.find(({ live }) => live));
  if (atWork) {
    terminals.focus({ ...target, task: atWork });
  } else if (task.state === 'review' && task.agent !== null) {
    const run = await workflow.project.request('resume', await decisionAbout(target));
    const resumed = taskIn(run, task.id) ?? task;
    terminals.focus({ workflow, run, task: liveCandidateOf(resumed) ?? resumed });
  } else {
    await showOutput(target);
  }
}

/** Left to itself, the editor would open the checkout's file of the same name. */
async function linksIn(line: string, target: TaskTarget | undefined): Promise<FileLink[]> {
  const worktree = target?.task.worktree;
  if (!worktree) return [];
  const links = fileMentions(line).map(async (mention) => {
    const path = resolve(worktree, mention.path);
    const found = await stat(path).catch(() => null);
    const link = new vscode.TerminalLink(
      mention.startIndex,
      mention.length,
      "Open in the task's worktree",
    );
    return found?.isFile() ? [Object.assign(link, mention, { path, owner: target })] : [];
  });
  return (await Promise.all(links)).flat();
}

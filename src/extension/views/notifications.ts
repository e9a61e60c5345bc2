import * as vscode from 'vscode';
import type { RunStatus } from '../../protocol/status';
import { commandToOpen, currentRunOf, keyOf, refTo, type TaskTarget } from '../commands/target';
import { runsCommand, notify } from '../messages';
import type { ProjectWorkflow } from '../projects/project';
import { oneLine, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { requestOf, waitingTasks } from './waiting-view';

/** After a notification that goes unanswered, the next one waits this long and sums up. */
const QUIET_MS = 30_000;

const settings = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration('plait');
const TURN_OFF = { 'Turn Off': () => settings().update('notifications', false, true) };

/** Says when a task begins to wait and when a run is done. What a new window finds is not news. */
export class Notifications implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #subscription: vscode.Disposable;
  readonly #lastSeen = new WeakMap<ProjectWorkflow, RunStatus>();
  readonly #openedAt = Date.now();
  #announced = new Set<string>();
  #quiet: NodeJS.Timeout | undefined;

  constructor(runs: WorkspaceRuns) {
    this.#runs = runs;
    this.#subscription = runs.onDidChangeAnything(() => this.#look());
  }

  dispose(): void {
    clearTimeout(this.#quiet);
    this.#subscription.dispose();
  }

  #look(): void {
    const enabled = settings().get<boolean>('notifications', true);
    const waiting = waitingTasks(this.#runs);
    const known = ({ workflow, run }: TaskTarget): boolean =>
      !this.#lastSeen.has(workflow) && Date.parse(run.startedAt) < this.#openedAt;
    const news = waiting.filter((each) => !this.#announced.has(newsKey(each)) && !known(each));
    if (waiting.length === 0) this.#endQuiet();
    const heldBack = new Set(this.#quiet ? news : []);
    this.#announced = new Set(waiting.filter((each) => !heldBack.has(each)).map(newsKey));
    const [first] = news;
    if (enabled && first && !this.#quiet) this.#announce(first, news.length - 1);

    for (const workflow of this.#runs.workflows) {
      const run = currentRunOf(workflow);
      const before = this.#lastSeen.get(workflow);
      if (!run) continue;
      this.#lastSeen.set(workflow, run);
      if (enabled && before && hasJustFinished(run, before)) announceDone(workflow, run);
    }
  }

  #announce(target: TaskTarget, others: number): void {
    const { task } = target;
    const request = requestOf(task);
    const more = others > 0 ? ` (and ${others} more)` : '';
    const text = `${task.title}: ${taskStateText(task)}${more}.${request ? ` ${oneLine(request)}` : ''}`;
    const resume = (): void => {
      this.#endQuiet();
      this.#look();
    };
    this.#quiet = setTimeout(resume, QUIET_MS);
    void notify(task.state === 'failed' ? 'warning' : 'info', text, {
      'Go to Task': runsCommand(commandToOpen(task), refTo(target)),
      ...TURN_OFF,
    });
  }

  #endQuiet(): void {
    clearTimeout(this.#quiet);
    this.#quiet = undefined;
  }
}

function newsKey(target: TaskTarget): string {
  return JSON.stringify([keyOf(target), target.task.reason, target.task.message]);
}

/** A landed run is done again when its merge is undone. That is not news. */
function hasJustFinished(run: RunStatus, before: RunStatus): boolean {
  const wasFinished = before.state === 'done' || before.state === 'landed';
  return run.state === 'done' && !(wasFinished && before.runNumber === run.runNumber);
}

function announceDone(workflow: ProjectWorkflow, run: RunStatus): void {
  const reference = refTo({ workflow, run });
  const { branch } = run.integration;
  const result = branch ? ` Its result is on ${branch}.` : '';
  void notify('info', `"${workflow.name}" is done.${result}`, {
    ...(branch && {
      'Show Changes': runsCommand('plait.showChanges', reference),
      'Land...': runsCommand('plait.land', reference),
    }),
    Timeline: runsCommand('plait.showTimeline', reference),
  });
}

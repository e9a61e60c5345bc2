import * as vscode from 'vscode';
import { isFinished, type RunStatus } from '../../protocol/status';
import { commandsFor, commandToOpen } from '../commands/state-commands';
import { currentRunOf, keyOf, refTo, type RunTarget, type TaskTarget } from '../commands/target';
import { runsCommand, notify, notifyUntil } from '../messages';
import type { ProjectWorkflow } from '../projects/project';
import { oneLine, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { requestOf, waitingTasks } from './waiting-view';

/** A notification that goes unanswered is shown for this long. The next one then sums up. */
const SHOWN_MS = 30_000;

/** The one notification about a waiting task. */
interface Announcement {
  news: string;
  withdrawal: AbortController;
  timer?: NodeJS.Timeout;
}

/** Says when a task begins to wait and when a run is done. What a new window finds is not news. */
export class Notifications implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #subscription: vscode.Disposable;
  readonly #lastSeen = new WeakMap<ProjectWorkflow, RunStatus>();
  readonly #openedAt = Date.now();
  #announced = new Set<string>();
  #shown: Announcement | undefined;

  constructor(runs: WorkspaceRuns) {
    this.#runs = runs;
    this.#subscription = vscode.Disposable.from(
      runs.onDidChangeAnything(() => this.#look()),
      vscode.window.onDidChangeWindowState(() => this.#countDown()),
    );
  }

  dispose(): void {
    this.#withdraw();
    this.#subscription.dispose();
  }

  #look(): void {
    const enabled = vscode.workspace.getConfiguration('plait').get<boolean>('notifications', true);
    const waiting = waitingTasks(this.#runs);
    if (!waiting.some((each) => newsKey(each) === this.#shown?.news)) this.#withdraw();
    const known = ({ workflow, run }: TaskTarget): boolean =>
      !this.#lastSeen.has(workflow) && Date.parse(run.startedAt) < this.#openedAt;
    const news = waiting.filter((each) => !this.#announced.has(newsKey(each)) && !known(each));
    const heldBack = new Set(this.#shown ? news : []);
    this.#announced = new Set(waiting.filter((each) => !heldBack.has(each)).map(newsKey));
    const [first] = news;
    if (enabled && first && !this.#shown) this.#announce(first, news.length - 1);

    for (const workflow of this.#runs.workflows) {
      const run = currentRunOf(workflow);
      const before = this.#lastSeen.get(workflow);
      if (!run) continue;
      this.#lastSeen.set(workflow, run);
      if (enabled && before && hasJustFinished(run, before)) announceDone({ workflow, run });
    }
  }

  #announce(target: TaskTarget, others: number): void {
    const { task } = target;
    const request = requestOf(task);
    const more = others > 0 ? ` (and ${others} more)` : '';
    const text = `${task.title}: ${taskStateText(task)}${more}.${request ? ` ${oneLine(request)}` : ''}`;
    this.#shown = { news: newsKey(target), withdrawal: new AbortController() };
    this.#countDown();
    const act = runsCommand(commandToOpen(task), refTo(target));
    void notifyUntil(this.#shown.withdrawal.signal, text, { label: 'Go to Task', act });
  }

  /** From when the person can see it. */
  #countDown(): void {
    if (!this.#shown || !vscode.window.state.focused) return;
    this.#shown.timer ??= setTimeout(() => {
      this.#withdraw();
      this.#look();
    }, SHOWN_MS);
  }

  #withdraw(): void {
    clearTimeout(this.#shown?.timer);
    this.#shown?.withdrawal.abort();
    this.#shown = undefined;
  }
}

function newsKey(target: TaskTarget): string {
  return JSON.stringify([keyOf(target), target.task.reason, target.task.message]);
}

/** A landed run is done again when its merge is undone. That is not news. */
function hasJustFinished(run: RunStatus, before: RunStatus): boolean {
  return run.state === 'done' && !(isFinished(before) && before.runNumber === run.runNumber);
}

function announceDone({ workflow, run }: RunTarget): void {
  const reference = refTo({ workflow, run });
  const { branch, commit } = run.integration;
  const result = branch && commit ? ` Its result is on ${branch}.` : '';
  const commands = commandsFor({ workflow, run });
  const land = commands.find((name) => name === 'land' || name === 'landAccepted');
  void notify('info', `Run ${run.runNumber} of "${workflow.name}" is done.${result}`, {
    ...(land && {
      'Show Changes': runsCommand('plait.showChanges', reference),
      'Land...': runsCommand(`plait.${land}`, reference),
    }),
    Timeline: runsCommand('plait.showTimeline', reference),
  });
}

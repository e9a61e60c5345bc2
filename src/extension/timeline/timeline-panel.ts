import * as vscode from 'vscode';
import { taskIn, type RunStatus, type Span } from '../../protocol/status';
import { timelineMessageSchema } from '../../protocol/timeline-messages';
import { currentRunOf, keyOf, refTo, requestAbout, type RunTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import { reportingFailure } from '../messages';
import { Panels } from '../panels';
import { taskItem } from '../views/task-rows';
import type { WorkspaceRuns } from '../workspace-runs';
import { layOutTimeline, timelineView } from './timeline';

const TICK_MS = 1000;

/** One panel for each run. */
export function registerTimeline(runs: WorkspaceRuns, extensionUri: vscode.Uri): vscode.Disposable {
  const panels = new Panels(
    extensionUri,
    { bundle: 'timeline', title: 'Timeline' },
    // What a click opens hides the page, and the person comes back to where they were.
    { retainContextWhenHidden: true },
  );
  return new TargetCommands(runs).onRun('showTimeline', ({ workflow, run }) => {
    const title = `Timeline: ${workflow.name}, run ${run.runNumber}`;
    const target = { workflow, run };
    panels.show(keyOf(target), title, (panel) => new TimelineFeed(panel, target, runs));
  });
}

/** Keeps a visible page up to date with its run and with the clock, and acts on its clicks. */
class TimelineFeed implements vscode.Disposable {
  readonly #panel: vscode.WebviewPanel;
  readonly #subscriptions: vscode.Disposable;
  #target: RunTarget;
  #spans: Span[] = [];
  /** The workflow's current run when the spans were last asked for. */
  #seen: RunStatus | undefined;
  #tick: NodeJS.Timeout | undefined;
  #isDisposed = false;

  constructor(panel: vscode.WebviewPanel, target: RunTarget, runs: WorkspaceRuns) {
    this.#panel = panel;
    this.#target = target;
    this.#subscriptions = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message) =>
        reportingFailure(() => this.#receive(message)),
      ),
      panel.onDidChangeViewState(() => {
        this.#draw();
        this.#follow();
      }),
      runs.onDidChangeAnything(() => this.#follow()),
    );
  }

  dispose(): void {
    this.#subscriptions.dispose();
    this.#isDisposed = true;
    clearTimeout(this.#tick);
  }

  async #receive(data: unknown): Promise<void> {
    const message = timelineMessageSchema.parse(data);
    if (message.type === 'ready') return this.#load();
    const task = taskIn(this.#target.run, message.task);
    if (!task) return;
    // The same as a click on its row in the Plait view.
    const target = { ...this.#target, task };
    const open = taskItem(target).command;
    if (open) await vscode.commands.executeCommand(open.command, refTo(target));
  }

  /** A run that a fresh one replaces is read once more, since its last change may not be sent. */
  #follow(): void {
    const { workflow, run } = this.#target;
    const hasChanged =
      this.#seen?.runNumber === run.runNumber && this.#seen !== currentRunOf(workflow);
    if (hasChanged && this.#panel.visible && workflow.project.currentRunner) {
      void reportingFailure(() => this.#load());
    }
  }

  async #load(): Promise<void> {
    const { workflow, run: before } = this.#target;
    const request = requestAbout(this.#target);
    const seen = (this.#seen = currentRunOf(workflow));
    const [run, spans] = await Promise.all([
      seen?.runNumber === before.runNumber ? seen : workflow.project.request('status', request),
      workflow.project.request('timeline', request),
    ]);
    if (seen !== this.#seen || this.#isDisposed) return;
    [this.#target, this.#spans] = [{ workflow, run: run ?? before }, spans];
    this.#draw();
  }

  #draw(): void {
    clearTimeout(this.#tick);
    if (!this.#panel.visible) return;
    const { run } = this.#target;
    const timeline = layOutTimeline(run, this.#spans, Date.now());
    void this.#panel.webview.postMessage(timelineView(run, timeline));
    if (timeline.isGrowing) this.#tick = setTimeout(() => this.#draw(), TICK_MS);
  }
}

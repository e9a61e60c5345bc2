import * as vscode from 'vscode';
import type { HostMessage, Shown, TaskProgress } from '../../protocol/graph-messages';
import { withItemsFolded } from '../../protocol/items';
import {
  shownTasksOf,
  isClosed,
  warningsOf,
  type RunState,
  type RunStatus,
  type TaskForecast,
  type TaskStatus,
} from '../../protocol/status';
import { findingsOf, forecastText, workSoFarText } from '../../protocol/status-text';
import { commandsFor } from '../commands/state-commands';
import type { TaskTarget } from '../commands/target';
import { candidateLabel, publishedText, runStateText, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';

/** A preview makes the runner read the file and ask git, so one is asked for at most this often. */
const PREVIEW_MS = 500;

/** What `run` does to an accepted task whose result is outdated. */
const OUTDATING: TaskForecast['action'][] = ['run', 'maybe', 'verify'];

/** Keeps a webview's picture of its workflow's current run up to date. */
export class RunFeed implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #uri: vscode.Uri;
  readonly #post: (message: HostMessage) => void;
  readonly #subscription: vscode.Disposable;
  /** A task that has not changed is the same object, so only the others need be sent. */
  #sent = new Map<string, TaskStatus>();
  #runState: RunState | undefined;
  /** What holds the run back, or how it was closed. */
  #restraint: string | undefined;
  #anyOutdated = false;
  #timer: NodeJS.Timeout | undefined;
  #previews = Promise.resolve();

  constructor(runs: WorkspaceRuns, uri: vscode.Uri, post: (message: HostMessage) => void) {
    this.#runs = runs;
    this.#uri = uri;
    this.#post = post;
    this.#subscription = vscode.Disposable.from(
      runs.onDidChange((changed) => {
        if (changed.toString() === uri.toString()) this.send({ whole: false });
      }),
      runs.onDidChangeWorkflows(() => {
        this.send({ whole: false });
        this.#previewSoon();
      }),
      // It may be a prompt file.
      vscode.workspace.onDidSaveTextDocument(() => this.#previewSoon()),
    );
  }

  send(options: { whole: boolean }): void {
    const workflow = this.#runs.workflowAt(this.#uri);
    const run = this.#runs.statusOf(this.#uri);
    const before = this.#sent;
    const cards = run ? withItemsFolded(shownTasksOf(run)) : [];
    this.#sent = new Map(cards.map((task) => [task.id, task]));
    // A task that merely moves on outdates nothing, so a busy run is not asked again and again.
    if (options.whole || this.#anyOutdated || run?.state !== this.#runState) this.#previewSoon();
    this.#runState = run?.state;
    if (!workflow || !run) {
      this.#post({ type: 'run', run: null, tasks: [], whole: true });
      return;
    }

    // A task's commands also depend on a pause or the run's end, and the integration's on the run's state.
    const restraint = isClosed(run) ? run.state : run.hold;
    const isRestrainedAnew = restraint !== this.#restraint;
    this.#restraint = restraint;
    const whole =
      options.whole || isRestrainedAnew || [...before.keys()].some((id) => !this.#sent.has(id));
    const changed = cards.filter(
      (task) => whole || before.get(task.id) !== task || task === run.integration,
    );
    const commands = commandsFor({ workflow, run });
    this.#post({
      type: 'run',
      run: {
        shown: shownOf(run, run.integration),
        stateText: runStateText(run),
        closed: isClosed(run),
        commands,
      },
      tasks: changed.map((task) => progressOf({ workflow, run, task })),
      whole,
    });
  }

  dispose(): void {
    clearTimeout(this.#timer);
    this.#subscription.dispose();
  }

  #previewSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#previews = this.#previews.then(async () => {
        this.#timer = undefined;
        const preview = await this.#runs.previewOf(this.#uri);
        const previews = preview && !preview.fresh ? preview.tasks : [];
        const tasks = previews
          .filter(
            ({ id, action }) =>
              OUTDATING.includes(action) && this.#sent.get(id)?.state === 'accepted',
          )
          .map(({ id, why }) => ({ id, why }));
        this.#anyOutdated = tasks.length > 0;
        this.#post({ type: 'outdated', tasks });
      });
    }, PREVIEW_MS);
  }
}

function shownOf({ runNumber }: RunStatus, { resultId }: TaskStatus): Shown {
  return { runNumber, result: resultId };
}

function progressOf(target: TaskTarget): TaskProgress {
  const { id, state, overridden, agent, message, lastMessage, workedMs, workingSince } =
    target.task;
  const own = { id, state, overridden, agent, message, lastMessage, workedMs, workingSince };
  const { landed, published } = target.task;
  return {
    ...own,
    landed,
    published: published && { text: publishedText(published), current: published.current },
    shown: shownOf(target.run, target.task),
    stateText: taskStateText(target.task),
    warnings: warningsOf(target.task),
    findings: findingsOf(target.task),
    workSoFar: workSoFarText(target.task),
    forecast: target.task.forecast.map(forecastText),
    candidates: (target.task.candidates ?? []).map((task) => ({
      ...progressOf({ ...target, task }),
      label: candidateLabel(task),
    })),
    items: (target.task.items ?? []).map((task) => ({
      ...progressOf({ ...target, task }),
      label: task.item ?? '',
    })),
    commands: commandsFor(target),
  };
}

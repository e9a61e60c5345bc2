import * as vscode from 'vscode';
import { count, elapsedWords } from '../../common/words';
import {
  candidatesMessageSchema,
  type CandidateColumn,
  type CandidatesView,
} from '../../protocol/candidates-messages';
import type { Changes } from '../../protocol/replies';
import { taskIn, type CandidateStatus } from '../../protocol/status';
import { verdictText } from '../../protocol/status-text';
import { commandsFor } from '../commands/state-commands';
import { currentRunOf, hasChanges, keyOf, refTo, type TaskTarget } from '../commands/target';
import { TargetCommands } from '../commands/target-commands';
import { reportingFailure } from '../messages';
import { Panels } from '../panels';
import { candidateLabel, dotted, oneLine, taskStateText, usageText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { changesOf, showDiff } from './changes';

/** One panel for each task, with its candidates side by side. */
export function registerCandidatesPanel(
  runs: WorkspaceRuns,
  extensionUri: vscode.Uri,
): vscode.Disposable {
  const panels = new Panels(extensionUri, { bundle: 'candidates', title: 'Candidates' });
  return new TargetCommands(runs).onTask('compareCandidates', (target) => {
    const title = `Candidates: ${oneLine(target.task.title)}`;
    panels.show(keyOf(target), title, (panel) => new CandidatesFeed(panel, target, runs));
  });
}

/** Keeps a page up to date with its task, and acts on its clicks. */
class CandidatesFeed implements vscode.Disposable {
  readonly #panel: vscode.WebviewPanel;
  readonly #subscriptions: vscode.Disposable;
  /** By result. What has none yet can change at any time. */
  readonly #sizes = new Map<string, string>();
  #target: TaskTarget;
  #isDisposed = false;

  constructor(panel: vscode.WebviewPanel, target: TaskTarget, runs: WorkspaceRuns) {
    this.#panel = panel;
    this.#target = target;
    this.#subscriptions = vscode.Disposable.from(
      panel.webview.onDidReceiveMessage((message) =>
        reportingFailure(() => this.#receive(message)),
      ),
      runs.onDidChangeAnything(() => this.#follow()),
    );
  }

  dispose(): void {
    this.#isDisposed = true;
    this.#subscriptions.dispose();
  }

  #follow(): void {
    const { workflow, run: before, task: shown } = this.#target;
    const run = currentRunOf(workflow);
    const task = run?.runNumber === before.runNumber ? taskIn(run, shown.id) : undefined;
    if (!run || !task || task === shown) return;
    this.#target = { workflow, run, task };
    if (this.#panel.visible) void reportingFailure(() => this.#draw());
  }

  async #receive(data: unknown): Promise<void> {
    const message = candidatesMessageSchema.parse(data);
    if (message.type === 'ready') return this.#draw();
    if (message.type === 'diff') return this.#showDifference(message.from, message.to);
    const reference = { ...refTo(this.#target), task: message.id, result: message.result };
    await vscode.commands.executeCommand(`plait.${message.command}`, reference);
  }

  async #showDifference(...ids: string[]): Promise<void> {
    const {
      workflow,
      task: { title, candidates = [] },
    } = this.#target;
    const [first, second] = ids.flatMap((id) => candidates.filter((it) => it.id === id));
    if (!first || !second) return;
    const after = { ...this.#target, task: second };
    const [{ to: from }, { to }] = [
      await changesOf({ ...this.#target, task: first }),
      await changesOf(after),
    ];
    const text = `# ${title}\n\nOn the left: ${candidateLabel(first)}. On the right: ${candidateLabel(second)}.`;
    await showDiff(after, await workflow.project.request('compare', { from, to }), {
      title: `Candidates ${first.number} and ${second.number} of ${oneLine(title)}`,
      name: `Against candidate ${first.number}.md`,
      content: { text },
    });
  }

  async #draw(): Promise<void> {
    const target = this.#target;
    const { workflow, run, task } = target;
    const columns = await Promise.all(
      (task.candidates ?? []).map((it) => this.#columnOf(target, it)),
    );
    if (this.#isDisposed || target !== this.#target) return;
    const view: CandidatesView = {
      title: task.title,
      facts: dotted(
        workflow.name,
        `run ${run.runNumber}`,
        taskStateText(task),
        usageText(task.usage),
      ),
      note: task.choice?.reason ?? (task.reason === 'choose' ? task.message : null),
      columns,
    };
    await this.#panel.webview.postMessage(view);
  }

  async #columnOf(ofTask: TaskTarget, task: CandidateStatus): Promise<CandidateColumn> {
    const { id, number, chosen, resultId: result, message, lastMessage } = task;
    const target = { ...ofTask, task };
    return {
      ...{ id, number, chosen, result, message, lastMessage },
      label: candidateLabel(task),
      state: taskStateText(task),
      checks: task.checks.map((check) => ({
        ...check,
        text: verdictText(check),
      })),
      size: await this.#sizeOf(target),
      time: elapsedWords(task) ?? '',
      cost: usageText(task.usage),
      commands: commandsFor(target),
    };
  }

  async #sizeOf(target: TaskTarget): Promise<string | null> {
    const { commit, live, changedFiles } = target.task;
    if (!hasChanges(target)) return null;
    if (commit === null || live)
      return changedFiles === null ? '' : `${count(changedFiles, 'file')} so far`;
    const size = this.#sizes.get(commit) ?? sizeText(await changesOf(target));
    this.#sizes.set(commit, size);
    return size;
  }
}

function sizeText({ files }: Changes): string {
  const sum = (key: 'insertions' | 'deletions'): number =>
    files.reduce((total, file) => total + file[key], 0);
  return `${count(files.length, 'file')}, +${sum('insertions')} −${sum('deletions')}`;
}

import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import { EXIT, exitCodeOfError, explain } from '../../common/problem';
import { printable } from '../../common/words';
import { shownTasksOf, type RunStatus, type TaskStatus } from '../../protocol/status';
import { previewLines, warningLines } from '../commands/preview-text';
import type { RunStarter } from '../commands/run-starter';
import { currentRunOf } from '../commands/target';
import { reportingFailure } from '../messages';
import type { ProjectWorkflow } from '../projects/project';
import { oneLine, runStateText, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import { readDefinition } from './definition';
import { outcomeOf, type Outcome } from './outcome';

/** The editor calls whatever fails within half a second of its start a failed launch. */
const LAUNCH_MS = 750;
/** A closing window also closes its tasks, and then this timer is cancelled or never fires. */
const TERMINATE_GRACE_MS = 1000;

/** One that had succeeded brings its run up to date. Any other follows its run again. Neither starts afresh. */
export interface Resumption {
  runNumber: number;
  succeeded?: true;
}

interface ExecutionRequest {
  /** With its variables substituted. */
  definition: vscode.TaskDefinition;
  folder: vscode.WorkspaceFolder;
  runs: WorkspaceRuns;
  starter: RunStarter;
  resumes: Resumption | undefined;
  /** Called once it follows a run. Returns what to call when that ends, unless the window ends it. */
  onFollow(runNumber: number): (success: boolean) => void;
}

interface Order {
  workflow: ProjectWorkflow;
  runNumber: number;
  /** Empty is the whole workflow. */
  tasks: string[];
}

/** Starts a run as the Run command does, and prints its changes until what it asked for has ended. */
export class RunExecution implements vscode.Pseudoterminal {
  readonly #request: ExecutionRequest;
  readonly #written = new vscode.EventEmitter<string>();
  readonly #closed = new vscode.EventEmitter<number>();
  readonly #following = new AbortController();
  /** The last line about each task, and about the run under the key null. */
  readonly #said = new Map<string | null, string>();
  readonly #seen = new WeakSet<TaskStatus>();
  #started: Promise<Order> | undefined;
  #stopping: NodeJS.Timeout | undefined;
  #ended: ((success: boolean) => void) | undefined;
  #wake: (() => void) | undefined;

  readonly onDidWrite = this.#written.event;
  readonly onDidClose = this.#closed.event;

  constructor(request: ExecutionRequest) {
    this.#request = request;
    const changes = request.runs.onDidChangeAnything(() => this.#wake?.());
    this.#following.signal.addEventListener('abort', () => {
      changes.dispose();
      this.#wake?.();
    });
  }

  open(): void {
    void Promise.all([this.#run(), delay(LAUNCH_MS)]).then(([code]) => this.#closed.fire(code));
  }

  /** Terminate Task. */
  close(): void {
    if (this.#following.signal.aborted) return;
    this.#following.abort();
    const stop = async (): Promise<void> => {
      const order = await this.#started?.catch(() => undefined);
      this.#ended?.(false);
      if (order) await takeBack(order);
    };
    this.#stopping = setTimeout(() => void reportingFailure(stop), TERMINATE_GRACE_MS);
  }

  handleInput(data: string): void {
    if (data === '\x03') this.close();
  }

  get hasEnded(): boolean {
    return this.#following.signal.aborted;
  }

  /** Lets go of the run without stopping it: the window is going away, or the task starts again. */
  abandon(): void {
    clearTimeout(this.#stopping);
    this.#following.abort();
  }

  async #run(): Promise<number> {
    try {
      const outcome = await this.#follow(await (this.#started = this.#start()));
      this.#ended?.(outcome.success);
      this.#print(outcome.success ? 'Done.' : outcome.why);
      return outcome.success ? EXIT.success : EXIT.failure;
    } catch (error) {
      this.#print(error instanceof vscode.CancellationError ? 'Cancelled.' : explain(error));
      return exitCodeOfError(error);
    } finally {
      this.#following.abort();
    }
  }

  async #start(): Promise<Order> {
    const { definition, folder, runs, resumes } = this.#request;
    const { workflow: name, ...choice } = readDefinition(definition);
    const { tasks, fresh } = choice;
    await runs.refresh();
    const workflow = await runs.projectOf(folder)?.find(name, folder.uri.fsPath);
    if (!workflow) throw new vscode.CancellationError();
    let runNumber = resumes?.succeeded ? undefined : resumes?.runNumber;
    if (runNumber === undefined) {
      const preview = await this.#request.starter.start(workflow, {
        ...choice,
        fresh: fresh && !resumes,
      });
      this.#print(...warningLines(preview.warnings), ...previewLines(preview.tasks), '');
      ({ runNumber } = preview);
    } else {
      // Its answer comes after the statuses, which a new window may not have yet.
      await workflow.project.request('status', { workflow: workflow.name });
    }
    this.#ended = this.#request.onFollow(runNumber);
    return { workflow, runNumber, tasks };
  }

  async #follow({ workflow, runNumber, tasks }: Order): Promise<Outcome> {
    while (!this.#following.signal.aborted) {
      const run = currentRunOf(workflow);
      if (run?.runNumber !== runNumber) {
        return { success: false, why: `Run ${runNumber} has been replaced by another.` };
      }
      this.#printChanges(run);
      const outcome = outcomeOf(run, tasks);
      if (outcome) return outcome;
      await new Promise<void>((resolve) => (this.#wake = resolve));
    }
    throw new vscode.CancellationError();
  }

  #printChanges(run: RunStatus): void {
    const say = (about: string | null, line: string, isNews = true): void => {
      const before = this.#said.get(about);
      this.#said.set(about, line);
      if (line !== before && (isNews || before !== undefined)) this.#print(line);
    };
    for (const task of shownTasksOf(run).filter((each) => !this.#seen.has(each))) {
      this.#seen.add(task);
      const message = task.message ? `: ${task.message.trimEnd()}` : '';
      const isNews = task.state !== 'waiting' && task.state !== 'accepted';
      say(task.id, `${run.workflow}/${task.id}: ${taskStateText(task)}${message}`, isNews);
    }
    const problem = run.problem ? `. ${oneLine(run.problem)}` : '';
    say(null, `${run.workflow}, run ${run.runNumber}: ${runStateText(run)}${problem}`);
  }

  #print(...lines: string[]): void {
    const text = printable(lines.join('\n'));
    this.#written.fire(`${text}\n`.replaceAll('\n', '\r\n'));
  }
}

/** Stops what the task asked for, and nothing else. */
async function takeBack({ workflow, runNumber, tasks }: Order): Promise<void> {
  const run = { workflow: workflow.name, runNumber };
  if (tasks.length === 0) await workflow.project.request('stop', run);
  else await workflow.project.request('deselect', { ...run, tasks });
}

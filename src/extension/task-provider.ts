import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import * as vscode from 'vscode';
import * as z from 'zod';
import { EXIT, exitCodeOfError, explain, Problem } from '../common/problem';
import { previewLines, warningLines, type RunStarter } from './commands/run-starter';
import { cli } from './environment';
import { reportingFailure } from './messages';
import type { ProjectWorkflow } from './projects/project';
import type { WorkspaceRuns } from './workspace-runs';

const TYPE = 'plait';

/** Lists workflows under Run Task, and runs the `plait` tasks of tasks.json. */
export function registerTaskProvider(runs: WorkspaceRuns, starter: RunStarter): vscode.Disposable {
  const executions = new Set<RunExecution>();

  const taskFor = (
    definition: vscode.TaskDefinition,
    folder: vscode.WorkspaceFolder,
    name: string,
  ): vscode.Task => {
    // Only the definition that the callback gets has its variables substituted.
    const execution = new vscode.CustomExecution((resolved) => {
      const started = new RunExecution({ definition: resolved, folder, runs, starter });
      executions.add(started);
      started.onDidClose(() => executions.delete(started));
      return Promise.resolve(started);
    });
    return new vscode.Task(definition, folder, name, TYPE, execution, []);
  };

  const provider = vscode.tasks.registerTaskProvider(TYPE, {
    async provideTasks() {
      await runs.refresh();
      return (vscode.workspace.workspaceFolders ?? []).flatMap((folder) =>
        (runs.projectOf(folder)?.workflows ?? [])
          .filter(({ file }) => file !== null)
          .map(({ name }) => taskFor({ type: TYPE, workflow: name }, folder, name)),
      );
    },
    resolveTask({ definition, scope, name }) {
      const folder = typeof scope === 'object' ? scope : vscode.workspace.workspaceFolders?.[0];
      return folder && taskFor(definition, folder, name);
    },
  });

  return new vscode.Disposable(() => {
    provider.dispose();
    for (const execution of executions) execution.abandon();
  });
}

const id = z.union([z.string(), z.number()]).transform(String);
const definitionSchema = z.object({
  workflow: z.string().min(1),
  task: z.union([id.transform((one) => [one]), z.array(id)]).default([]),
  fresh: z.boolean().default(false),
});

/** The editor calls whatever fails within half a second of its start a failed launch. */
const LAUNCH_MS = 750;
/** A closing window also closes its tasks, and then this timer is cancelled or never fires. */
const TERMINATE_GRACE_MS = 1000;

interface ExecutionRequest {
  definition: vscode.TaskDefinition;
  folder: vscode.WorkspaceFolder;
  runs: WorkspaceRuns;
  starter: RunStarter;
}

/** Starts a run as the Run command does, then shows `plait wait` and ends with its exit code. */
class RunExecution implements vscode.Pseudoterminal {
  readonly #request: ExecutionRequest;
  readonly #written = new vscode.EventEmitter<string>();
  readonly #closed = new vscode.EventEmitter<number>();
  readonly #following = new AbortController();
  #started: Promise<ProjectWorkflow> | undefined;
  #stopping: NodeJS.Timeout | undefined;

  readonly onDidWrite = this.#written.event;
  readonly onDidClose = this.#closed.event;

  constructor(request: ExecutionRequest) {
    this.#request = request;
  }

  open(): void {
    void Promise.all([this.#run(), delay(LAUNCH_MS)]).then(([code]) => this.#closed.fire(code));
  }

  /** Terminate Task. */
  close(): void {
    if (this.#following.signal.aborted) return;
    this.#following.abort();
    const stop = async (): Promise<void> => {
      const workflow = await this.#started?.catch(() => undefined);
      await workflow?.project.request('stop', { workflow: workflow.name });
    };
    this.#stopping = setTimeout(() => void reportingFailure(stop), TERMINATE_GRACE_MS);
  }

  handleInput(data: string): void {
    if (data === '\x03') this.close();
  }

  /** The window is going away, which the run outlives. */
  abandon(): void {
    clearTimeout(this.#stopping);
    this.#following.abort();
  }

  async #run(): Promise<number> {
    try {
      return await this.#follow(await (this.#started = this.#start()));
    } catch (error) {
      const cancelled = error instanceof vscode.CancellationError || this.#following.signal.aborted;
      this.#print(`${cancelled ? 'Cancelled.' : explain(error)}\n`);
      return exitCodeOfError(error);
    } finally {
      this.#following.abort();
    }
  }

  async #start(): Promise<ProjectWorkflow> {
    const { definition, folder, runs, starter } = this.#request;
    const parsed = definitionSchema.safeParse(definition);
    if (!parsed.success) {
      throw new Problem(
        'invalid-task',
        `This plait task is not valid.\n${z.prettifyError(parsed.error)}\n`,
        'In tasks.json, give it a "workflow", and optionally a "task" and "fresh": true.',
        'invalid',
      );
    }
    await runs.refresh();
    const workflow = await runs.projectOf(folder)?.find(parsed.data.workflow, folder.uri.fsPath);
    if (!workflow) throw new vscode.CancellationError();
    const choice = { tasks: parsed.data.task, fresh: parsed.data.fresh };
    const { tasks, warnings } = await starter.start(workflow, choice);

    this.#print(`${[...warningLines(warnings), ...previewLines(tasks)].join('\n')}\n\n`);
    return workflow;
  }

  async #follow({ project, name }: ProjectWorkflow): Promise<number> {
    const waiting = spawn(cli.node, [cli.script, 'wait', '--', name], {
      cwd: project.root,
      env: { ...process.env, ...cli.env },
      stdio: ['ignore', 'pipe', 'pipe'],
      signal: this.#following.signal,
      windowsHide: true,
    });
    for (const stream of [waiting.stdout, waiting.stderr]) {
      stream.setEncoding('utf8').on('data', (text: string) => this.#print(text));
    }
    await once(waiting, 'close');
    return waiting.exitCode ?? EXIT.failure;
  }

  #print(text: string): void {
    this.#written.fire(text.replace(/\r?\n/g, '\r\n'));
  }
}

import { existsSync, statSync, unwatchFile, watchFile } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import * as vscode from 'vscode';
import { BOARD_FOLDER, boardOf, type BoardStore } from '../../board/store';
import { explain, Problem } from '../../common/problem';
import { findRepository, type Repository } from '../../git/repository';
import { oneTaskFile } from '../../project/one-task';
import {
  boardSettingsFile,
  findWorkflow,
  listWorkflows,
  WORKFLOW_FOLDER,
  workflowAt,
  type WorkflowFile,
} from '../../project/workflow-files';
import type { RunnerClient } from '../../protocol/client';
import type { Replies } from '../../protocol/replies';
import type { Caller, Method, Params } from '../../protocol/requests';
import { isBusy, isClosed, type RunStatus } from '../../protocol/status';
import { BOARD_WORKFLOW } from '../../workflow/model';
import { requireTrust, windowSetup } from '../environment';
import { withCliOnPath } from '../setup/cli-on-path';
import { analyzer } from '../language/analyzer';
import { answered, log } from '../messages';
import { plainText } from '../wording';
import { RunnerLink } from './runner-link';

const FOLDER_POLL_MS = 2000;

/** A workflow of a project. It is the same object for as long as its file stays the same. */
export interface ProjectWorkflow {
  readonly project: Project;
  readonly name: string;
  readonly uri: vscode.Uri;
  /** Null for the board, and for a run whose file is gone or was only ever given to the command line. */
  readonly file: string | null;
}

export function isBoard(workflow: ProjectWorkflow): boolean {
  return workflow === workflow.project.board;
}

/** Whether there are tasks to draw and to run, beyond those of its runs. */
export function hasSource(workflow: ProjectWorkflow): boolean {
  return workflow.file !== null || isBoard(workflow);
}

/** The file that `run` reads. A run with an alias, and one that `do` began, have one that is not their own. */
export function fileToRun(workflow: ProjectWorkflow): string | null {
  const { project, name, file } = workflow;
  return isBoard(workflow)
    ? boardSettingsFile(project.root)
    : (file ?? project.borrowedFileOf(name));
}

interface ProjectListener {
  workflowsChanged(): void;
  runChanged(workflow: ProjectWorkflow): void;
}

/** The top of the checkout that holds `folder`. Asks no git, so it is safe before trust. */
export function checkoutAround(folder: string): string | null {
  // Codex's sandbox leaves an empty folder of that name in /tmp.
  const git = join(folder, '.git');
  if (existsSync(join(git, 'HEAD')) || (existsSync(git) && statSync(git).isFile())) return folder;
  return dirname(folder) === folder ? null : checkoutAround(dirname(folder));
}

/** One checkout in the window: its workflow files, their runs, and the way to its runner. */
export class Project {
  /** It is among `workflows` once it has been run. */
  readonly board: ProjectWorkflow;
  readonly #listener: ProjectListener;
  readonly #memory: vscode.Memento;
  readonly #watcher: vscode.Disposable;
  readonly #onFolder = (): void => void this.refresh();
  readonly #statuses = new Map<string, RunStatus>();
  readonly #outlines = new Map<ProjectWorkflow, Promise<Outline>>();
  /** Files outside the workflow folders that the person has run from this window. */
  readonly #adopted = new Map<string, WorkflowFile>();
  /** By name, for runs that this window is about to start with another's file. */
  readonly #borrowed = new Map<string, string>();
  /** The window's folders below the top, which may have workflows of their own. */
  readonly #subfolders = new Map<string, vscode.Disposable>();
  #workflows: ProjectWorkflow[] = [];
  #refreshing: Promise<void> = Promise.resolve();
  #repository: Repository | undefined;
  #link: RunnerLink | undefined;
  #disposed = false;

  constructor(
    readonly root: string,
    listener: ProjectListener,
    memory: vscode.Memento,
  ) {
    this.#memory = memory;
    this.#listener = listener;
    this.board = {
      project: this,
      name: BOARD_WORKFLOW,
      uri: this.#uriOfRun(BOARD_WORKFLOW),
      file: null,
    };
    this.#watcher = this.#watch(root);
  }

  #watch(folder: string): vscode.Disposable {
    const watcher = vscode.workspace.createFileSystemWatcher(
      new vscode.RelativePattern(folder, '{.git,.tasks,.plait,.codedag,.plait/**,.codedag/**}'),
    );
    watcher.onDidCreate(this.#onFolder);
    watcher.onDidChange(this.#onFolder);
    watcher.onDidDelete(this.#onFolder);
    // The watcher can go blind to a folder that is made in one go with its parent.
    const home = join(folder, WORKFLOW_FOLDER);
    watchFile(home, { interval: FOLDER_POLL_MS }, this.#onFolder);
    return vscode.Disposable.from(watcher, { dispose: () => unwatchFile(home, this.#onFolder) });
  }

  /** Which of its folders the window has open. */
  setFolders(folders: string[]): void {
    for (const [folder, watcher] of this.#subfolders) {
      if (folders.includes(folder)) continue;
      watcher.dispose();
      this.#subfolders.delete(folder);
    }
    for (const folder of folders.filter((it) => it !== this.root && !this.#subfolders.has(it))) {
      this.#subfolders.set(folder, this.#watch(folder));
    }
  }

  get name(): string {
    return basename(this.root);
  }

  /** Only git knows where the board of a linked worktree is. */
  get mayHaveBoard(): boolean {
    return existsSync(join(this.root, BOARD_FOLDER)) || this.#isLinked();
  }

  /** Those to show: one without a file, until its run has landed or is removed. */
  get workflows(): readonly ProjectWorkflow[] {
    return this.#workflows.filter(
      (it) => hasSource(it) || !this.#isPutAway(this.statusOf(it.name)),
    );
  }

  /** Also one that is no longer shown, whose landing can still be undone. */
  workflowAt(uri: vscode.Uri): ProjectWorkflow | undefined {
    return [...this.#workflows, this.board].find((it) => it.uri.toString() === uri.toString());
  }

  /** Takes a run without a file off the list, unless it goes on again. Nothing is deleted. */
  async remove(run: RunStatus): Promise<void> {
    await this.#memory.update(this.#removalKey(run), run.startedAt);
    this.#listener.workflowsChanged();
  }

  /** The runner, if the window is connected to one. Never starts it. */
  get currentRunner(): RunnerClient | null {
    return this.#link?.current ?? null;
  }

  statusOf(workflow: string): RunStatus | undefined {
    return this.#statuses.get(workflow);
  }

  outlineOf(workflow: ProjectWorkflow): Promise<Outline> {
    const outline = this.#outlines.get(workflow) ?? readOutline(workflow.file);
    this.#outlines.set(workflow, outline);
    return outline;
  }

  /** The workflow of this name or path, as the command line finds it. */
  async find(nameOrPath: string, cwd = this.root): Promise<ProjectWorkflow> {
    const found = await findWorkflow(this.root, nameOrPath, cwd);
    await this.refresh();
    if (found.name !== workflowAt(this.root, found.file).name) return this.borrowing(found);
    if (!this.#workflows.some(({ file }) => file === found.file)) {
      this.#adopted.set(found.name, found);
      await this.refresh();
    }
    return this.#workflow(found.name, found.file);
  }

  /** A workflow that is run from a file which is not listed under its name. */
  borrowing({ name, file }: WorkflowFile): ProjectWorkflow {
    if (this.#workflows.some((it) => it.name === name && it.file === file))
      return this.#workflow(name, file);
    this.#borrowed.set(name, file);
    return this.#workflow(name, null);
  }

  borrowedFileOf(name: string): string | null {
    const ofPlain = this.#workflows.find((it) => it.name === name.replace(/@[^@]*$/, ''))?.file;
    return (
      this.#borrowed.get(name) ??
      ofPlain ??
      (this.#repository ? oneTaskFile(this.#repository, name) : null)
    );
  }

  /** Lists the workflow files again, and follows the runner once there is one of them. */
  refresh(): Promise<void> {
    return (this.#refreshing = this.#refreshing
      .then(async () => {
        const adopted = [...this.#adopted.values()].filter(({ file }) => existsSync(file));
        const files = [...(await listWorkflows(this.root, ...this.#subfolders.keys())), ...adopted];
        this.#setWorkflows(files);
        const mayRun = files.length > 0 || this.mayHaveBoard;
        if (mayRun && vscode.workspace.isTrusted) await this.#openLink();
      })
      .catch((error: unknown) => log.warn(explain(error))));
  }

  /** Asks the runner, and starts it if need be. */
  async request<M extends Method>(method: M, params: Params<M>): Promise<Replies[M]> {
    const runner = await (await this.#openLink()).connect();
    return runner.request(method, params);
  }

  async repository(): Promise<Repository> {
    requireTrust();
    return (this.#repository ??= await findRepository(this.root));
  }

  /** Git is asked only where the board may be another checkout's, so that it mostly needs no trust. */
  async boardStore(): Promise<BoardStore> {
    return boardOf(this.#isLinked() ? await this.repository() : { mainCheckout: this.root });
  }

  async caller(): Promise<Caller> {
    const { checkout } = await this.repository();
    const setup = windowSetup(vscode.Uri.file(this.root));
    return { ...setup, checkout, env: withCliOnPath(setup.env) };
  }

  dispose(): void {
    this.#disposed = true;
    this.#watcher.dispose();
    this.setFolders([]);
    this.#link?.dispose();
  }

  #removalKey({ workflow }: RunStatus): string {
    return `removed:${this.#uriOfRun(workflow).toString()}`;
  }

  #isPutAway(run: RunStatus | undefined): boolean {
    if (!run) return true;
    return isClosed(run) || this.#memory.get(this.#removalKey(run)) === run.startedAt;
  }

  #isLinked(): boolean {
    return statSync(join(this.root, '.git'), { throwIfNoEntry: false })?.isFile() ?? false;
  }

  async #openLink(): Promise<RunnerLink> {
    const repository = await this.repository();
    if (this.#disposed) throw new vscode.CancellationError();
    return (this.#link ??= new RunnerLink(repository, (status) => this.#setStatus(status)));
  }

  #setStatus(status: RunStatus): void {
    const shown = this.workflows.length;
    this.#statuses.set(status.workflow, status);
    const removal = this.#removalKey(status);
    if (this.#memory.get(removal) && isBusy(status)) void this.#memory.update(removal, undefined);
    if (!this.#workflows.some(({ name }) => name === status.workflow)) {
      this.#workflows.push(this.#workflow(status.workflow, null));
    }
    if (this.workflows.length !== shown) this.#listener.workflowsChanged();
    for (const workflow of this.#workflows) {
      if (workflow.name === status.workflow) this.#listener.runChanged(workflow);
    }
  }

  #setWorkflows(files: WorkflowFile[]): void {
    this.#outlines.clear();
    const named = new Set(files.map(({ name }) => name));
    const withoutFile = [...this.#statuses.keys()].filter((name) => !named.has(name));
    this.#workflows = [
      ...files.map(({ name, file }) => this.#workflow(name, file)),
      ...withoutFile.map((name) => this.#workflow(name, null)),
    ];
    this.#listener.workflowsChanged();
  }

  #workflow(name: string, file: string | null): ProjectWorkflow {
    const known = [this.board, ...this.#workflows].find(
      (other) => other.name === name && other.file === file,
    );
    const uri = file ? vscode.Uri.file(file) : this.#uriOfRun(name);
    return known ?? { project: this, name, uri, file };
  }

  #uriOfRun(name: string): vscode.Uri {
    return vscode.Uri.file(this.root).with({ scheme: 'plait-run', query: name });
  }
}

export interface OutlinedTask {
  id: string;
  title: string;
}

/** As much of a workflow file as lists and pickers show. */
interface Outline {
  tasks: OutlinedTask[];
  errors: number;
}

async function readOutline(file: string | null): Promise<Outline> {
  if (!file) return { tasks: [], errors: 0 };
  try {
    return await analyzer.ask('summarize', file);
  } catch {
    // Running it, or opening it, says why it cannot be read.
    return { tasks: [], errors: 1 };
  }
}

/** Asks only if the window has several. */
export async function pickProject(
  projects: Project[],
  asking: vscode.QuickPickOptions = {},
): Promise<Project> {
  const [first, second] = projects;
  if (!first) throw new Problem('no-folder', 'Plait works in a repository.', 'Open one first.');
  if (!second) return first;
  const items = projects.map((project) => ({
    project,
    label: plainText(project.name),
    description: plainText(project.root),
  }));
  const options = { ...asking, placeHolder: 'Select a repository' };
  return (await answered(vscode.window.showQuickPick(items, options))).project;
}

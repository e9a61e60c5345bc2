import * as vscode from 'vscode';
import { explain, Problem } from '../common/problem';
import type { Preview } from '../protocol/replies';
import type { RunStatus } from '../protocol/status';
import { log } from './messages';
import { checkoutAround, Project, type ProjectWorkflow } from './projects/project';

const COALESCE_MS = 100;

/** The workflows of the window's folders and their current runs, by workflow file. */
export class WorkspaceRuns implements vscode.Disposable {
  readonly #runChanged = new vscode.EventEmitter<vscode.Uri>();
  readonly #workflowsChanged = new vscode.EventEmitter<void>();
  readonly #anythingChanged = new vscode.EventEmitter<void>();
  readonly #projects = new Map<string, Project>();
  readonly #subscriptions = vscode.Disposable.from(
    this.#runChanged,
    this.#workflowsChanged,
    this.#anythingChanged,
    this.#runChanged.event(() => this.#coalesce()),
    this.#workflowsChanged.event(() => this.#coalesce()),
    vscode.workspace.onDidChangeWorkspaceFolders(() => this.refresh()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => this.refresh()),
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused && !this.#focused) void this.refreshStatuses();
      this.#focused = focused;
    }),
  );
  readonly #memory: vscode.Memento;
  #focused = vscode.window.state.focused;
  #coalescing: NodeJS.Timeout | undefined;

  /** The run of this workflow file changed. */
  readonly onDidChange = this.#runChanged.event;
  /** A workflow file or a folder came, went or was saved. */
  readonly onDidChangeWorkflows = this.#workflowsChanged.event;
  /** Either of those, at most ten times a second. */
  readonly onDidChangeAnything = this.#anythingChanged.event;

  constructor(memory: vscode.Memento) {
    this.#memory = memory;
  }

  get projects(): Project[] {
    return [...this.#projects.values()];
  }

  get workflows(): ProjectWorkflow[] {
    return this.projects.flatMap((project) => project.workflows);
  }

  workflowAt(uri: vscode.Uri): ProjectWorkflow | undefined {
    return this.projects.map((project) => project.workflowAt(uri)).find(Boolean);
  }

  /** Also finds a file that has only just been saved, or lies outside the workflow folders. */
  async requireWorkflow(uri: vscode.Uri): Promise<ProjectWorkflow> {
    const known = this.workflowAt(uri);
    if (known) return known;
    await this.refresh();
    const folder = vscode.workspace.getWorkspaceFolder(uri);
    const found = this.workflowAt(uri) ?? (folder && this.projectOf(folder)?.find(uri.fsPath));
    if (found) return found;
    throw new Problem(
      'outside-workspace',
      `${uri.fsPath} is not a file of this window's folders.`,
      "Save it in a repository's .plait/workflows, and open that repository.",
    );
  }

  projectOf(folder: vscode.WorkspaceFolder): Project | undefined {
    return this.#projects.get(rootOf(folder));
  }

  projectWithBoard(uri: string | undefined): Project | undefined {
    return this.projects.find(({ board }) => board.uri.toString() === uri);
  }

  statusOf(uri: vscode.Uri): RunStatus | undefined {
    const workflow = this.workflowAt(uri);
    return workflow?.project.statusOf(workflow.name);
  }

  /** What running the saved file would do to its current run, if it has one and is valid. */
  async previewOf(uri: vscode.Uri): Promise<Preview | undefined> {
    const workflow = this.workflowAt(uri);
    if (!workflow?.file || !this.statusOf(uri)) return undefined;
    const { project, name, file } = workflow;
    try {
      const request = { workflow: name, file, tasks: [], fresh: false };
      const caller = await project.caller();
      return await project.currentRunner?.request('preview', { ...request, caller });
    } catch (error) {
      log.debug(explain(error));
      return undefined;
    }
  }

  /** Looks at the window's folders again. Folders of one checkout share a project. */
  async refresh(): Promise<void> {
    const roots = new Set(vscode.workspace.workspaceFolders?.map(rootOf));
    for (const [root, project] of this.#projects) {
      if (roots.has(root)) continue;
      project.dispose();
      this.#projects.delete(root);
    }
    for (const root of roots) {
      if (!this.#projects.has(root)) this.#projects.set(root, this.#openProject(root));
      const own =
        vscode.workspace.workspaceFolders?.filter((folder) => rootOf(folder) === root) ?? [];
      this.#projects.get(root)?.setFolders(own.map(({ uri }) => uri.fsPath));
    }
    await Promise.all(this.projects.map((project) => project.refresh()));
    this.#workflowsChanged.fire();
  }

  /** Git decides whether a run has landed. A runner looks when it is asked, and sends any change. */
  async refreshStatuses(): Promise<void> {
    const requests = this.projects.map(async ({ currentRunner }) => {
      await currentRunner
        ?.request('statuses', {})
        .catch((error: unknown) => log.warn(explain(error)));
    });
    await Promise.all(requests);
  }

  dispose(): void {
    clearTimeout(this.#coalescing);
    for (const project of this.projects) project.dispose();
    this.#subscriptions.dispose();
  }

  #coalesce(): void {
    this.#coalescing ??= setTimeout(() => {
      this.#coalescing = undefined;
      this.#anythingChanged.fire();
    }, COALESCE_MS);
  }

  #openProject(root: string): Project {
    const listener = {
      workflowsChanged: (): void => this.#workflowsChanged.fire(),
      runChanged: ({ uri }: ProjectWorkflow): void => this.#runChanged.fire(uri),
    };
    return new Project(root, listener, this.#memory);
  }
}

function rootOf({ uri }: vscode.WorkspaceFolder): string {
  return checkoutAround(uri.fsPath) ?? uri.fsPath;
}

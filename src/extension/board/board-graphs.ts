import * as vscode from 'vscode';
import * as z from 'zod';
import type { GraphSource, SourceHost } from '../graph/graph-source';
import type { Project } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';
import { BoardSource } from './board-source';

type Fill = (
  tab: vscode.WebviewPanel,
  uri: vscode.Uri,
  sourceFor: (host: SourceHost) => GraphSource,
) => void;

const stateSchema = z.object({ uri: z.string() });

/** The tabs that show a board, which is no document. They have the graph editor's type, and so its menus. */
export class BoardGraphs implements vscode.WebviewPanelSerializer {
  readonly #viewType: string;
  readonly #runs: WorkspaceRuns;
  readonly #fill: Fill;
  readonly #tabs = new Map<Project, vscode.WebviewPanel>();

  constructor(viewType: string, runs: WorkspaceRuns, fill: Fill) {
    this.#viewType = viewType;
    this.#runs = runs;
    this.#fill = fill;
  }

  open(project: Project): void {
    const known = this.#tabs.get(project);
    if (known) {
      known.reveal();
      return;
    }
    const title = this.#runs.projects.length > 1 ? `Board: ${project.name}` : 'Board';
    this.#adopt(
      vscode.window.createWebviewPanel(this.#viewType, title, vscode.ViewColumn.Active),
      project,
    );
  }

  /** VS Code restores a tab only when it is shown, by which time the board may have a new one. */
  deserializeWebviewPanel(tab: vscode.WebviewPanel, state: unknown): Promise<void> {
    const uri = stateSchema.safeParse(state).data?.uri;
    const project = this.#runs.projects.find(({ board }) => board.uri.toString() === uri);
    if (project) {
      this.#tabs.get(project)?.dispose();
      this.#adopt(tab, project);
    } else tab.dispose();
    return Promise.resolve();
  }

  #adopt(tab: vscode.WebviewPanel, project: Project): void {
    tab.iconPath = new vscode.ThemeIcon('checklist');
    this.#tabs.set(project, tab);
    tab.onDidDispose(() => this.#tabs.get(project) === tab && this.#tabs.delete(project));
    this.#fill(tab, project.board.uri, ({ post }) => new BoardSource(project, post));
  }
}

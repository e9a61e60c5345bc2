import { existsSync } from 'node:fs';
import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { addBlocker, removeBlocker } from '../../board/edits';
import { boardSettingsFile } from '../../project/workflow-files';
import type { GraphDocument, HostMessage, SourceMessage } from '../../protocol/graph-messages';
import type { RunStatus } from '../../protocol/status';
import type { GraphEdit } from '../../workflow/edits/graph-edit';
import type { PartialWorkflow } from '../../workflow/partial-workflow';
import { currentRunOf } from '../commands/target';
import type { GraphSource, SourceHost } from '../graph/graph-panel';
import { analyzer } from '../language/analyzer';
import type { Project } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';
import { deleteTasks, duplicate, idsFor, openBoardFile, place } from './board-edits';
import {
  commandsOn,
  detailsOf,
  unreadableBoard,
  groupOf,
  idsOf,
  inspected,
  isOfRun,
  userName,
  BOARD_COMMANDS,
  watchBoard,
  type BoardState,
} from './board-tasks';

const fieldsSchema = z.partial(z.looseObject({ title: z.string(), description: z.string() }));

/** The board in the graph editor. There is nothing to save: a gesture goes straight to its files. */
class BoardGraphSource implements GraphSource {
  readonly commands = [...BOARD_COMMANDS, 'board.openSettings'];
  readonly #project: Project;
  readonly #post: (message: HostMessage) => void;
  readonly #refocus: () => void;
  readonly #watch: vscode.Disposable;
  #document: GraphDocument | undefined;
  #handled = 0;
  /** One after another, so that an older reading never follows a newer one. */
  #sending = Promise.resolve();

  constructor(project: Project, runs: WorkspaceRuns, { post, refocus }: SourceHost) {
    this.#project = project;
    this.#post = post;
    this.#refocus = refocus;
    let runId = currentRunOf(project.board)?.runId;
    this.#watch = vscode.Disposable.from(
      watchBoard(project, () => void this.send()),
      // Which tasks are the run's depends on which run that is.
      runs.onDidChangeAnything(() => {
        const before = runId;
        runId = currentRunOf(project.board)?.runId;
        if (runId !== before) void this.send();
      }),
    );
  }

  get workflow(): PartialWorkflow {
    return this.#document?.workflow ?? { fields: {}, tasks: [] };
  }

  send(handled?: number): Promise<void> {
    return (this.#sending = this.#sending.then(async () => {
      const project = this.#project;
      const reading = project
        .boardStore()
        .then(async (store) => inspected(project, await store.read()));
      const settings = boardSettingsFile(project.root);
      const [board, defaults] = await Promise.all([
        reading.catch(unreadableBoard),
        existsSync(settings)
          ? analyzer.ask('boardDefaults', settings).catch(() => undefined)
          : undefined,
      ]);
      this.#document = documentOf(board, defaults, currentRunOf(project.board));
      this.#handled = handled ?? this.#handled;
      this.#post({ type: 'document', document: this.#document, handled: this.#handled });
    }));
  }

  async apply(edit: GraphEdit): Promise<string | null> {
    const store = await this.#project.boardStore();
    switch (edit.kind) {
      case 'connect':
        await store.change((board) => addBlocker(board, edit.to, edit.from));
        return null;
      case 'remove': {
        const { tasks, edges } = edit;
        if (tasks.length > 0) await deleteTasks(store, tasks).finally(this.#refocus);
        const left = edges.filter(({ to }) => !tasks.includes(to));
        await store.change((board) =>
          left.forEach(({ from, to }) => removeBlocker(board, to, from)),
        );
        return null;
      }
      case 'duplicate': {
        const [originals, ids] = [edit.copies.map(({ of }) => of), await idsFor(this.#project)];
        const tasks = await store.change((board) => duplicate(board, originals, ids));
        this.#post({ type: 'select', tasks });
        return null;
      }
      case 'set-fields': {
        const fields = Object.fromEntries(
          edit.changes.map(({ path, value }) => [path.join(), value]),
        );
        const { title: subject, description, ...own } = fieldsSchema.parse(fields);
        const settings = Object.keys(own).length > 0 ? own : undefined;
        await store.update(edit.task ?? '', { subject, description, settings });
        return null;
      }
      default:
        return 'The board gives out its own ids.';
    }
  }

  async receive(message: SourceMessage): Promise<void> {
    if (message.type === 'open-file') return openBoardFile(this.#project, message.file);
    if (message.type !== 'create') return;
    const { subject, placement } = message;
    const store = await this.#project.boardStore();
    const ids = await idsFor(this.#project);
    const task = await store.change((board) => place(board, subject, placement, ids));
    await this.send();
    this.#post({ type: 'select', tasks: [task], inspect: true });
  }

  dispose(): void {
    this.#watch.dispose();
  }
}

function documentOf(
  { tasks, problems, failure }: BoardState,
  defaults: unknown,
  run: RunStatus | undefined,
): GraphDocument {
  const [known, me] = [idsOf(tasks), userName()];
  const idsByFile = new Map(tasks.map(({ file, id }) => [file, String(id)]));
  return {
    broken: failure !== undefined,
    diagnostics: [],
    workflow: {
      fields: { defaults },
      tasks: tasks.map(({ id, blockedBy, subject, description, plait, manual }) => ({
        id: String(id),
        dependencies: blockedBy.map(String),
        fields: { ...plait, manual, title: subject, description },
        line: 1,
      })),
    },
    board: {
      taskViews: tasks.map((task) => ({
        id: String(task.id),
        group: groupOf(task),
        note: detailsOf(task, known),
        inRun: isOfRun(task, run),
        commands: commandsOn(task, me, run),
      })),
      problems: failure
        ? [{ file: null, message: failure }]
        : problems.map(({ file, message }) => ({ file, message, task: idsByFile.get(file) })),
    },
  };
}

type FillTab = (
  tab: vscode.WebviewPanel,
  uri: vscode.Uri,
  sourceFor: (host: SourceHost) => GraphSource,
) => void;

const stateSchema = z.object({ uri: z.string() });

/** The tabs that show a board, which is no document. They have the graph editor's type, and so its menus. */
export class BoardTabs implements vscode.WebviewPanelSerializer {
  readonly #viewType: string;
  readonly #runs: WorkspaceRuns;
  readonly #fill: FillTab;
  readonly #tabs = new Map<Project, vscode.WebviewPanel>();

  constructor(viewType: string, runs: WorkspaceRuns, fill: FillTab) {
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
    const project = this.#runs.projectWithBoard(uri);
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
    this.#fill(tab, project.board.uri, (host) => new BoardGraphSource(project, this.#runs, host));
  }
}

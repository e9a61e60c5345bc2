import * as vscode from 'vscode';
import type { RunStatus } from '../../protocol/status';
import { setContext } from '../commands/menu-context';
import { command } from '../commands/register';
import { currentRunOf } from '../commands/target';
import type { Project } from '../projects/project';
import { projectRow } from '../tree/project-row';
import type { Row } from '../tree/row';
import { RowTree } from '../tree/row-tree';
import type { WorkspaceRuns } from '../workspace-runs';
import { BoardRows } from './board-rows';
import { watchBoard, type BoardReading } from './watch-board';

interface Followed {
  watch: vscode.Disposable;
  /** The latest, or until then the first. */
  reading: Promise<BoardReading>;
  release: () => void;
  drawnRun?: RunStatus;
}

/** The Board view. It reads and watches a board only while it is in sight. */
export class BoardView implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #followed = new Map<Project, Followed>();
  readonly #pages = new Map<string, number>();
  readonly #tree = new RowTree('plait.board', { getChildren: (row) => this.#childrenOf(row) });
  readonly #subscriptions: vscode.Disposable;

  constructor(runs: WorkspaceRuns) {
    this.#runs = runs;
    this.#subscriptions = vscode.Disposable.from(
      this.#tree,
      this.#tree.view.onDidChangeVisibility(({ visible }) => visible || this.#startOver()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.#startOver()),
      vscode.workspace.onDidGrantWorkspaceTrust(() => this.#startOver()),
      runs.onDidChangeWorkflows(() =>
        setContext(
          'hasBoard',
          runs.projects.some(({ mayHaveBoard }) => mayHaveBoard),
        ),
      ),
      runs.onDidChangeAnything(() => this.#redrawRuns()),
      command('board.showMore', (argument) => {
        const group = String(argument);
        this.#pages.set(group, (this.#pages.get(group) ?? 1) + 1);
        this.#tree.redrawAll();
      }),
    );
  }

  dispose(): void {
    this.#stopFollowing();
    this.#subscriptions.dispose();
  }

  async #childrenOf(row?: Row): Promise<Row[]> {
    if (row) return (await row.children?.()) ?? [];
    const boards = await Promise.all(
      this.#runs.projects.map(async (project) => {
        const reading = await this.#follow(project).reading;
        return { project, reading, rows: new BoardRows(project, reading, this.#pages).top() };
      }),
    );
    const isOpen = ({ reading }: (typeof boards)[number]): boolean =>
      reading.tasks.some(({ status }) => status === 'pending');
    setContext('boardHasWork', boards.some(isOpen));
    if (boards.length === 1) return boards.flatMap(({ rows }) => rows);
    return boards
      .filter(({ rows }) => rows.length > 0)
      .map(({ project, rows }) => projectRow(project, () => rows));
  }

  #follow(project: Project): Followed {
    const known = this.#followed.get(project);
    if (known) return known;
    let first: ((reading: BoardReading) => void) | undefined;
    const followed: Followed = {
      reading: new Promise((resolve) => (first = resolve)),
      watch: watchBoard(project, (reading) => {
        followed.reading = Promise.resolve(reading);
        if (first) first(reading);
        else this.#tree.redrawAll();
        first = undefined;
      }),
      // The tree asks for nothing more until it has had its answer.
      release: () => first?.({ tasks: [], problems: [] }),
    };
    this.#followed.set(project, followed);
    return followed;
  }

  #stopFollowing(): void {
    for (const { watch, release } of this.#followed.values()) {
      watch.dispose();
      release();
    }
    this.#followed.clear();
  }

  /** A hidden tree asks for its rows only when it next shows. */
  #startOver(): void {
    this.#stopFollowing();
    this.#tree.redrawAll();
  }

  #redrawRuns(): void {
    for (const [{ board }, followed] of this.#followed) {
      const run = currentRunOf(board);
      if (run !== followed.drawnRun) this.#tree.redrawAll();
      followed.drawnRun = run;
    }
  }
}

import { join } from 'node:path';
import * as vscode from 'vscode';
import { isUnlanded, type BoardProblem, type BoardTask } from '../../board/task';
import { shorten } from '../../common/words';
import { taskIn } from '../../protocol/status';
import { command, setContext } from '../commands/register';
import { commandsFor, commandToOpen } from '../commands/state-commands';
import { currentRunOf, refTo } from '../commands/target';
import type { Project } from '../projects/project';
import { rowsByProject, RowTree, type Row } from '../views/row-tree';
import { coloredIcon, stateIcon } from '../views/task-rows';
import { dotted, oneLine, taskStateText } from '../wording';
import type { WorkspaceRuns } from '../workspace-runs';
import {
  commandsOn,
  detailsOf,
  groupOf,
  idsOf,
  inspected,
  isOfRun,
  userName,
  watchBoard,
  type BoardGroup,
  type BoardState,
} from './board-tasks';

interface WatchedBoard {
  watch: vscode.Disposable;
  /** The latest, or until then the first. */
  state: Promise<BoardState>;
  release: () => void;
}

/** The Board view. It reads and watches a board only while it is in sight. */
export class BoardView implements vscode.Disposable {
  readonly #runs: WorkspaceRuns;
  readonly #watched = new Map<Project, WatchedBoard>();
  readonly #pages = new Map<string, number>();
  readonly #tree = new RowTree('plait.board', () => this.#rows());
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
      runs.onDidChangeAnything(() => this.#watched.size > 0 && this.#tree.update()),
      command('board.showMore', (argument) => {
        const group = String(argument);
        this.#pages.set(group, (this.#pages.get(group) ?? 1) + 1);
        this.#tree.update();
      }),
    );
  }

  dispose(): void {
    this.#stopWatching();
    this.#subscriptions.dispose();
  }

  async #rows(): Promise<Row[]> {
    const boards = await Promise.all(
      this.#runs.projects.map(async (project) => {
        const state = await this.#watch(project).state;
        return { project, state, rows: new BoardRows(project, state, this.#pages).top() };
      }),
    );
    const isOpen = ({ state }: (typeof boards)[number]): boolean =>
      state.tasks.some((task) => task.status === 'pending' || isUnlanded(task));
    setContext('boardHasWork', boards.some(isOpen));
    return rowsByProject(boards);
  }

  #watch(project: Project): WatchedBoard {
    const known = this.#watched.get(project);
    if (known) return known;
    let first: ((state: BoardState) => void) | undefined;
    const watched: WatchedBoard = {
      state: new Promise((resolve) => (first = resolve)),
      watch: watchBoard(project, async (stored) => {
        const state = { ...stored, ...(await inspected(project, stored)) };
        watched.state = Promise.resolve(state);
        if (first) first(state);
        else this.#tree.update();
        first = undefined;
      }),
      // The tree asks for nothing more until it has had its answer.
      release: () => first?.({ tasks: [], problems: [] }),
    };
    this.#watched.set(project, watched);
    return watched;
  }

  #stopWatching(): void {
    for (const { watch, release } of this.#watched.values()) {
      watch.dispose();
      release();
    }
    this.#watched.clear();
  }

  /** A hidden tree asks for its rows only when it next shows. */
  #startOver(): void {
    this.#stopWatching();
    this.#tree.redrawAll();
  }
}

const { Collapsed, Expanded } = vscode.TreeItemCollapsibleState;

/** A group shows this many rows at first, and as many more at each request. */
const PAGE = 100;

const GROUPS: { group: BoardGroup; label: string; iconPath: vscode.ThemeIcon }[] = [
  { group: 'proposed', label: 'Proposed', iconPath: coloredIcon('lightbulb', 'charts.yellow') },
  { group: 'ready', label: 'Ready', iconPath: new vscode.ThemeIcon('circle-large-outline') },
  { group: 'in-progress', label: 'In progress', iconPath: coloredIcon('account', 'charts.blue') },
  {
    group: 'blocked',
    label: 'Blocked',
    iconPath: coloredIcon('circle-slash', 'descriptionForeground'),
  },
  { group: 'completed', label: 'Completed', iconPath: stateIcon('accepted') },
];

/** The rows of a project's board. `pages` says how many pages each group shows. */
class BoardRows {
  readonly #project: Project;
  readonly #state: BoardState;
  readonly #pages: ReadonlyMap<string, number>;
  readonly #uri: string;
  readonly #known: ReadonlySet<string>;
  readonly #me = userName();

  constructor(project: Project, state: BoardState, pages: ReadonlyMap<string, number>) {
    this.#project = project;
    this.#state = state;
    this.#pages = pages;
    this.#uri = project.board.uri.toString();
    this.#known = idsOf(state.tasks);
  }

  top(): Row[] {
    const { tasks, problems, failure } = this.#state;
    if (failure) {
      const id = `${this.#uri} failure`;
      return [{ item: { id, label: failure, tooltip: failure, iconPath: stateIcon('failed') } }];
    }
    return [
      ...this.#group('Problems', problems, (problem) => this.#problemRow(problem)),
      ...GROUPS.flatMap(({ group, label, iconPath }) => {
        const members = tasks.filter((task) => groupOf(task) === group);
        if (group === 'completed') members.reverse();
        return this.#group(label, members, (task) => this.#taskRow(task, iconPath));
      }),
    ];
  }

  #group<T>(label: string, members: T[], rowOf: (member: T) => Row): Row[] {
    if (members.length === 0) return [];
    const id = `${this.#uri} ${label}`;
    const description = members.length.toLocaleString();
    const folded = label === 'Completed' && members.length < this.#state.tasks.length;
    const shown = members.slice(0, PAGE * (this.#pages.get(id) ?? 1));
    const rest = members.length - shown.length;
    const children = [...shown.map(rowOf), ...(rest > 0 ? [moreRow(id, rest)] : [])];
    const collapsibleState = folded ? Collapsed : Expanded;
    return [{ item: { id, label, description, collapsibleState }, children }];
  }

  #taskRow(task: BoardTask, iconPath: vscode.ThemeIcon): Row {
    const reference = { uri: this.#uri, task: String(task.id) };
    const workflow = this.#project.board;
    const run = currentRunOf(workflow);
    const inRun = isOfRun(task, run) ? taskIn(run, reference.task) : undefined;
    const atWork = task.status === 'in_progress' ? inRun : undefined;
    const description = dotted(
      `#${task.id}`,
      atWork && taskStateText(atWork),
      detailsOf(task, this.#known),
    );
    const commands = [
      ...commandsOn(task, this.#me, run),
      ...(inRun ? commandsFor({ workflow, run, task: inRun }) : []),
    ];
    // The run's own buttons go by the first words.
    const kind = atWork ? ['task', atWork.state, atWork.reason] : ['board-task', groupOf(task)];
    const command = atWork ? commandToOpen(atWork) : 'plait.board.edit';
    return {
      ref: { ...refTo({ workflow, run: inRun && run, task: inRun }), ...reference },
      item: {
        id: JSON.stringify([this.#uri, groupOf(task), reference.task]),
        label: oneLine(task.subject),
        description,
        iconPath: atWork ? stateIcon(atWork.state) : iconPath,
        tooltip:
          `${shorten(task.subject, 1000)}\n${description}\n\n${shorten(task.description, 1000)}`.trim(),
        contextValue: [...kind, ...commands].join(' '),
        command: { title: 'Open', command, arguments: [reference] },
      },
    };
  }

  #problemRow({ file, message }: BoardProblem): Row {
    const uri = vscode.Uri.file(join(this.#state.folder ?? '', file));
    return {
      item: {
        id: JSON.stringify([this.#uri, file, message]),
        label: file,
        description: oneLine(message.replace(`${file} is `, '')),
        tooltip: message,
        iconPath: coloredIcon('warning', 'list.warningForeground'),
        command: { title: 'Open File', command: 'vscode.open', arguments: [uri] },
      },
    };
  }
}

function moreRow(group: string, rest: number): Row {
  return {
    item: {
      id: `${group} ${rest} more`,
      label: `Show ${Math.min(PAGE, rest)} more`,
      description: rest > PAGE ? `of ${rest.toLocaleString()}` : undefined,
      iconPath: new vscode.ThemeIcon('ellipsis'),
      command: { title: 'Show More', command: 'plait.board.showMore', arguments: [group] },
    },
  };
}

import { userInfo } from 'node:os';
import * as vscode from 'vscode';
import { runOwner } from '../../board/session';
import {
  hasSettings,
  isUnlanded,
  listIds,
  type BoardSnapshot,
  type BoardTask,
} from '../../board/task';
import type { Watch } from '../../board/watch';
import { explain } from '../../common/problem';
import { boardSettingsFile } from '../../project/workflow-files';
import type { BoardTaskView } from '../../protocol/graph-messages';
import type { RunStatus } from '../../protocol/status';
import { analyzer } from '../language/analyzer';
import type { Project } from '../projects/project';
import { dateText, dotted, timeText } from '../wording';

export type BoardGroup = BoardTaskView['group'];

/** The commands on one task of the board, without their `plait.` prefix. */
export const BOARD_COMMANDS = [
  'board.edit',
  'board.approve',
  'board.claim',
  'board.complete',
  'board.release',
  'board.reopen',
  'board.openFile',
  'board.delete',
] as const;
export type BoardCommand = (typeof BOARD_COMMANDS)[number];

/** The owner of what the person claims or completes. */
export function userName(): string {
  return userInfo().username;
}

export function groupOf({ status, ready, proposed }: BoardTask): BoardGroup {
  if (status === 'pending' && proposed) return 'proposed';
  if (status === 'pending') return ready ? 'ready' : 'blocked';
  return status === 'completed' ? 'completed' : 'in-progress';
}

/** Whether this run holds it or has completed it, and not an earlier one or another clone's. */
export function isOfRun({ owner, runId }: BoardTask, run: RunStatus | undefined): boolean {
  return !!run && owner === runOwner(run.runNumber) && (runId ?? run.runId) === run.runId;
}

/** What the board run holds is decided with the run's commands, not these. */
export function commandsOn(
  task: BoardTask,
  me: string,
  run: RunStatus | undefined,
): (BoardCommand | 'runTask')[] {
  const group = groupOf(task);
  const heldByRun = group === 'in-progress' && isOfRun(task, run);
  const held = group === 'in-progress' && !heldByRun;
  const applies: Record<BoardCommand, boolean> = {
    'board.edit': true,
    'board.approve': group === 'proposed',
    'board.reopen': group === 'completed',
    'board.claim': task.ready || (held && task.owner === me),
    'board.complete': task.ready || (held && task.openBlockers.length === 0),
    'board.release': held,
    'board.openFile': true,
    'board.delete': !heldByRun,
  };
  const runnable =
    task.status === 'pending' && !task.manual && !task.proposed && vscode.workspace.isTrusted;
  return [
    ...(runnable ? ['runTask' as const] : []),
    ...BOARD_COMMANDS.filter((name) => applies[name]),
  ];
}

/** What its group does not say. `known` holds the ids of the board's readable tasks. */
export function detailsOf(task: BoardTask, known: ReadonlySet<string>): string {
  switch (groupOf(task)) {
    case 'ready':
      return task.manual ? 'manual' : '';
    case 'proposed':
      return task.createdBy === null ? '' : `from ${task.createdBy}`;
    case 'in-progress':
      return dotted(task.owner ?? 'no owner', leaseText(task));
    case 'blocked': {
      const named = task.openBlockers.map(
        (id) => `#${id}${known.has(String(id)) ? '' : ' (missing)'}`,
      );
      return dotted(task.manual && 'manual', `blocked by ${listIds(named)}`);
    }
    case 'completed':
      return dotted(
        task.landed && 'landed',
        isUnlanded(task) && 'not landed',
        task.owner,
        task.commit?.slice(0, 7),
      );
  }
}

export function idsOf(tasks: readonly BoardTask[]): Set<string> {
  return new Set(tasks.map(({ id }) => String(id)));
}

const DAY_MS = 24 * 60 * 60 * 1000;

export function leaseText({ leaseExpiresAt: end }: BoardTask): string {
  if (end === null) return 'until released';
  if (Date.parse(end) - Date.now() >= DAY_MS) return `until ${dateText(end)}`;
  return `until ${timeText(end)}`;
}

export interface BoardState extends BoardSnapshot {
  /** Where the files are. */
  folder?: string;
  /** Why the board as a whole cannot be read, if so. */
  failure?: string;
}

export function unreadableBoard(error: unknown): BoardState {
  return { tasks: [], problems: [], failure: explain(error) };
}

/** With what git and the settings add, where a task has a result or settings. */
export async function inspected(project: Project, board: BoardSnapshot): Promise<BoardSnapshot> {
  if (!board.tasks.some((task) => task.commit !== null || hasSettings(task))) return board;
  // Without trust, or outside a repository, the files say what they can.
  const repository = await project.repository().catch(() => null);
  return analyzer.ask('inspectBoard', board, boardSettingsFile(project.root), repository);
}

/** Reports the project's board soon, and again whenever a file changes or a lease ends. It waits for the listener. */
export function watchBoard(
  project: Project,
  listener: (state: BoardState) => unknown,
): vscode.Disposable {
  let disposed = false;
  let watch: Watch | undefined;
  const fail = (error: unknown): void => {
    if (!disposed) listener(unreadableBoard(error));
  };
  project
    .boardStore()
    .then((store) => {
      const { folder } = store;
      if (!disposed) watch = store.watch((snapshot) => listener({ ...snapshot, folder }), fail);
    })
    .catch(fail);
  return new vscode.Disposable(() => {
    disposed = true;
    watch?.dispose();
  });
}

import { userInfo } from 'node:os';
import * as vscode from 'vscode';
import { isRunOwner } from '../../board/session';
import { listIds, type BoardSnapshot, type BoardTask } from '../../board/task';
import type { Watch } from '../../board/watch';
import { explain } from '../../common/problem';
import type { BoardTaskView } from '../../protocol/graph-messages';
import type { Project } from '../projects/project';
import { dateText, dotted, timeText } from '../wording';

export type BoardGroup = BoardTaskView['group'];

/** The commands on one task of the board, without their `plait.` prefix. */
export const BOARD_COMMANDS = [
  'board.edit',
  'board.claim',
  'board.complete',
  'board.release',
  'board.openFile',
  'board.delete',
] as const;
export type BoardCommand = (typeof BOARD_COMMANDS)[number];

/** The owner of what the person claims or completes. */
export function userName(): string {
  return userInfo().username;
}

export function groupOf({ status, ready }: BoardTask): BoardGroup {
  if (status === 'pending') return ready ? 'ready' : 'blocked';
  return status === 'completed' ? 'completed' : 'in-progress';
}

/** What a board run holds is decided with the run's commands, not these. */
export function commandsOn(task: BoardTask, me: string): (BoardCommand | 'runTask')[] {
  const group = groupOf(task);
  const heldByRun = group === 'in-progress' && isRunOwner(task.owner);
  const held = group === 'in-progress' && !heldByRun;
  const applies: Record<BoardCommand, boolean> = {
    'board.edit': true,
    'board.claim': task.ready || (held && task.owner === me),
    'board.complete': task.ready || (held && task.openBlockers.length === 0),
    'board.release': held,
    'board.openFile': true,
    'board.delete': !heldByRun,
  };
  const runnable = task.status === 'pending' && vscode.workspace.isTrusted;
  return [
    ...(runnable ? ['runTask' as const] : []),
    ...BOARD_COMMANDS.filter((name) => applies[name]),
  ];
}

/** What its group does not say. `known` holds the ids of the board's readable tasks. */
export function detailsOf(task: BoardTask, known: ReadonlySet<string>): string {
  switch (groupOf(task)) {
    case 'ready':
      return '';
    case 'in-progress':
      return dotted(task.owner ?? 'no owner', leaseText(task));
    case 'blocked': {
      const named = task.openBlockers.map(
        (id) => `#${id}${known.has(String(id)) ? '' : ' (missing)'}`,
      );
      return `blocked by ${listIds(named)}`;
    }
    case 'completed':
      return dotted(task.owner, task.commit?.slice(0, 7));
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

/** Reports the project's board soon, and again whenever a file changes or a lease ends. */
export function watchBoard(
  project: Project,
  listener: (state: BoardState) => void,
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

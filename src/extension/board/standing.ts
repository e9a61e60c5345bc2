import { userInfo } from 'node:os';
import * as vscode from 'vscode';
import { isRunOwner } from '../../board/session';
import { listIds, type BoardTask } from '../../board/task';
import type { BoardTaskView } from '../../protocol/graph-messages';
import { dateWords, dotted } from '../wording';

export type Group = BoardTaskView['group'];

/** The commands on one task of the board, without their `plait.` prefix. */
export const TASK_COMMANDS = [
  'board.edit',
  'board.claim',
  'board.complete',
  'board.release',
  'board.openFile',
  'board.delete',
] as const;
export type TaskCommand = (typeof TASK_COMMANDS)[number];

/** The owner of what the person claims or completes. */
export function ownName(): string {
  return userInfo().username;
}

export function groupOf({ status, ready }: BoardTask): Group {
  if (status === 'pending') return ready ? 'ready' : 'blocked';
  return status === 'completed' ? 'completed' : 'in-progress';
}

/** What a board run holds is decided with the run's commands, not these. */
export function commandsOn(task: BoardTask, me: string): (TaskCommand | 'runTask')[] {
  const group = groupOf(task);
  const heldByRun = group === 'in-progress' && isRunOwner(task.owner);
  const held = group === 'in-progress' && !heldByRun;
  const applies: Record<TaskCommand, boolean> = {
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
    ...TASK_COMMANDS.filter((name) => applies[name]),
  ];
}

/** What its group does not say. `known` holds the ids of the board's readable tasks. */
export function detailsOf(task: BoardTask, known: ReadonlySet<string>): string {
  switch (groupOf(task)) {
    case 'ready':
      return '';
    case 'in-progress':
      return dotted(task.owner ?? 'no owner', leaseWords(task));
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

export function leaseWords({ leaseExpiresAt: end }: BoardTask): string {
  if (end === null) return 'until released';
  if (Date.parse(end) - Date.now() >= DAY_MS) return `until ${dateWords(end)}`;
  return `until ${new Date(end).toLocaleTimeString(undefined, { timeStyle: 'short' })}`;
}

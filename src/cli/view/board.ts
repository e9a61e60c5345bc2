import {
  hasSettings,
  isUnlanded,
  listIds,
  nodeOf,
  type BoardSnapshot,
  type BoardTask,
} from '../../board/task';
import { printable } from '../../common/words';
import { stagesOf } from '../../workflow/graph';
import { oneLine, type Paint } from './text';

export function taskLine(task: BoardTask, paint: Paint): string {
  const status = paint('dim', oneLine(`[${describeStatus(task)}]`));
  return `${markOf(task, paint)} ${oneLine(`${task.id}: ${task.subject}`)}  ${status}`;
}

export function taskDetails(task: BoardTask, paint: Paint): string[] {
  const { blockedBy, leaseExpiresAt, commit, description, createdBy, importedFrom, plait } = task;
  return [
    taskLine(task, paint),
    blockedBy.length > 0 && oneLine(`Blockers: ${blockedBy.join(', ')}`),
    leaseExpiresAt && `Lease: until ${leaseExpiresAt}`,
    commit && `Commit: ${commit}`,
    createdBy && oneLine(`Created by: ${createdBy}`),
    importedFrom && oneLine(`Imported from: ${importedFrom}`),
    hasSettings(task) && oneLine(`Settings: ${JSON.stringify(plait)}`),
    description && `\n${printable(description).trimEnd()}`,
  ].filter((line): line is string => Boolean(line));
}

export function boardDrawing(tasks: BoardTask[], paint: Paint): string[] {
  return stagesOf(tasks.map(nodeOf)).flatMap((stage, index) => [
    `Stage ${index + 1}`,
    ...stage.map(({ task, dependencies }) => {
      const edges = dependencies.length > 0 ? `  ← ${oneLine(listIds(dependencies))}` : '';
      return `  ${taskLine(task, paint)}${edges}`;
    }),
  ]);
}

export function problemLines({ problems }: BoardSnapshot): string[] {
  return problems.map(({ message }) => oneLine(`warning: ${message}`));
}

export function leftOnBoard(board: BoardSnapshot): string[] {
  const open = board.tasks.filter(({ status }) => status !== 'completed');
  if (open.length === 0) return problemLines(board);
  const ids = oneLine(listIds(open.map(({ id }) => id)));
  return [
    ...problemLines(board),
    `Still open on the board: ${ids}. \`plait board render\` shows why.`,
  ];
}

function markOf({ status, ready }: BoardTask, paint: Paint): string {
  if (status === 'completed') return paint('green', '✓');
  if (status === 'in_progress') return paint('cyan', '▸');
  return ready ? '○' : paint('dim', '·');
}

/** Status, owner and open blockers, such as `pending, blocked by 2, 3`. */
function describeStatus(task: BoardTask): string {
  const { status, owner, ready, openBlockers } = task;
  const blocked = status !== 'completed' && openBlockers.length > 0;
  return [
    status,
    owner !== null && `owner ${owner}`,
    task.proposed && 'proposed',
    task.manual && 'manual',
    ready && 'ready',
    task.landed && 'landed',
    isUnlanded(task) && 'not landed',
    blocked && `blocked by ${listIds(openBlockers)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

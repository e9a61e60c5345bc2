import { isDeepStrictEqual } from 'node:util';
import type { Board } from '../../board/board';
import { isRunOwner } from '../../board/session';
import type { BoardStore } from '../../board/store';
import { listIds, type BoardTask } from '../../board/task';
import { Problem } from '../../common/problem';
import { count } from '../../common/words';
import { confirm } from '../messages';
import { oneLine } from '../wording';
import { remove, waitingFor } from './gestures';

interface Loss {
  tasks: BoardTask[];
  /** The tasks that would no longer wait. */
  freed: string[];
}

/** Asks first, since the board has no undo. */
export async function deleteTasks(store: BoardStore, chosen: string[]): Promise<void> {
  const ids = new Set(chosen);
  const loss = await store.change((board) => lossOf(board, ids));
  await confirmLoss(loss);
  await store.change((board) => {
    if (!isDeepStrictEqual(gistOf(lossOf(board, ids)), gistOf(loss))) {
      const message = 'Nothing was deleted, because the board changed while you were asked.';
      throw new Problem('board-changed', message, 'Look at it again, then delete.');
    }
    remove(board, ids);
  });
}

function lossOf(board: Board, ids: ReadonlySet<string>): Loss {
  const tasks = [...ids].map((id) => board.view(id));
  const running = tasks.find(({ status, owner }) => status === 'in_progress' && isRunOwner(owner));
  if (!running) return { tasks, freed: waitingFor(board, ids) };
  const remedy = 'Skip it first, which keeps its work as a snapshot.';
  throw new Problem('claimed', `The board run holds task ${running.id}.`, remedy);
}

/** A lease that was renewed meanwhile changes nothing that the person agreed to. */
function gistOf({ tasks, freed }: Loss): unknown {
  return [tasks.map(({ leaseExpiresAt, ...task }) => task), freed];
}

async function confirmLoss({ tasks, freed }: Loss): Promise<void> {
  const [first] = tasks;
  const held = tasks.filter(({ status }) => status === 'in_progress');
  const sentences = [
    held.length > 0 &&
      `In progress: ${listIds(held.map(({ id, owner }) => `#${id} (${owner ?? 'no owner'})`))}.`,
    freed.length > 0 &&
      `${listIds(freed.map((id) => `#${id}`))} will no longer wait for ${tasks.length > 1 ? 'them' : 'it'}.`,
    'This cannot be undone.',
  ];
  const what =
    first && tasks.length === 1 ? `"${oneLine(first.subject)}"` : count(tasks.length, 'task');
  await confirm(`Delete ${what} from the board?`, sentences.filter(Boolean).join(' '), 'Delete');
}

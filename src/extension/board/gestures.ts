/** The graph's gestures as rules for `BoardStore.change`: each is made whole, on the board as it is then. */
import type { Board } from '../../board/board';
import { createTask, updateTask } from '../../board/edits';
import type { Edge, Placement } from '../../workflow/edits/graph-edit';

function blockersOf(board: Board, id: string): string[] {
  return board.blockersOf(board.get(id)).map(String);
}

export function connect(board: Board, { from, to }: Edge): void {
  updateTask(board, to, { blockedBy: [...blockersOf(board, to), from] });
}

export function disconnect(board: Board, { from, to }: Edge): void {
  updateTask(board, to, { blockedBy: blockersOf(board, to).filter((id) => id !== from) });
}

/** Gives the new task's id. */
export function place(board: Board, subject: string, placement: Placement, lastId: number): string {
  const { dependencies, dependents } =
    'on' in placement
      ? { dependencies: [placement.on.from], dependents: [placement.on.to] }
      : placement;
  const id = String(createTask(board, { subject, blockedBy: dependencies }, lastId).id);
  for (const to of dependents) connect(board, { from: id, to });
  if ('on' in placement) disconnect(board, placement.on);
  return id;
}

/** An edge between two of the tasks is drawn between their copies. */
export function duplicate(board: Board, ids: string[], lastId: number): void {
  const copies = new Map<string, string>();
  for (const id of ids) {
    const { subject, description } = board.get(id);
    copies.set(id, String(createTask(board, { subject, description }, lastId).id));
  }
  for (const [id, copy] of copies) {
    const known = blockersOf(board, id).filter((blocker) => board.find(blocker));
    updateTask(board, copy, { blockedBy: known.map((blocker) => copies.get(blocker) ?? blocker) });
  }
}

/** The open tasks outside `ids` that wait for one of them. */
export function waitingFor(board: Board, ids: ReadonlySet<string>): string[] {
  return board
    .all()
    .filter(({ status }) => status !== 'completed')
    .map(({ id }) => String(id))
    .filter((id) => !ids.has(id) && blockersOf(board, id).some((blocker) => ids.has(blocker)));
}

/** Whatever waited for the tasks no longer does. */
export function remove(board: Board, ids: ReadonlySet<string>): void {
  for (const id of waitingFor(board, ids)) {
    updateTask(board, id, { blockedBy: blockersOf(board, id).filter((other) => !ids.has(other)) });
  }
  for (const id of ids) board.remove(id);
}

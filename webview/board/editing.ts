import type { Editing } from '../canvas/model';
import { post } from '../host';
import type { SendEdit } from '../workflow/editing';
import type { BoardCard } from './cards';

export function setText(
  send: SendEdit,
  task: string,
  field: 'title' | 'description',
  value: string,
  typed?: 'typed',
): void {
  const changes = [{ path: [field], value }];
  send({ kind: 'set-fields', task, changes }, typed && JSON.stringify([task, field]));
}

export function refuseSubject(subject: string): string | null {
  return subject.trim() === '' ? 'A task needs a subject.' : null;
}

/** The canvas's gestures, as changes of the board. A task is named by its subject. */
export function boardEditing(cards: ReadonlyMap<string, BoardCard>, send: SendEdit): Editing {
  return {
    nameIs: 'subject',
    nameOf: (id) => cards.get(id)?.title ?? '',
    suggestName: () => 'New task',
    refuseName: refuseSubject,
    add: (subject, placement) => post({ type: 'create', subject, placement }),
    rename: (id, subject) => setText(send, id, 'title', subject),
    duplicate: (ids) => send({ kind: 'duplicate', copies: ids.map((id) => ({ of: id, id })) }),
    remove: ({ nodes, edges }) => send({ kind: 'remove', tasks: nodes, edges }),
    connect: (edge) => send({ kind: 'connect', ...edge }),
    pickConnection: (task, side) => post({ type: 'pick-connection', task, side }),
  };
}

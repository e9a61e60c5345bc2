import type { GraphEdit } from '../../src/workflow/edits/graph-edit';
import type { PartialWorkflow } from '../../src/workflow/partial-workflow';
import { NOTHING, type Editing, type Selection } from '../canvas/model';
import { post } from '../host';
import { copyNames, newName, refuseName } from './names';

/** `typingIn` names the field, if the edit is a keystroke. */
export type SendEdit = (edit: GraphEdit, typingIn?: string | null) => void;

/** What the editor does next, so that the person can go on from each edit. */
interface FollowUps {
  select(selection: Selection): void;
  added(id: string): void;
  renamed(from: string, to: string): void;
}

/** The canvas's gestures, as edits of a workflow file. */
export function editingOf(partial: PartialWorkflow, send: SendEdit, then: FollowUps): Editing {
  const taken = new Set(partial.tasks.map((task) => task.id));
  return {
    nameIs: 'id',
    nameOf: (id) => id,
    suggestName: () => newName(taken),
    refuseName: (name) => refuseName(taken, name),
    add(id, placement) {
      send(
        'on' in placement
          ? { kind: 'insert-on-edge', id, ...placement.on }
          : { kind: 'add-task', id, ...placement },
      );
      then.added(id);
    },
    rename(from, to) {
      send({ kind: 'rename', from, to });
      then.renamed(from, to);
    },
    duplicate(ids) {
      const copies = copyNames(taken, ids);
      send({ kind: 'duplicate', copies });
      then.select({ ...NOTHING, nodes: copies.map((copy) => copy.id) });
    },
    remove: ({ nodes, edges }) => send({ kind: 'remove', tasks: nodes, edges }),
    connect: (edge) => send({ kind: 'connect', ...edge }),
    pickConnection: (task, side) => post({ type: 'pick-connection', task, side }),
  };
}

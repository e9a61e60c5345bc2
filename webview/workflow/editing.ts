import type { GraphEdit } from '../../src/workflow/edits/graph-edit';
import type { PartialWorkflow } from '../../src/workflow/partial-workflow';
import { taskSchema } from '../../src/workflow/schema/task-schema';
import { NOTHING, type Editing, type Selection } from '../canvas/model';
import { post } from '../host';

/** `typingIn` names the field, if the edit is a keystroke. */
export type SendEdit = (edit: GraphEdit, typingIn?: string | null) => void;

/** What the editor does next, so that the person can go on from each edit. */
interface FollowUps {
  select(selection: Selection): void;
  added(id: string): void;
  renamed(from: string, to: string): void;
}

/** The canvas's gestures, as edits of a workflow file. */
export function editingOf(workflow: PartialWorkflow, send: SendEdit, then: FollowUps): Editing {
  const taken = new Set(workflow.tasks.map((task) => task.id));
  return {
    nameIs: 'id',
    nameOf: (id) => id,
    suggestName: () => newName(taken),
    nameError: (name) => nameError(taken, name),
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
    ...sharedEditing(send),
  };
}

/** The gestures that are the same edits for a workflow and for the board. */
export function sharedEditing(
  send: SendEdit,
): Pick<Editing, 'remove' | 'connect' | 'pickConnection'> {
  return {
    remove: ({ nodes, edges }) => send({ kind: 'remove', tasks: nodes, edges }),
    connect: (edge) => send({ kind: 'connect', ...edge }),
    pickConnection: (task, side) => post({ type: 'pick-connection', task, side }),
  };
}

/** The first of `task-1`, `task-2`, … that is free. */
function newName(taken: ReadonlySet<string>): string {
  return firstFree(taken, (number) => `task-${number}`, taken.size + 1);
}

/** `test` gives `test-2`, and `test-2` gives `test-3`. No two copies get the same name. */
function copyNames(taken: ReadonlySet<string>, ids: string[]): { of: string; id: string }[] {
  const used = new Set(taken);
  return ids.map((of) => {
    const id = firstFree(used, (number) => `${of.replace(/-\d+$/, '')}-${number}`, 2);
    used.add(id);
    return { of, id };
  });
}

function nameError(taken: ReadonlySet<string>, name: string): string | null {
  if (name === '') return 'A task needs an id.';
  if (taken.has(name)) return `There is already a task ${name}.`;
  const [issue] = taskSchema.shape.id.safeParse(name).error?.issues ?? [];
  return issue ? `An id ${issue.message}.` : null;
}

function firstFree(
  taken: ReadonlySet<string>,
  name: (number: number) => string,
  from: number,
): string {
  let number = from;
  while (taken.has(name(number))) number++;
  return name(number);
}

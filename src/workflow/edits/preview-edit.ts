import { isRecord } from '../../common/is-record';
import type { PartialTask, PartialWorkflow } from '../partial-workflow';
import type { Edge, FieldChange, GraphEdit } from './graph-edit';

type PartialFields = PartialWorkflow['fields'];

/**
 * The workflow as it will be once the text has taken `edit`. Showing it at once lets the next gesture
 * build on this one, however far away the extension host is. The text replaces it later.
 */
export function previewEdit(partial: PartialWorkflow, edit: GraphEdit): PartialWorkflow {
  if (edit.kind === 'set-fields' && edit.task === null) {
    return { ...partial, fields: edit.changes.reduce(changed, partial.fields) };
  }
  return { ...partial, tasks: tasksAfter(partial.tasks, edit) };
}

function tasksAfter(tasks: PartialTask[], edit: GraphEdit): PartialTask[] {
  switch (edit.kind) {
    case 'add-task': {
      const edges = edit.dependents.map((to) => ({ from: edit.id, to }));
      return edges.reduce(connected, added(tasks, edit.id, edit.dependencies));
    }
    case 'connect':
      return connected(tasks, edit);
    case 'insert-on-edge': {
      const rewired = updated(tasks, edit.to, (task) => redirected(task, edit.from, edit.id));
      return added(rewired, edit.id, [edit.from]);
    }
    case 'remove': {
      const gone = new Set(edit.tasks);
      const cut = (from: string, to: string): boolean =>
        gone.has(from) || edit.edges.some((edge) => edge.from === from && edge.to === to);
      return tasks
        .filter(({ id }) => !gone.has(id))
        .map((task) => ({
          ...task,
          dependencies: task.dependencies.filter((id) => !cut(id, task.id)),
        }));
    }
    case 'duplicate': {
      const copies = new Map(edit.copies.map(({ of, id }) => [of, id]));
      return tasks.flatMap((task) => {
        const id = copies.get(task.id);
        if (id === undefined) return task;
        return [
          task,
          { ...task, id, dependencies: task.dependencies.map((on) => copies.get(on) ?? on) },
        ];
      });
    }
    case 'rename':
      return updated(tasks, edit.from, (task) => ({ ...task, id: edit.to })).map((task) =>
        redirected(task, edit.from, edit.to),
      );
    case 'set-fields':
      return updated(tasks, edit.task, (task) => ({
        ...task,
        fields: edit.changes.reduce(changed, task.fields),
      }));
  }
}

function added(tasks: PartialTask[], id: string, dependencies: string[]): PartialTask[] {
  if (tasks.some((task) => task.id === id)) return tasks;
  return [
    ...tasks,
    { id, dependencies: [...new Set(dependencies)], fields: {}, line: tasks.at(-1)?.line ?? 1 },
  ];
}

function updated(
  tasks: PartialTask[],
  id: string | null,
  update: (task: PartialTask) => PartialTask,
): PartialTask[] {
  return tasks.map((task) => (task.id === id ? update(task) : task));
}

function connected(tasks: PartialTask[], { from, to }: Edge): PartialTask[] {
  return updated(tasks, to, (task) => ({
    ...task,
    dependencies: [...new Set([...task.dependencies, from])],
  }));
}

function redirected(task: PartialTask, from: string, to: string): PartialTask {
  const dependencies = task.dependencies.map((id) => (id === from ? to : id));
  return { ...task, dependencies: [...new Set(dependencies)] };
}

function changed(
  fields: PartialFields,
  { path: [key = '', ...rest], value }: FieldChange,
): PartialFields {
  const { [key]: old, ...others } = fields;
  if (rest.length > 0)
    return { ...others, [key]: changed(isRecord(old) ? old : {}, { path: rest, value }) };
  return value === null ? others : { ...others, [key]: value };
}

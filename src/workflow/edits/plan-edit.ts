import { isRecord } from '../../common/is-record';
import { describeCycle } from '../checks';
import { TASK_FIELDS, WORKFLOW_FIELDS, type FieldSet } from '../fields';
import { findCycle } from '../graph';
import type { PartialWorkflow } from '../partial-workflow';
import { taskSchema } from '../schema/task-schema';
import { quote } from '../spelling';
import type { TextSpan } from '../syntax/tree';
import { fingerprint } from './data';
import { Refusal, TextDraft, UnsafeEdit, type Format } from './draft';
import type { GraphEdit } from './graph-edit';
import { membersIn } from './members';
import { previewEdit } from './preview-edit';
import type { Splice } from './splices';
import {
  appendTask,
  duplicateTasks,
  moveAnchors,
  removeTasks,
  renameTask,
  setDependencies,
  setFields,
} from './task-edits';

/** The splices are in order, apart, and all refer to the text as it was. */
type EditPlan = { splices: Splice[] } | { refusal: string };

/**
 * The least change of `text` that makes the edit. The outcome is read back before it is offered, so
 * an edit never breaks a file or changes more than it says. `format` matters only for an empty file.
 */
export function planEdit(text: string, edit: GraphEdit, format: Format): EditPlan {
  const mark = Number(text.startsWith('\uFEFF'));
  const attempt = (prepare?: (draft: TextDraft) => void): Splice[] => {
    const draft = new TextDraft(text.slice(mark), format);
    const expected = previewEdit(draft.partial, edit);
    checkEdit(draft, edit, expected);
    prepare?.(draft);
    applyEdit(draft, edit, expected);
    if (meaningOf(draft.partial, edit) !== meaningOf(expected, edit)) throw new UnsafeEdit();
    return draft.splices.map((at) => ({ ...at, start: at.start + mark, end: at.end + mark }));
  };
  try {
    try {
      return { splices: attempt() };
    } catch (error) {
      if (!(error instanceof UnsafeEdit)) throw error;
      return { splices: attempt((draft) => moveAnchors(draft, changingParts(draft, edit))) };
    }
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message };
    throw error;
  }
}

function checkEdit(draft: TextDraft, edit: GraphEdit, expected: PartialWorkflow): void {
  const { known, added } = idsIn(edit);
  for (const id of known) draft.task(id);
  for (const [index, id] of added.entries()) {
    const issue = taskSchema.shape.id.safeParse(id).error?.issues[0];
    if (id.trim() === '') draft.refuse('A task needs an id.');
    if (issue) draft.refuse(`An id ${issue.message}.`);
    if (draft.has(id) || added.indexOf(id) < index) {
      draft.refuse(`Another task already has the id ${quote(id)}.`);
    }
  }
  const cycle = findCycle(draft.partial.tasks) ? null : findCycle(expected.tasks);
  if (cycle) draft.refuse(`That would close a cycle: ${describeCycle(cycle)}.`);
}

/** The tasks that must exist, and those that must not yet. */
function idsIn(edit: GraphEdit): { known: string[]; added: string[] } {
  switch (edit.kind) {
    case 'add-task':
      return { known: [...edit.dependencies, ...edit.dependents], added: [edit.id] };
    case 'connect':
      return { known: [edit.from, edit.to], added: [] };
    case 'insert-on-edge':
      return { known: [edit.from, edit.to], added: [edit.id] };
    case 'duplicate':
      return { known: edit.copies.map(({ of }) => of), added: edit.copies.map(({ id }) => id) };
    case 'rename':
      return { known: [edit.from], added: edit.from === edit.to ? [] : [edit.to] };
    case 'set-fields':
      return { known: edit.task === null ? [] : [edit.task], added: [] };
    case 'remove':
      return { known: [], added: [] };
  }
}

function applyEdit(draft: TextDraft, edit: GraphEdit, expected: PartialWorkflow): void {
  if (edit.kind === 'set-fields') setFields(draft, edit.task, edit.changes);
  if (edit.kind === 'add-task' || edit.kind === 'insert-on-edge') appendTask(draft, edit.id);
  if (edit.kind === 'remove') removeTasks(draft, edit.tasks);
  if (edit.kind === 'duplicate') duplicateTasks(draft, edit.copies);
  if (edit.kind === 'rename') renameTask(draft, edit.from, edit.to);
  setDependencies(draft, new Map(expected.tasks.map((task) => [task.id, task.dependencies])));
}

/** The tasks or workflow fields whose text the edit changes. */
function changingParts(draft: TextDraft, edit: GraphEdit): TextSpan[] {
  const { partial, written } = draft;
  if (edit.kind === 'set-fields' && edit.task === null) {
    const nodes = edit.changes.map(({ path }) => written.reading.fields?.get(path[0] ?? '')?.node);
    return (written.root ? membersIn(written.root) : []).filter(({ value }) =>
      nodes.some((node) => node === value),
    );
  }
  const after = new Map(
    previewEdit(partial, edit).tasks.map((task) => [task.id, fingerprint(task)]),
  );
  return partial.tasks
    .filter((task) => after.get(task.id) !== fingerprint(task))
    .map(({ id }) => draft.task(id).node);
}

/**
 * What a workflow says, without where. A field that the edit sets is left out: the reader may tidy its
 * value, and the draft has already seen that it is written as given.
 */
function meaningOf(partial: PartialWorkflow, edit: GraphEdit): string {
  const { fields, tasks } =
    edit.kind === 'set-fields'
      ? previewEdit(partial, {
          ...edit,
          changes: edit.changes.map(({ path }) => ({ path, value: null })),
        })
      : partial;
  const filled = (values: PartialWorkflow['fields']): object =>
    Object.fromEntries(
      Object.entries(values).filter(
        ([, value]) => !isRecord(value) || Object.keys(value).length > 0,
      ),
    );
  return fingerprint([
    filled(fields),
    tasks.map((task) => [task.id, task.dependencies, filled(task.fields)]),
    manifestsIn(fields, WORKFLOW_FIELDS),
    tasks.flatMap((task) => manifestsIn(task.fields, TASK_FIELDS)),
  ]);
}

/** As JSON, since only in these do `1` and `"1"` differ, which a fingerprint takes for the same. */
function manifestsIn(values: PartialWorkflow['fields'], known: FieldSet): string[] {
  return known.all.flatMap(({ key, control, children }) => {
    const value = values[key];
    if (!isRecord(value)) return [];
    return control === 'manifest' ? JSON.stringify(value) : manifestsIn(value, children);
  });
}

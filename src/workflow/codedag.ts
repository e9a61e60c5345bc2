import { TASK_FIELDS, WORKFLOW_FIELDS, type FieldSet } from './fields';
import { fromFields, type Reading } from './reading';
import type { Report } from './report';
import { quote } from './spelling';

/** Turns CodeDAG's acceptance fields into the review fields that they stand for, in place. */
export function adoptAcceptance(workflow: Reading, report: Report): void {
  const tasks = workflow.fields?.get('tasks');
  if (tasks?.items) {
    for (const task of tasks.items) adopt(task, TASK_FIELDS, report);
    tasks.value = tasks.items.map(({ value }) => value);
  }
  adopt(workflow, WORKFLOW_FIELDS, report);
}

function adopt(group: Reading, known: FieldSet, report: Report): void {
  for (const [name, reading] of [...(group.fields ?? [])]) {
    const field = known.find(name);
    if (!field?.standsFor || !field.choices.some((word) => word === reading.value)) continue;
    group.fields?.delete(name);
    if (
      !place(group, field.standsFor, {
        ...reading,
        value: reading.value === 'none',
      })
    ) {
      const message = `${quote(name)} and "${field.standsFor.join('.')}" decide the same thing. Keep one of them.`;
      report.error(reading.key ?? reading.node, 'duplicate-key', message);
    }
  }
}

/** False if the path has a value already. */
function place(group: Reading, [key, ...rest]: readonly string[], reading: Reading): boolean {
  const { fields } = group;
  if (key === undefined || !fields) return true;
  if (rest.length === 0 && fields.has(key)) return false;
  const part =
    rest.length === 0 ? reading : (fields.get(key) ?? fromFields(reading.node, new Map()));
  const placed = rest.length === 0 || place(part, rest, reading);
  group.value = fromFields(group.node, fields.set(key, part)).value;
  return placed;
}

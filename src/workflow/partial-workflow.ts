import type { AgentName } from './model';
import type { Reading } from './reading';
import type { LineIndex } from './syntax/tree';
import type { WrittenTask } from './written-tasks';

/** The file as written, even while it has errors. Plain JSON data, without defaults. */
export interface PartialWorkflow {
  /** By canonical key, without `tasks`. */
  fields: Record<string, unknown>;
  /** In file order. A task without a usable id, or with an earlier task's, is left out. */
  tasks: PartialTask[];
  /** Not in the file, so edits neither see nor write them. */
  inherited?: InheritedFields;
}

/** What a project's settings give a workflow for the fields that it leaves out. */
export interface InheritedFields {
  maxConcurrency?: number;
  finalReview?: boolean;
  defaults?: { agent?: AgentName; review?: boolean };
}

/** The workflow's own fields, and the inherited ones where it has none. */
export function withInherited<Fields extends { defaults?: unknown }>(
  fields: Fields,
  inherited: InheritedFields = {},
): Fields {
  const own = typeof fields.defaults === 'object' ? fields.defaults : null;
  return { ...inherited, ...fields, defaults: { ...inherited.defaults, ...own } };
}

export interface PartialTask {
  id: string;
  /** May name tasks that do not exist, and may form a cycle. */
  dependencies: string[];
  /** By canonical key, without `id` and `dependencies`. */
  fields: Record<string, unknown>;
  line: number;
}

export function partialWorkflowOf(
  workflow: Reading,
  tasks: WrittenTask[],
  lines: LineIndex,
): PartialWorkflow {
  return {
    fields: valuesExcept(workflow, 'tasks'),
    tasks: tasks.map(({ id, idNode, dependencies, reading }) => ({
      id,
      dependencies,
      fields: valuesExcept(reading, 'id', 'dependencies'),
      line: lines.positionOf(idNode.start).line,
    })),
  };
}

function valuesExcept({ fields }: Reading, ...keys: string[]): Record<string, unknown> {
  const values: Record<string, unknown> = {};
  for (const [key, { value }] of fields ?? []) if (!keys.includes(key)) values[key] = value;
  return values;
}

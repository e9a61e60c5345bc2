import * as z from 'zod';
import { WORK_KINDS } from './model';
import { fieldNotes, type FieldNotes } from './schema/field';
import { taskSchema } from './schema/task-schema';
import { workflowSchema } from './schema/workflow-schema';
import { fold } from './spelling';

export type { Control } from './schema/field';

export interface WorkflowField extends FieldNotes {
  key: string;
  /** From the workflow, or from the task for a task's field. */
  path: string[];
  /** The only values allowed; empty if the field is not a choice. */
  choices: string[];
  /** The fields of a group, or of each group in a list. */
  children: FieldSet;
}

/** The fields of one kind of mapping. */
export class FieldSet {
  /** The ones to show to people, in the order in which a file lists them. */
  readonly offered: WorkflowField[];
  readonly #bySpelling = new Map<string, WorkflowField>();

  constructor(readonly all: WorkflowField[]) {
    this.offered = all.filter((field) => !field.hidden);
    for (const field of all) {
      for (const key of [field.key, ...(field.synonyms ?? [])]) {
        this.#bySpelling.set(key, field).set(fold(key), field);
      }
    }
  }

  /** The field that a key means, however it is spelled. */
  find(key: string): WorkflowField | undefined {
    return this.#bySpelling.get(key) ?? this.#bySpelling.get(fold(key));
  }

  at(path: readonly string[]): WorkflowField | undefined {
    const [key, ...rest] = path;
    const field = key === undefined ? undefined : this.find(key);
    const inner = field?.control === 'named-groups' ? rest.slice(1) : rest;
    return inner.length > 0 ? field?.children.at(inner) : field;
  }
}

export const TASK_FIELDS = fieldsOf(taskSchema, []);
export const WORKFLOW_FIELDS = fieldsOf(workflowSchema, []);

export const INSTRUCTION_KEYS: readonly string[] = WORK_KINDS;

export function fieldsOf(type: unknown, parent: string[]): FieldSet {
  if (type instanceof z.ZodUnion) return fieldsOf(type.options[0], parent);
  if (type instanceof z.ZodRecord) return fieldsOf(type.valueType, parent);
  if (type instanceof z.ZodArray) {
    return type.element === taskSchema ? TASK_FIELDS : fieldsOf(type.element, parent);
  }
  const shape: Record<string, z.ZodOptional> = type instanceof z.ZodObject ? type.shape : {};
  return new FieldSet(
    Object.entries(shape).map(([key, optional]) => {
      const notes = fieldNotes.get(optional);
      if (!notes) throw new Error(`The schema does not describe ${key}.`);
      const path = [...parent, key];
      const inner = optional.unwrap();
      return { ...notes, key, path, choices: choicesOf(inner), children: fieldsOf(inner, path) };
    }),
  );
}

function choicesOf(type: unknown): string[] {
  if (type instanceof z.ZodUnion) return type.options.flatMap(choicesOf);
  return type instanceof z.ZodEnum ? type.options.map(String) : [];
}

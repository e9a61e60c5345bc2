import type * as vscode from 'vscode';
import { en as english } from 'zod/locales';
import * as z from 'zod/mini';
import { readBudget } from '../../common/budget';
import { Problem } from '../../common/problem';
import { UPSTREAM_POLICIES } from '../../workflow/model';
import type { RunChoice } from '../commands/run-questions';

export const TASK_TYPE = 'plait';

const id = z.union([z.string(), z.number()]);
const definitionSchema = z.object({
  workflow: z.string().check(z.minLength(1)),
  task: z.optional(z.union([id, z.array(id)])),
  fresh: z.optional(z.boolean()),
  onUpstreamChange: z.optional(z.enum(UPSTREAM_POLICIES)),
  inputs: z.optional(z.record(z.string(), z.union([id, z.boolean()]))),
  as: z.optional(id),
  after: z.optional(z.string()),
  budget: z.optional(id),
});

type TaskOrder = { workflow: string } & Omit<RunChoice, 'keepSelection' | 'runNumber'>;

/** A `plait` task of tasks.json. `tasks` is empty for the whole workflow. */
export function readDefinition(definition: vscode.TaskDefinition): TaskOrder {
  const parsed = definitionSchema.safeParse(definition, { error: english().localeError });
  if (parsed.success) {
    const {
      workflow,
      task = [],
      fresh = false,
      onUpstreamChange,
      inputs,
      as: alias,
      after,
      budget,
    } = parsed.data;
    return {
      workflow: alias === undefined ? workflow : `${workflow}@${alias}`,
      tasks: [task].flat().map(String),
      fresh,
      onUpstreamChange,
      inputs:
        inputs &&
        Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, String(value)])),
      after,
      budget: budget === undefined ? undefined : readBudget(String(budget)),
    };
  }
  throw new Problem(
    'invalid-task',
    `This plait task is not valid.\n${z.prettifyError(parsed.error)}\n`,
    'In tasks.json, give it a "workflow", and optionally a "task", "fresh": true, "inputs", "as", "after", "budget" and "onUpstreamChange".',
    'invalid',
  );
}

/** Equal for definitions that ask for the same. VS Code adds properties of its own to them. */
export function definitionKey(definition: Record<string, unknown>): string {
  const { type, workflow, task = [], fresh = false, onUpstreamChange } = definition;
  const more = [definition.inputs, definition.as, definition.after, definition.budget];
  // Keys are stored, so one without the later fields is as it always was.
  return JSON.stringify([
    type,
    workflow,
    task,
    fresh,
    ...(onUpstreamChange ? [onUpstreamChange] : []),
    ...(more.some((value) => value !== undefined) ? [more] : []),
  ]);
}

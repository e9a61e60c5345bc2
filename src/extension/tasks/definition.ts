import type * as vscode from 'vscode';
import { en as english } from 'zod/locales';
import * as z from 'zod/mini';
import { Problem } from '../../common/problem';

export const TASK_TYPE = 'plait';

const id = z.union([z.string(), z.number()]);
const definitionSchema = z.object({
  workflow: z.string().check(z.minLength(1)),
  task: z.optional(z.union([id, z.array(id)])),
  fresh: z.optional(z.boolean()),
});

/** A `plait` task of tasks.json. `tasks` is empty for the whole workflow. */
export function readDefinition(definition: vscode.TaskDefinition): {
  workflow: string;
  tasks: string[];
  fresh: boolean;
} {
  const parsed = definitionSchema.safeParse(definition, { error: english().localeError });
  if (parsed.success) {
    const { workflow, task = [], fresh = false } = parsed.data;
    return { workflow, tasks: [task].flat().map(String), fresh };
  }
  throw new Problem(
    'invalid-task',
    `This plait task is not valid.\n${z.prettifyError(parsed.error)}\n`,
    'In tasks.json, give it a "workflow", and optionally a "task" and "fresh": true.',
    'invalid',
  );
}

/** Equal for definitions that ask for the same. VS Code adds properties of its own to them. */
export function definitionKey({ type, workflow, task, fresh }: Record<string, unknown>): string {
  return JSON.stringify([type, workflow, task ?? [], fresh ?? false]);
}

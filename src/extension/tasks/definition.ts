import type * as vscode from 'vscode';
import * as z from 'zod';
import { Problem } from '../../common/problem';

export const TASK_TYPE = 'plait';

const id = z.union([z.string(), z.number()]).transform(String);
const definitionSchema = z.object({
  workflow: z.string().min(1),
  task: z.union([id.transform((one) => [one]), z.array(id)]).default([]),
  fresh: z.boolean().default(false),
});

/** A `plait` task of tasks.json. */
export function readDefinition(
  definition: vscode.TaskDefinition,
): z.infer<typeof definitionSchema> {
  const parsed = definitionSchema.safeParse(definition);
  if (parsed.success) return parsed.data;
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

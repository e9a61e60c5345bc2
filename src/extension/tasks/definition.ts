import type * as vscode from 'vscode';
import { en as english } from 'zod/locales';
import * as z from 'zod/mini';
import { Problem } from '../../common/problem';
import { UPSTREAM_POLICIES, type UpstreamPolicy } from '../../workflow/model';

export const TASK_TYPE = 'plait';

const id = z.union([z.string(), z.number()]);
const definitionSchema = z.object({
  workflow: z.string().check(z.minLength(1)),
  task: z.optional(z.union([id, z.array(id)])),
  fresh: z.optional(z.boolean()),
  onUpstreamChange: z.optional(z.enum(UPSTREAM_POLICIES)),
});

/** A `plait` task of tasks.json. `tasks` is empty for the whole workflow. */
export function readDefinition(definition: vscode.TaskDefinition): {
  workflow: string;
  tasks: string[];
  fresh: boolean;
  onUpstreamChange?: UpstreamPolicy;
} {
  const parsed = definitionSchema.safeParse(definition, { error: english().localeError });
  if (parsed.success) {
    const { workflow, task = [], fresh = false, onUpstreamChange } = parsed.data;
    return { workflow, tasks: [task].flat().map(String), fresh, onUpstreamChange };
  }
  throw new Problem(
    'invalid-task',
    `This plait task is not valid.\n${z.prettifyError(parsed.error)}\n`,
    'In tasks.json, give it a "workflow", and optionally a "task", "fresh": true and "onUpstreamChange".',
    'invalid',
  );
}

/** Equal for definitions that ask for the same. VS Code adds properties of its own to them. */
export function definitionKey(definition: Record<string, unknown>): string {
  const { type, workflow, task = [], fresh = false, onUpstreamChange } = definition;
  // Keys are stored, so one without a policy is as it always was.
  return JSON.stringify([
    type,
    workflow,
    task,
    fresh,
    ...(onUpstreamChange ? [onUpstreamChange] : []),
  ]);
}

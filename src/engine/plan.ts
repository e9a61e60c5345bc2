import * as z from 'zod';
import { AGENT_NAMES } from '../workflow/model';

export const agentChoiceSchema = z.object({
  agent: z.enum(AGENT_NAMES),
  mode: z.string().nullable(),
  model: z.string().nullable(),
  effort: z.string().nullable(),
});

/** One task as the engine sees it, whatever its source, with every default applied. */
export const taskPlanSchema = z.object({
  id: z.string(),
  title: z.string(),
  dependencies: z.array(z.string()),
  /** Results from outside the run, which its baseline holds besides those of its dependencies. */
  inherits: z.array(z.object({ commit: z.string(), tree: z.string() })).optional(),
  work: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('agent'), prompt: z.string(), choice: agentChoiceSchema }),
    z.object({ kind: z.literal('command'), command: z.string() }),
    z.object({ kind: z.literal('merge') }),
  ]),
  /** Changes exactly when the prompt or the command does. */
  fingerprint: z.string(),
  /** Who resolves a conflict in this task's baseline; null is a person. */
  resolver: agentChoiceSchema.nullable(),
  outputs: z.array(z.string()),
  check: z.array(z.string()),
  fixAttempts: z.number(),
  review: z.boolean(),
  allowEmpty: z.boolean(),
  timeoutMs: z.number().nullable(),
  /** Null in a shared workspace. */
  branch: z.string().nullable(),
  /** The values of a task's `env` are never stored. */
  hasEnv: z.boolean(),
});
export type TaskPlan = z.infer<typeof taskPlanSchema>;

export const settingsSchema = z.object({
  /** The workflow file, relative to the checkout. */
  file: z.string(),
  maxConcurrency: z.number().nullable(),
  setup: z.string().nullable(),
  copy: z.array(z.string()),
  keep: z.array(z.string()),
  /** Set if the tasks come from the board. */
  board: z
    .object({
      /** Relative to the main checkout. */
      folder: z.string(),
      maxTasks: z.number(),
      /** What a task that joins the run is made from. */
      template: taskPlanSchema,
    })
    .optional(),
});
export type Settings = z.infer<typeof settingsSchema>;

export interface Plan {
  settings: Settings;
  /** In file order, and then the integration. */
  tasks: TaskPlan[];
}

/** Changes exactly when a result has to be verified again. */
export function checksOf(plan: TaskPlan): string {
  return JSON.stringify([plan.outputs, plan.check]);
}

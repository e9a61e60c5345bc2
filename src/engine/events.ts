import * as z from 'zod';
import { EXECUTION_MODES } from '../workflow/model';
import { settingsSchema, taskPlanSchema } from './plan';
import {
  activitySchema,
  attemptSchema,
  conflictSchema,
  extraSchema,
  joinSchema,
  versionSchema,
  type Activity,
  type Attempt,
} from './records';

/** What never changes about a run. */
export const originSchema = z.object({
  workflow: z.string(),
  runNumber: z.number(),
  executionMode: z.enum(EXECUTION_MODES),
  base: versionSchema.extend({ branch: z.string().nullable() }),
  startedAt: z.number(),
});
export type Origin = z.infer<typeof originSchema>;

function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape });
}

const task = z.string();

/**
 * Events state what became true, never what was asked for. Replaying them needs no rule of the
 * scheduler, so a journal means the same to every later version.
 */
export const eventSchema = z.discriminatedUnion('type', [
  event('planned', {
    settings: settingsSchema,
    order: z.array(task),
    changed: z.array(taskPlanSchema),
  }),
  event('selected', { targets: z.array(task).nullable() }),
  event('held', { hold: z.enum(['paused', 'stopped']).nullable() }),
  event('merged', { key: z.string(), merge: versionSchema }),
  event('conflict-changed', { conflict: conflictSchema }),
  event('conflict-closed', { key: z.string(), resolvedTree: z.string().nullable() }),
  event('integration-extended', { extra: extraSchema }),
  event('landed', {}),

  event('activity-changed', { task, activity: activitySchema }),
  event('attempt-changed', { task, attempt: attemptSchema }),
  event('attempt-discarded', { task }),
  event('skip-changed', { task, skipped: z.boolean() }),
  event('restoring-changed', { task, snapshot: z.string().nullable() }),
  event('joined', { task, join: joinSchema.nullable() }),
  event('worktree-changed', { task, worktree: z.string().nullable() }),
  event('branch-moved', { task, branch: z.string(), commit: z.string() }),
  event('snapshot-saved', { task, ref: z.string(), ofWorktree: z.boolean() }),
  event('session-opened', { task, session: z.string(), cwd: z.string() }),
  event('session-progressed', {
    task,
    lastMessage: z.string().nullable(),
    /** Spent since the last such event. */
    usage: z.object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      costUsd: z.number().nullable(),
    }),
  }),
  event('session-ended', { task, limited: z.boolean() }),
  event('checked', { task, output: z.string() }),
]);
export type RunEvent = z.infer<typeof eventSchema>;

export const IDLE: Activity = { kind: 'idle' };

export function activityChanged(task: string, activity: Activity): RunEvent {
  return { type: 'activity-changed', task, activity };
}

export function attemptChanged(task: string, attempt: Attempt, change: Partial<Attempt>): RunEvent {
  return { type: 'attempt-changed', task, attempt: { ...attempt, ...change } };
}

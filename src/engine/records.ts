import * as z from 'zod';
import { AGENT_NAMES } from '../workflow/model';
import { agentChoiceSchema } from './plan';

/** A state of the repository. The engine only ever compares these. */
export const versionSchema = z.object({ commit: z.string(), tree: z.string() });
export type Rev = z.infer<typeof versionSchema>;

/** What a task made: one commit on the commit `baseline`. */
const resultSchema = versionSchema.extend({ baseline: z.string() });
export type Result = z.infer<typeof resultSchema>;

const rejectionSchema = z.object({
  reason: z.enum(['check-failed', 'outputs-missing']),
  message: z.string(),
  output: z.string(),
});
export type Rejection = z.infer<typeof rejectionSchema>;

/** What a session has yet to be told. */
const followUpSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('revision'), text: z.string() }),
  rejectionSchema.extend({ kind: z.literal('repair') }),
]);
export type FollowUp = z.infer<typeof followUpSchema>;

const earlier = { result: resultSchema.nullable() };
const verified = { result: resultSchema, checks: z.string() };

/**
 * How far an attempt has come.
 *
 *     unfinished ─► finished ─► produced ─┬─► accepted
 *         ▲                               ├─► review
 *         └── repair, revision ───────────┴─► rejected
 */
const progressSchema = z.discriminatedUnion('at', [
  z.object({ at: z.literal('unfinished'), ...earlier, followUp: followUpSchema.nullable() }),
  z.object({
    at: z.literal('finished'),
    ...earlier,
    approved: z.boolean(),
    /** `result` has all the work already: the worktree is read again only for a person's edits. */
    committed: z.boolean().optional(),
  }),
  z.object({ at: z.literal('produced'), result: resultSchema }),
  z.object({ at: z.literal('rejected'), ...verified }),
  z.object({ at: z.literal('review'), ...verified, reason: z.enum(['requested', 'no-changes']) }),
  z.object({ at: z.literal('accepted'), ...verified }),
]);
export type Progress = z.infer<typeof progressSchema>;

/** The work on one instruction and one inherited tree. It stands for as long as both do. */
export const attemptSchema = z.object({
  fingerprint: z.string(),
  inherited: z.string(),
  choice: agentChoiceSchema.nullable(),
  progress: progressSchema,
  fixesLeft: z.number(),
  /** Given up; its work has yet to be snapshotted. */
  abandoned: z.boolean(),
});
export type Attempt = z.infer<typeof attemptSchema>;

const stepSchema = z.enum([
  'join',
  'resolve',
  'work',
  'converse',
  'collect',
  'verify',
  'recommit',
  'discard',
]);
export type Step = z.infer<typeof stepSchema>;

const attentionSchema = z.object({
  reason: z.enum(['permission', 'question', 'startup', 'your-turn']),
  message: z.string(),
});
export type Attention = z.infer<typeof attentionSchema>;

/** What is happening to a task right now. Anything but `idle` keeps the scheduler away. */
export const activitySchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('idle') }),
  z.object({
    kind: z.literal('busy'),
    step: stepSchema,
    stage: z.enum(['merge', 'setup', 'agent', 'command', 'check']),
    attention: attentionSchema.nullable(),
    /** What it waits for, where that is not a person. */
    note: z.string().optional(),
  }),
  z.object({
    kind: z.literal('resting'),
    agent: z.enum(AGENT_NAMES),
    resumeAt: z.number(),
    message: z.string(),
  }),
  z.object({
    kind: z.literal('failed'),
    reason: z.enum([
      'exit',
      'check-failed',
      'outputs-missing',
      'timeout',
      'auth',
      'api',
      'agent-missing',
      'workspace',
    ]),
    message: z.string(),
  }),
  z.object({ kind: z.literal('stopped'), reason: z.enum(['user', 'crash']) }),
]);
export type Activity = z.infer<typeof activitySchema>;

/** What came of merging these inputs for a task. */
export const joinSchema = z.union([
  z.object({ inputs: z.array(z.string()), baseline: versionSchema }),
  z.object({ inputs: z.array(z.string()), conflict: z.string() }),
]);
export type Join = z.infer<typeof joinSchema>;

/** A merge that needs resolving. It belongs to the run: every join that needs it waits for it. */
export const conflictSchema = z.object({
  key: z.string(),
  left: z.string(),
  right: z.string(),
  files: z.array(z.string()),
  /** The task in whose name it is being resolved. */
  owner: z.string(),
  worktree: z.string().nullable(),
  session: z.string().nullable(),
  /** Why a person has to resolve it; null while it is an agent's to try. */
  handedOver: z.string().nullable(),
  abandoned: z.boolean(),
});
export type OpenConflict = z.infer<typeof conflictSchema>;

/** An input to the integration besides the tasks' results. */
export const extraSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('sync'), to: z.string() }),
  z.object({ kind: z.literal('edit'), from: z.string(), to: z.string() }),
]);
export type Extra = z.infer<typeof extraSchema>;

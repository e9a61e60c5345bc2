import * as z from 'zod';

// Journal format 1, as release 0.1.0 wrote it. This file does not change.

const text = z.string();
const texts = z.array(text);
const version = z.object({ commit: text, tree: text });
const result = version.extend({ baseline: text });
const agentName = z.enum(['claude', 'codex']);
const choice = z.object({
  agent: agentName,
  mode: text.nullable(),
  model: text.nullable(),
  effort: text.nullable(),
});

const taskPlan = z.object({
  id: text,
  title: text,
  dependencies: texts,
  inherits: z.array(version).optional(),
  work: z.discriminatedUnion('kind', [
    z.object({ kind: z.literal('agent'), prompt: text, choice }),
    z.object({ kind: z.literal('command'), command: text }),
    z.object({ kind: z.literal('merge') }),
  ]),
  fingerprint: text,
  resolver: choice.nullable(),
  outputs: texts,
  check: texts,
  fixAttempts: z.number(),
  review: z.boolean(),
  allowEmpty: z.boolean(),
  timeoutMs: z.number().nullable(),
  branch: text.nullable(),
  hasEnv: z.boolean(),
});

const settings = z.object({
  file: text,
  maxConcurrency: z.number().nullable(),
  setup: text.nullable(),
  copy: texts,
  keep: texts,
  board: z.object({ folder: text, maxTasks: z.number(), template: taskPlan }).optional(),
});

const followUp = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('revision'), text }),
  z.object({ kind: z.literal('repair'), message: text, output: text }),
]);

/** `checks` is the JSON of the outputs and the check commands that it was verified against. */
const verified = { result, checks: text };

const attempt = z.object({
  fingerprint: text,
  inherited: text,
  choice: choice.nullable(),
  progress: z.discriminatedUnion('at', [
    z.object({
      at: z.literal('unfinished'),
      result: result.nullable(),
      followUp: followUp.nullable(),
    }),
    z.object({
      at: z.literal('finished'),
      result: result.nullable(),
      approved: z.boolean(),
      committed: z.boolean().optional(),
    }),
    z.object({ at: z.literal('produced'), result }),
    z.object({ at: z.literal('rejected'), ...verified }),
    z.object({ at: z.literal('review'), ...verified, reason: z.enum(['requested', 'no-changes']) }),
    z.object({ at: z.literal('accepted'), ...verified }),
  ]),
  fixesLeft: z.number(),
  abandoned: z.boolean(),
});

const activity = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('idle') }),
  z.object({
    kind: z.literal('busy'),
    step: z.enum([
      'join',
      'resolve',
      'work',
      'converse',
      'collect',
      'verify',
      'recommit',
      'discard',
    ]),
    stage: z.enum(['merge', 'setup', 'agent', 'command', 'check']),
    attention: z
      .object({ reason: z.enum(['permission', 'question', 'startup', 'your-turn']), message: text })
      .nullable(),
    note: text.optional(),
  }),
  z.object({ kind: z.literal('resting'), agent: agentName, resumeAt: z.number(), message: text }),
  z.object({
    kind: z.literal('failed'),
    reason: z.enum([
      ...(['exit', 'check-failed', 'outputs-missing', 'timeout'] as const),
      ...(['auth', 'api', 'agent-missing', 'workspace'] as const),
    ]),
    message: text,
  }),
  z.object({ kind: z.literal('stopped'), reason: z.enum(['user', 'crash']) }),
]);

const task = text;

const event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('planned'), settings, order: texts, changed: z.array(taskPlan) }),
  z.object({ type: z.literal('selected'), targets: texts.nullable() }),
  z.object({ type: z.literal('held'), hold: z.enum(['paused', 'stopped']).nullable() }),
  z.object({ type: z.literal('merged'), key: text, merge: version }),
  z.object({
    type: z.literal('conflict-changed'),
    conflict: z.object({
      key: text,
      left: text,
      right: text,
      files: texts,
      owner: task,
      worktree: text.nullable(),
      session: text.nullable(),
      handedOver: text.nullable(),
      abandoned: z.boolean(),
    }),
  }),
  z.object({ type: z.literal('conflict-closed'), key: text, resolvedTree: text.nullable() }),
  z.object({
    type: z.literal('integration-extended'),
    extra: z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('sync'), to: text }),
      z.object({ kind: z.literal('edit'), from: text, to: text }),
    ]),
  }),
  z.object({ type: z.literal('landed') }),

  z.object({ type: z.literal('activity-changed'), task, activity }),
  z.object({ type: z.literal('attempt-changed'), task, attempt }),
  z.object({ type: z.literal('attempt-discarded'), task }),
  z.object({ type: z.literal('skip-changed'), task, skipped: z.boolean() }),
  z.object({ type: z.literal('restoring-changed'), task, snapshot: text.nullable() }),
  z.object({
    type: z.literal('joined'),
    task,
    join: z
      .union([
        z.object({ inputs: texts, baseline: version }),
        z.object({ inputs: texts, conflict: text }),
      ])
      .nullable(),
  }),
  z.object({ type: z.literal('worktree-changed'), task, worktree: text.nullable() }),
  z.object({ type: z.literal('branch-moved'), task, branch: text, commit: text }),
  z.object({ type: z.literal('snapshot-saved'), task, ref: text, ofWorktree: z.boolean() }),
  z.object({ type: z.literal('session-opened'), task, session: text, cwd: text }),
  z.object({
    type: z.literal('session-progressed'),
    task,
    lastMessage: text.nullable(),
    usage: z.object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      costUsd: z.number().nullable(),
    }),
  }),
  z.object({ type: z.literal('session-ended'), task, limited: z.boolean() }),
  z.object({ type: z.literal('checked'), task, output: text }),
]);

export const v1Entry = z.object({
  origin: z
    .object({
      workflow: text,
      runNumber: z.number(),
      executionMode: z.enum(['isolated-branches', 'shared-workspace']),
      base: version.extend({ branch: text.nullable() }),
      startedAt: z.number(),
    })
    .optional(),
  at: z.number(),
  events: z.array(event),
});

export type V1Event = z.infer<typeof event>;
export type V1Plan = z.infer<typeof taskPlan>;
export type V1Settings = z.infer<typeof settings>;
export type V1Attempt = z.infer<typeof attempt>;
export type V1Activity = z.infer<typeof activity>;

import * as z from 'zod';
import type { RunEvent } from '../engine/events';
import type { RunHeader } from '../plan/spec';

// Journal format 2, as release 0.2.0 writes it. It does not change. It shares no definition with the
// engine, so no change there can alter what a stored run means: the compiler points here instead.

const text = z.string();
const texts = z.array(text);
const rev = z.object({ commit: text, tree: text });
const result = rev.extend({ baseline: text });
const declaration = z.object({ command: texts, doneWhen: z.enum(['exit', 'finish']) });
const agent = z.object({
  agent: text,
  declared: declaration.optional(),
  mode: text.nullable(),
  model: text.nullable(),
  effort: text.nullable(),
});

function kind<const Kind extends string, Shape extends z.ZodRawShape>(
  kinds: Kind | Kind[],
  shape: Shape,
): z.ZodObject<{ kind: z.ZodLiteral<Kind> } & Shape> {
  return z.object({ kind: z.literal(Array.isArray(kinds) ? kinds : [kinds]), ...shape });
}

const landing = z.discriminatedUnion('kind', [
  kind(['merge', 'squash', 'linear'], { branch: text, before: text, commit: text }),
  kind('mark', {}),
]);

function event<Type extends string, Shape extends z.ZodRawShape>(
  type: Type,
  shape: Shape,
): z.ZodObject<{ type: z.ZodLiteral<Type> } & Shape> {
  return z.object({ type: z.literal(type), ...shape });
}

const gate = z.discriminatedUnion('kind', [
  kind('outputs', { paths: texts }),
  kind('command', { command: text }),
  kind('agent', { agent, prompt: text }),
  kind(['changed', 'person'], {}),
]);

const choiceRule = z.enum(['review', 'first', 'in-order']);
const upstreamPolicy = z.enum(['update', 'keep', 'redo']);

const budget = z.object({ usd: z.number().nullable(), tokens: z.number().nullable() });
const itemSource = z.discriminatedUnion('kind', [
  kind('list', { items: texts }),
  kind('files', { glob: text }),
  kind('lines', { path: text }),
]);

const elsewhere = {
  image: text,
  cpu: z.number().optional(),
  memory: z.number().optional(),
  passEnv: texts,
};
const podPart = z.record(text, z.unknown()).optional();
const runsOn = z.discriminatedUnion('kind', [
  kind('container', {
    ...elsewhere,
    engine: z.enum(['docker', 'podman']).optional(),
    user: text.optional(),
    network: text.optional(),
  }),
  kind('kubernetes', {
    ...elsewhere,
    context: text.optional(),
    namespace: text.optional(),
    secret: text.optional(),
    podTemplate: z.object({ metadata: podPart, spec: podPart }).optional(),
  }),
]);

const plainSpec = z.object({
  id: text,
  title: text,
  dependencies: texts,
  inherits: z.array(rev),
  work: z.discriminatedUnion('kind', [
    kind('agent', { prompt: text, agent }),
    kind('command', { command: text }),
    kind('none', {}),
  ]),
  workKey: text,
  gates: z.array(gate),
  fixAttempts: z.number(),
  timeoutMs: z.number().nullable(),
  resolver: agent.nullable(),
  executor: kind(['worktree', 'checkout'], {}),
  runsOn: runsOn.optional(),
  branch: text.nullable(),
  hasEnv: z.boolean(),
  statusNote: z.boolean().default(true),
  onUpstreamChange: upstreamPolicy.default('update'),
  fixer: agent.nullable().default(null),
  candidates: z
    .array(z.object({ id: text, agent: agent.nullable(), branch: text.nullable() }))
    .default([]),
  choose: z.union([choiceRule, z.object({ agent, prompt: text })]).default('review'),
  cwd: text.optional(),
  checkInputsKey: text.optional(),
  budget: budget.optional(),
  itemOf: z.object({ task: text, item: text }).optional(),
});

const taskSpec = plainSpec.extend({
  forEach: z
    .object({ source: itemSource, template: z.object({ spec: plainSpec, inputsKey: text }) })
    .optional(),
});

const settings = z.object({
  file: text,
  maxConcurrency: z.number().nullable(),
  workspace: z.object({
    setup: text.nullable(),
    setupInputs: texts.default([]),
    copy: texts,
    keep: texts,
  }),
  integration: z.boolean().default(true),
  checkout: text.nullable(),
  agents: z.record(text, declaration).optional(),
  board: z.object({ folder: text, maxTasks: z.number(), template: taskSpec }).nullable(),
  inputs: z.object({ values: z.record(text, text), given: texts }).optional(),
  budget: budget.optional(),
  writtenBudget: budget.optional(),
  notify: text.optional(),
  after: z.object({ workflow: text, result: rev.nullable() }).optional(),
  runsOn: runsOn.optional(),
});

const followUp = z.discriminatedUnion('kind', [
  kind('revision', { text, edited: z.boolean().optional() }),
  kind('fix', { message: text, output: text }),
]);

const phase = z.discriminatedUnion('kind', [
  kind('working', { result: result.nullable(), followUp: followUp.nullable() }),
  kind('capturing', { result: result.nullable(), why: z.enum(['work', 'accept', 'recheck']) }),
  kind(['checking', 'rejected', 'accepted'], { result }),
  kind('review', {
    result,
    reason: z.enum([
      'requested',
      'no-changes',
      'blocked',
      'no-verdict',
      'history-changed',
      'stash-applied',
      'conflict-untouched',
      'left-in-container',
    ]),
  }),
  kind('abandoned', { result: result.nullable(), why: z.literal('baseline-changed').optional() }),
  kind('discarded', { result: z.null() }),
]);

const verdict = z.object({
  gate,
  gatesKey: text,
  tree: text,
  outcome: z.enum(['pass', 'fail', 'no-verdict', 'overridden', 'imported']),
  detail: text,
  findings: text.optional(),
});

const warningCode = z.enum([
  ...(['history-changed', 'stash-applied', 'stash-changed', 'ignored-files'] as const),
  ...(['setup-rewrote', 'git-settings-changed', 'checkout-edited', 'conflict-untouched'] as const),
  ...(['edit-overwritten', 'left-in-container', 'saved-aside', 'not-captured'] as const),
]);

const stage = {
  stage: z.enum(['merge', 'setup', 'agent', 'command', 'check', 'judge']),
  attention: z
    .object({ reason: z.enum(['permission', 'question', 'startup', 'your-turn']), message: text })
    .nullable(),
  note: text.nullable(),
};

const failure = kind('failed', {
  reason: z.enum([
    ...(['exit', 'check-failed', 'outputs-missing', 'timeout'] as const),
    ...([
      'auth',
      'api',
      'agent-missing',
      'agent-too-old',
      'workspace',
      'list',
      'unattended',
    ] as const),
  ]),
  message: text,
});

const activity = z.discriminatedUnion('kind', [
  kind('idle', {}),
  kind('running', {
    step: z.enum([
      ...(['merge', 'resolve', 'abort-merge', 'judge', 'take', 'list', 'set-aside'] as const),
      ...(['work', 'interactive', 'capture', 'verify', 'recommit', 'carry', 'discard'] as const),
    ]),
    ...stage,
  }),
  kind('rate-limited', { agent: text, resumeAt: z.number(), message: text }),
  failure,
  kind('stopped', { reason: z.enum(['user', 'crash']) }),
]);

const task = text;
const ofAttempt = { task, attempt: z.number() };
const ofOwner = { task, attempt: z.number().nullable() };

const storedEvent = z.discriminatedUnion('type', [
  event('planned', { settings, order: texts, changed: z.array(taskSpec) }),
  event('selected', { targets: texts.nullable() }),
  event('held', { hold: z.enum(['paused', 'stopped']).nullable() }),
  event('merged', { key: text, merge: rev, resolutions: texts.default([]) }),
  event('conflict-opened', {
    conflict: z.object({ key: text, left: text, right: text, files: texts }),
    owner: task,
  }),
  event('conflict-changed', {
    key: text,
    owner: task.optional(),
    workspace: text.nullish(),
    session: text.nullish(),
    handedOver: text.nullish(),
    abandoned: z.boolean().optional(),
  }),
  event('conflict-closed', { key: text, resolvedTree: text.nullable() }),
  event('resolution-dropped', { key: text }),
  event('answered', {
    question: text,
    answer: z.object({ verdict: text.nullable(), message: text }),
  }),
  event('base-branch-changed', { branch: text }),
  event('base-advanced', { base: rev }),
  event('landed', { landing: landing.optional() }),
  event('tasks-landed', {
    landed: z.object({
      landing: z.intersection(landing, z.object({ tasks: texts })).nullable(),
      source: text,
      results: z.array(rev.extend({ task: text })),
      heldBy: text.nullable(),
    }),
  }),
  event('task-landing-undone', { index: z.int() }),
  event('landings-forgotten', { of: text }),
  event('landing-undone', {}),
  event('discarded', {}),

  event('input-added', {
    task,
    input: z.discriminatedUnion('kind', [
      kind('sync', { to: text }),
      kind('rebase', { to: text }),
      kind('edit', { from: text, to: text, isFix: z.boolean().optional() }),
    ]),
  }),
  event('inputs-dropped', { task, keep: z.number() }),
  event('baseline-merged', {
    task,
    outcome: z
      .union([
        z.object({ inputs: texts, baseline: rev, resolutions: texts.default([]) }),
        z.object({ inputs: texts, conflict: text }),
      ])
      .nullable(),
  }),
  event('skip-changed', { task, skipped: z.boolean() }),
  event('base-changed', { task, base: rev }),
  event('note-changed', { task, note: text.nullable() }),
  event('policy-overridden', { task, policy: upstreamPolicy.nullable() }),
  event('restoring-changed', { task, snapshot: text.nullable() }),
  event('choice-changed', {
    task,
    choice: z
      .object({
        candidate: task,
        attempt: z.number(),
        among: texts,
        by: z.union([choiceRule, z.literal('agent')]),
        reason: text.nullable(),
      })
      .nullable(),
  }),
  event('listed', {
    task,
    listing: z.object({ source: itemSource, tree: text, base: text, items: texts }),
  }),
  event('decided', {
    task,
    decision: z.enum(['accept', 'skip', 'stop', 'choose', 'redo', 'revise', 'restore', 'sync']),
    detail: text.nullable(),
  }),
  event('aside-changed', {
    task,
    aside: z.object({ saved: z.boolean(), failure: failure.nullable() }).nullable(),
  }),
  event('published', {
    task,
    publication: z.object({
      branch: text,
      commit: text,
      result: text,
      results: z.array(rev.extend({ task: text })).default([]),
      update: text,
      pending: z.boolean(),
      remote: text.nullable(),
      pullRequest: text.nullable(),
    }),
  }),
  event('branch-moved', { task, branch: text, commit: text }),
  event('snapshot-saved', {
    task,
    ref: text,
    isCheckpoint: z.boolean(),
    reason: z
      .enum([
        ...(['redo', 'skip', 'restore', 'work-changed', 'baseline-changed'] as const),
        ...(['interrupted', 'run-replaced', 'replayed', 'branch-moved'] as const),
        ...(['merge-aborted', 'conflict-reopened', 'run-discarded'] as const),
        ...(['not-chosen', 'removed'] as const),
      ])
      .optional(),
  }),

  event('activity-changed', { ...ofOwner, activity }),
  event('stage-changed', { ...ofOwner, ...stage }),
  event('warned', {
    ...ofOwner,
    warning: z.object({ code: warningCode, message: text, paths: texts }),
  }),
  event('warnings-withdrawn', { ...ofOwner, code: warningCode }),
  event('session-started', { ...ofOwner, question: text.optional(), agent: agent.optional() }),
  event('session-opened', { ...ofOwner, id: text.nullable(), cwd: text, record: text.optional() }),
  event('session-progressed', {
    ...ofOwner,
    lastMessage: text.nullable(),
    usage: z.object({
      inputTokens: z.number(),
      outputTokens: z.number(),
      costUsd: z.number().nullable(),
    }),
  }),
  event('session-ended', { ...ofOwner, limited: z.boolean() }),

  event('attempt-started', {
    ...ofAttempt,
    workKey: text,
    baselineTree: text,
    agent: agent.nullable(),
    takenFrom: task.optional(),
  }),
  event('phase-changed', { ...ofAttempt, phase }),
  event('baseline-changed', { ...ofAttempt, baselineTree: text }),
  event('carried', { ...ofAttempt, baselineTree: text, agent }),
  event('update-changed', {
    ...ofAttempt,
    update: z
      .object({
        from: text,
        applied: z
          .object({ work: z.object({ from: text, to: text }), tree: text })
          .nullable()
          .default(null),
        snapshot: text.nullable(),
        unfinished: z.boolean(),
        sent: z.boolean(),
      })
      .nullable(),
  }),
  event('conflicts-changed', { ...ofAttempt, files: texts }),
  event('blocked-changed', {
    ...ofAttempt,
    blocked: kind(['stated', 'question'], { why: text }).nullable(),
  }),
  event('fixes-changed', { ...ofAttempt, fixesLeft: z.number() }),
  event('verdicts-given', { ...ofAttempt, verdicts: z.array(verdict) }),
  event('check-ran', { ...ofAttempt, output: text }),
  event('workspace-changed', {
    ...ofAttempt,
    workspace: z.object({ ref: text, setupKey: text }).nullable(),
  }),
]);

export const FORMAT = 2;

const storedEntry = z.object({
  format: z.literal(FORMAT).optional(),
  header: z
    .object({
      workflow: text,
      runNumber: z.number(),
      id: text.optional(),
      executionMode: z.enum(['isolated-branches', 'shared-workspace']),
      base: rev.extend({ branch: text.nullable() }),
      startedAt: z.number(),
    })
    .optional(),
  at: z.number(),
  events: z.array(storedEvent),
});

/** One line. Its events became true together, so a crash never leaves half a decision. */
export interface JournalEntry {
  /** Only on the first line. */
  header?: RunHeader;
  at: number;
  events: RunEvent[];
}

/** Throws if the line is not of this format. */
export function decodeEntry(json: unknown): JournalEntry {
  return storedEntry.parse(json);
}

export function encodeEntry(entry: JournalEntry): z.input<typeof storedEntry> {
  return entry.header ? { format: FORMAT, ...entry } : entry;
}

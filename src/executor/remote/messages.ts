// What a runner and a worker say to each other. A task can take over its worker, so all that comes
// from one has a schema here, with limits. The worker trusts the runner.
import * as z from 'zod';
import { SESSION_FAILURES } from '../../agents/agent';
import type { Environment } from '../../common/environment';
import type { Conflict, Rev } from '../../common/revisions';
import { printable, shorten } from '../../common/words';
import type { TerminalSize } from '../../terminal/pty/pty';
import { BUILT_IN_NAMES } from '../../workflow/model';
import type { SessionLaunch, WorkspaceSetup } from '../executor';
import { problemSchema } from './channel';

export const CHUNK_BYTES = 512 * 1024;
export const MAX_CHANGED_FILES = 200_000;
export const MAX_ASIDE = 20;

const cut = (length: number): z.ZodType<string> =>
  z.string().transform((it) => shorten(it, length));
const line = cut(4000).transform(printable);
const text = cut(1_000_000);
const lines = z.array(line).max(10_000);
const amount = z.number().min(0);
const nothing = z.null();
const objectId = z.string().regex(/^[0-9a-f]{40}([0-9a-f]{24})?$/);
const sessionId = z.string().regex(/^\w[\w-]{0,99}$/);
const base64 = z.string().max(2 * CHUNK_BYTES);
const exit = z.object({ code: z.int().nullable(), signal: z.int().nullable() });
const commandEnd = z.object({ failure: line.nullable(), output: z.string() });

const entry = z
  .string()
  .regex(/^(000000|100644|100755|120000|160000) [0-9a-f]{40}([0-9a-f]{24})?$/);
/** A tree, as raw changes to one that the runner has. */
const difference = z.object({
  tree: objectId,
  entries: z.array(z.tuple([z.string().regex(/^[^\0]{1,4096}$/), entry])).max(MAX_CHANGED_FILES),
});
export type Difference = z.infer<typeof difference>;

const progress = z.object({
  lastMessage: text.nullable(),
  usage: z.object({ inputTokens: amount, outputTokens: amount, costUsd: amount.nullable() }),
});
const sessionEnd = z.discriminatedUnion('kind', [
  progress.extend({
    kind: z.literal('finished'),
    blocked: z.object({ kind: z.enum(['stated', 'question']), why: text }).optional(),
  }),
  progress.extend({ kind: z.literal(['stopped', 'unknown-session']) }),
  progress.extend({
    kind: z.literal('limited'),
    resumeAt: amount.max(8e15).nullable(),
    message: text,
  }),
  progress.extend({
    kind: z.literal('failed'),
    reason: z.enum(SESSION_FAILURES),
    message: text,
  }),
]);
const sessionUpdate = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('session'), id: sessionId.nullable() }),
  z.object({ kind: z.literal('doing'), text: line }),
  z.object({
    kind: z.literal('notice'),
    attention: z
      .object({
        reason: z.enum(['permission', 'question', 'startup', 'your-turn']),
        message: cut(4000),
      })
      .nullable(),
    note: line.optional(),
  }),
  progress.extend({ kind: z.literal('progress') }),
]);
const warning = z.object({
  code: z.enum(['history-changed', 'ignored-files', 'setup-rewrote']),
  message: line,
  paths: lines,
});

const captured = z.object({
  work: difference,
  /** All else that would go with the container. */
  snapshots: z.array(difference).max(2 * MAX_ASIDE),
  /** The trees of its stash entries and other branches. */
  aside: z.array(objectId).max(MAX_ASIDE),
  /** The file that holds the content of all these entries. Null if they have none. */
  pack: line.nullable(),
  messages: z.array(cut(10_000)).max(1000),
  warnings: z.array(warning).max(10),
  /** Why no result can hold all its files, and a tree that has more of them. */
  refusal: problemSchema.nullable(),
  whole: objectId.nullable(),
  /** Whether HEAD is at the start, with no merge open. */
  isMergeReset: z.boolean(),
});
export type Captured = z.infer<typeof captured>;

/** What the processes of a call start with. */
export interface ProcessStart {
  /** Besides the variables of the image. */
  env: Environment;
  taskEnv: Environment;
  cwd?: string;
}

export interface WorkerParams {
  hello: object;
  /** Which agents it has. */
  inspect: { env: Environment };
  /** Makes the repository, or else the one of the submodule at `path`, ready to receive packs. */
  init: { path: string; commit: string; shallow: string };
  write: { path: string; offset: number; data: string; mode?: number; mtimeMs?: number };
  link: { path: string; target: string };
  read: { path: string; offset: number };
  open: {
    start: Rev;
    branch: string | null;
    snapshotPrefix: string;
    copy: string[];
    keep: string[];
    identity: { name: string; email: string };
    excludes: string;
  };
  /** Takes over the worktree of an earlier worker in the same container. */
  recover: object;
  update: WorkspaceSetup & ProcessStart;
  /** Makes the task's work that of a tree. */
  become: { tree: string };
  settle: Rev;
  setRef: { ref: string; commit: string };
  openMerge: { right: string };
  concludeMerge: { conflict: Conflict; dropBoth: boolean };
  run: ProcessStart & { command: string };
  check: ProcessStart & { commands: string[] };
  session: ProcessStart & {
    launch: Pick<
      SessionLaunch,
      'agent' | 'prompt' | 'resume' | 'statusNote' | 'verdicts' | 'metered'
    >;
    toolServers: string[];
  };
  finish: { whenIdle: boolean };
  /** Ends the process of the call that is under way. */
  abort: object;
  input: { data: string; typed: boolean };
  resize: TerminalSize;
  toolData: { id: number; data: string | null };
  /** The work since a tree. The runner has the trees in `saved` already. */
  capture: { since: string; isLast: boolean; saved: string[] };
  record: object;
  /** Removes all traces of the task. False if that cannot be done. */
  reset: object;
}

export const WORKER_REPLIES = {
  hello: z.object({ folder: line, home: line, node: line, git: line }),
  inspect: z
    .array(
      z.object({
        name: z.enum(BUILT_IN_NAMES),
        version: line.nullable(),
        loggedIn: z.boolean().nullable(),
      }),
    )
    .max(BUILT_IN_NAMES.length),
  init: nothing,
  write: nothing,
  link: nothing,
  read: base64,
  open: z.object({ path: line }),
  recover: z.object({ path: line }),
  update: nothing,
  become: nothing,
  settle: nothing,
  setRef: nothing,
  openMerge: nothing,
  concludeMerge: z
    .array(
      z.object({
        path: line,
        why: z.enum(['markers', 'aborted', 'no-side-chosen', 'both-sides-dropped']),
      }),
    )
    .max(10_000),
  run: commandEnd,
  check: z.array(commandEnd).min(1),
  session: sessionEnd,
  finish: nothing,
  abort: nothing,
  input: nothing,
  resize: nothing,
  toolData: nothing,
  capture: captured,
  /** The agent's own record of the latest session. Its path is from the home folder. */
  record: z.object({ id: sessionId, path: line, stamp: line }).nullable(),
  reset: z.boolean(),
} satisfies Record<keyof WorkerParams, z.ZodType>;

export type WorkerMethod = keyof WorkerParams;
export type WorkerReply<M extends WorkerMethod> = z.infer<(typeof WORKER_REPLIES)[M]>;

/** What a worker may ask while a call of the runner's is under way. */
export const RUNNER_PARAMS = {
  print: z.object({ text }),
  warn: warning,
  update: sessionUpdate,
  spawned: z.object({}),
  output: z.object({ data: z.string().max(CHUNK_BYTES) }),
  /** Is answered with the process's output as plain text. */
  exited: exit,
  /** Null data closes the connection. */
  toolData: z.object({ server: line, id: z.int(), data: base64.nullable() }),
};

export type RunnerMethod = keyof typeof RUNNER_PARAMS;
export type RunnerParams<M extends RunnerMethod> = z.infer<(typeof RUNNER_PARAMS)[M]>;
export type RunnerHandlers = { [M in RunnerMethod]: (params: RunnerParams<M>) => unknown };

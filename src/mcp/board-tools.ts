import { randomUUID } from 'node:crypto';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod';
import { claimTask, completeTask, releaseTask, type Completed } from '../board/claims';
import { updateTask } from '../board/edits';
import { isOwnTask, ownTaskIn, refuseOwnTask } from '../board/session';
import type { BoardStore } from '../board/store';
import {
  compareIds,
  DEFAULT_LEASE_MS,
  STATUSES,
  type BoardSnapshot,
  type BoardTask,
  type BoardTaskStatus,
  type TaskId,
} from '../board/task';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { shorten } from '../common/words';
import { Leases } from './leases';
import { cursor, firstPage, pageOfText, READS, reply, WRITES } from './replies';

const id = z.union([z.number(), z.string()]);
const taskId = { task_id: id.optional(), id: id.optional().describe('Same as task_id.') };
const blockers = {
  blocked_by: z.array(id).optional().describe('The ids of all tasks that must be completed first.'),
  blockedBy: z.array(id).optional().describe('Same as blocked_by.'),
};
const owner = z.string().optional().describe('By default, this session.');

type Meta = Record<string, unknown> | undefined;

interface TaskIdArguments {
  task_id?: TaskId;
  id?: TaskId;
}

export function addBoardTools(
  server: McpServer,
  open: () => Promise<BoardStore>,
  env: Environment,
): void {
  const leases = new Leases(DEFAULT_LEASE_MS);
  const ownTask = ownTaskIn(env);
  const ownId = env.CLAUDE_CODE_SESSION_ID ?? randomUUID();

  /** A session keeps its name when it is resumed. Codex tells its id with each call. */
  const sessionName = (meta: Meta): string => {
    const session = typeof meta?.threadId === 'string' ? meta.threadId : ownId;
    return `${server.server.getClientVersion()?.name.slice(0, 40) ?? 'agent'}-${session.slice(-8)}`;
  };
  const editableId = async (store: BoardStore, args: TaskIdArguments): Promise<TaskId> => {
    const id = idIn(args);
    if (String(id) === ownTask) refuseOwnTask(env, await store.get(id));
    return id;
  };
  const defaultBlockers = async (store: BoardStore): Promise<TaskId[]> => {
    const tasks = ownTask === null ? [] : (await store.read()).tasks;
    return tasks.filter((task) => isOwnTask(env, task)).map(({ id }) => id);
  };
  const ownerFor = (id: TaskId | undefined, given: string | undefined, meta: Meta): string =>
    given || ((id === undefined ? undefined : leases.ownerOf(id)) ?? sessionName(meta));
  const trackLease = (store: BoardStore, task: BoardTask): void => {
    if (task.status === 'in_progress' && task.owner) leases.keep(store, task.id, task.owner);
    else leases.forget(task.id);
  };

  server.registerTool(
    'task_create',
    {
      description:
        'Add a task to the board. Whoever does it sees only its subject and description. ' +
        (ownTask === null
          ? 'Cycles and unknown blockers are refused.'
          : `Without blocked_by it waits for your own task, ${ownTask}, and starts from your work.`),
      inputSchema: z.strictObject({
        subject: z.string(),
        description: z.string().optional(),
        ...blockers,
      }),
      annotations: WRITES,
    },
    ({ subject, description, ...args }) =>
      reply(async () => {
        const store = await open();
        const blockedBy = args.blocked_by ?? args.blockedBy ?? (await defaultBlockers(store));
        return briefTask(await store.create({ subject, description, blockedBy }));
      }),
  );

  server.registerTool(
    'task_update',
    {
      description:
        'Change a task. If one change is refused, none is made. The status in_progress claims it, completed ' +
        'completes it, and pending releases it. An owner without a status claims it too.',
      inputSchema: z.strictObject({
        ...taskId,
        status: z.enum(STATUSES).optional(),
        owner,
        ...blockers,
        subject: z.string().optional(),
        description: z.string().optional(),
      }),
      annotations: WRITES,
    },
    ({ subject, description, ...args }, { _meta }) =>
      reply(async () => {
        const store = await open();
        const id = await editableId(store, args);
        const status = args.status ?? (args.owner ? 'in_progress' : undefined);
        const owner = ownerFor(id, args.owner, _meta);
        const edit = { subject, description, blockedBy: args.blocked_by ?? args.blockedBy };
        const outcome = await store.change((board): Completed => {
          const task = updateTask(board, id, edit);
          if (status === 'completed') return completeTask(board, id, { owner });
          if (status === 'pending') return { task: releaseTask(board, id), unblocked: [] };
          return { task: status ? claimTask(board, { id, owner }) : task, unblocked: [] };
        });
        if (status) trackLease(store, outcome.task);
        return status === 'completed' ? completedReply(outcome) : briefTask(outcome.task);
      }),
  );

  server.registerTool(
    'task_list',
    {
      description: 'List the tasks of the board, a page at a time.',
      inputSchema: z.strictObject({
        status_filter: z.enum(STATUSES).optional(),
        ready: z.boolean().optional().describe('True for only those that can be claimed now.'),
        cursor,
      }),
      annotations: READS,
    },
    ({ status_filter: status, ready, cursor }) =>
      reply(async () =>
        taskPage(await (await open()).read(), { status, ready: ready || undefined, cursor }),
      ),
  );

  server.registerTool(
    'task_get',
    {
      description: 'Read one task, with its description.',
      inputSchema: z.strictObject({ ...taskId, cursor }),
      annotations: READS,
    },
    (args) => reply(async () => fullTask(await (await open()).get(idIn(args)), args.cursor)),
  );

  server.registerTool(
    'task_claim',
    {
      description:
        'Take a task before working on it, so that nobody else does; without task_id, the next ' +
        'ready one. The claim is renewed until this session ends.',
      inputSchema: z.strictObject({ ...taskId, owner }),
      annotations: WRITES,
    },
    (args, { _meta }) =>
      reply(async () => {
        const [store, id] = [await open(), args.task_id ?? args.id];
        const task = await store.claim({ id, owner: ownerFor(id, args.owner, _meta) });
        trackLease(store, task);
        return fullTask(task);
      }),
  );

  server.registerTool(
    'task_complete',
    {
      description:
        'Mark a task as completed. You cannot undo this. Lists the tasks that became ready.',
      inputSchema: z.strictObject({ ...taskId, owner }),
      annotations: WRITES,
    },
    (args, { _meta }) =>
      reply(async () => {
        const store = await open();
        const id = await editableId(store, args);
        const completed = await store.complete(id, { owner: ownerFor(id, args.owner, _meta) });
        leases.forget(id);
        return completedReply(completed);
      }),
  );

  server.registerTool(
    'task_release',
    {
      description: 'Give up the claim on a task, so that someone else can take it.',
      inputSchema: z.strictObject(taskId),
      annotations: WRITES,
    },
    (args) =>
      reply(async () => {
        const store = await open();
        const task = await store.release(await editableId(store, args));
        leases.forget(task.id);
        return briefTask(task);
      }),
  );
}

function idIn({ task_id, id }: TaskIdArguments): TaskId {
  const given = task_id ?? id;
  if (given !== undefined) return given;
  throw new Problem('usage', 'No task id was given.', 'Give its id as task_id.', 'invalid');
}

function completedReply({ task, unblocked }: Completed): object {
  return { task: briefTask(task), unblocked: [], ...idList('unblocked', unblocked) };
}

const SUBJECT_LENGTH = 200;
const IDS_SHOWN = 30;
const PROBLEMS_SHOWN = 3;

/** A task in a list, or after a change. What is empty is left out. */
export function briefTask(task: BoardTask): object {
  const { id, status, ready, owner, blockedBy, openBlockers } = task;
  return {
    id,
    subject: shorten(task.subject, SUBJECT_LENGTH),
    status,
    ...(ready && { ready }),
    ...(owner !== null && { owner }),
    ...idList('blockedBy', blockedBy),
    ...idList('openBlockers', openBlockers),
  };
}

/** All that is needed to work on it. A long description goes on at `next_cursor`. */
function fullTask(task: BoardTask, cursor?: string): object {
  const { subject, description, leaseExpiresAt, commit } = task;
  // What does not fit the subject's field must still be there to read.
  const text = subject.length > SUBJECT_LENGTH ? `${subject}\n\n${description}` : description;
  const { page, next } = pageOfText(text, cursor);
  return {
    ...briefTask(task),
    description: page,
    ...(leaseExpiresAt !== null && { leaseExpiresAt }),
    ...(commit !== null && { commit }),
    next_cursor: next,
  };
}

/** The cursor is the last id shown, so no task is missed or repeated while the board changes. */
function taskPage(
  { tasks, problems }: BoardSnapshot,
  { status, ready, cursor }: { status?: BoardTaskStatus; ready?: boolean; cursor?: string },
): object {
  const matching = tasks.filter(
    (task) => task.status === (status ?? task.status) && task.ready === (ready ?? task.ready),
  );
  const rest = cursor ? matching.filter(({ id }) => compareIds(id, cursor) > 0) : matching;
  const page = firstPage(rest, briefTask);
  const shown = problems.slice(0, PROBLEMS_SHOWN).map(({ message }) => shorten(message, 300));
  return {
    total: matching.length,
    tasks: page,
    ...(page.length < rest.length && { next_cursor: String(rest[page.length - 1]?.id) }),
    ...(problems.length > 0 && { problemCount: problems.length, problems: shown }),
  };
}

/** A list that is cut short comes with its true length. */
function idList(name: string, ids: readonly unknown[]): object {
  if (ids.length === 0) return {};
  const count = ids.length > IDS_SHOWN && { [`${name}Count`]: ids.length };
  return { [name]: ids.slice(0, IDS_SHOWN), ...count };
}

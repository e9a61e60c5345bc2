import { randomUUID } from 'node:crypto';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod';
import { claimTask, completeTask, releaseTask, type Completed } from '../board/claims';
import { updateTask } from '../board/edits';
import { isOwnTask, ownTaskIn, refuseOwnTask } from '../board/session';
import type { BoardStore } from '../board/store';
import { DEFAULT_LEASE_MS, STATUSES, type BoardTask, type TaskId } from '../board/task';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import { briefTask, idList, taskPage, wholeTask } from './board-replies';
import { Leases } from './leases';
import { reply } from './replies';
import { cursor, READS, WRITES } from './tool-parts';

const id = z.union([z.number(), z.string()]);
const target = { task_id: id.optional(), id: id.optional().describe('Same as task_id.') };
const blockers = {
  blocked_by: z.array(id).optional().describe('The ids of all tasks that must be completed first.'),
  blockedBy: z.array(id).optional().describe('Same as blocked_by.'),
};
const owner = z.string().optional().describe('By default, this session.');

type Meta = Record<string, unknown> | undefined;

interface Target {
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
  const changeable = async (store: BoardStore, args: Target): Promise<TaskId> => {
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
  const followClaim = (store: BoardStore, task: BoardTask): void => {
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
        'Change a task, wholly or not at all. The status in_progress claims it, completed ' +
        'completes it, and pending releases it. An owner without a status claims it too.',
      inputSchema: z.strictObject({
        ...target,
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
        const id = await changeable(store, args);
        const status = args.status ?? (args.owner ? 'in_progress' : undefined);
        const owner = ownerFor(id, args.owner, _meta);
        const edit = { subject, description, blockedBy: args.blocked_by ?? args.blockedBy };
        const outcome = await store.change((board): Completed => {
          const task = updateTask(board, id, edit);
          if (status === 'completed') return completeTask(board, id, { owner });
          if (status === 'pending') return { task: releaseTask(board, id), unblocked: [] };
          return { task: status ? claimTask(board, { id, owner }) : task, unblocked: [] };
        });
        if (status) followClaim(store, outcome.task);
        return status === 'completed' ? completion(outcome) : briefTask(outcome.task);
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
      inputSchema: z.strictObject({ ...target, cursor }),
      annotations: READS,
    },
    (args) => reply(async () => wholeTask(await (await open()).get(idIn(args)), args.cursor)),
  );

  server.registerTool(
    'task_claim',
    {
      description:
        'Take a task before working on it, so that nobody else does; without task_id, the next ' +
        'ready one. The claim is renewed for as long as this session lives.',
      inputSchema: z.strictObject({ ...target, owner }),
      annotations: WRITES,
    },
    (args, { _meta }) =>
      reply(async () => {
        const [store, id] = [await open(), args.task_id ?? args.id];
        const task = await store.claim({ id, owner: ownerFor(id, args.owner, _meta) });
        followClaim(store, task);
        return wholeTask(task);
      }),
  );

  server.registerTool(
    'task_complete',
    {
      description: 'Mark a task as completed, for good. Tells which tasks that made ready.',
      inputSchema: z.strictObject({ ...target, owner }),
      annotations: WRITES,
    },
    (args, { _meta }) =>
      reply(async () => {
        const store = await open();
        const id = await changeable(store, args);
        const completed = await store.complete(id, { owner: ownerFor(id, args.owner, _meta) });
        leases.forget(id);
        return completion(completed);
      }),
  );

  server.registerTool(
    'task_release',
    {
      description: 'Give up the claim on a task, so that someone else can take it.',
      inputSchema: z.strictObject(target),
      annotations: WRITES,
    },
    (args) =>
      reply(async () => {
        const store = await open();
        const task = await store.release(await changeable(store, args));
        leases.forget(task.id);
        return briefTask(task);
      }),
  );
}

function idIn({ task_id, id }: Target): TaskId {
  const given = task_id ?? id;
  if (given !== undefined) return given;
  throw new Problem('usage', 'No task is named.', 'Give its id as task_id.', 'invalid');
}

function completion({ task, unblocked }: Completed): object {
  return { task: briefTask(task), unblocked: [], ...idList('unblocked', unblocked) };
}

import { randomUUID } from 'node:crypto';
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import * as z from 'zod';
import { claimTask, completeTask, releaseTask, type Completed } from '../board/claims';
import { updateTask } from '../board/edits';
import { fileTask, ownTaskIn, refuseOwnTask, taskNameIn } from '../board/session';
import type { BoardStore } from '../board/store';
import {
  DEFAULT_LEASE_MS,
  recordedResultOf,
  STATUSES,
  type BoardSnapshot,
  type BoardTask,
  type TaskId,
  type TaskSettings,
} from '../board/task';
import type { Environment } from '../common/environment';
import { Problem } from '../common/problem';
import type { Repository } from '../git/repository';
import { withResults } from '../project/board-results';
import { loadBoardRules } from '../project/board-settings';
import { boardSettingsFile } from '../project/workflow-files';
import { briefTask, completedReply, fullTask, taskPage } from './board-replies';
import { Leases } from './leases';
import { cursor, READS, reply, WRITES } from './replies';

const id = z.union([z.number(), z.string()]);
const taskId = { task_id: id.optional(), id: id.optional().describe('Same as task_id.') };
const blockers = {
  blocked_by: z.array(id).optional().describe('The ids of all tasks that must be completed first.'),
  blockedBy: z.array(id).optional().describe('Same as blocked_by.'),
};
const owner = z.string().optional().describe('By default, this session.');

/** A task's other settings run commands or widen permissions, so only a person gives them. */
const settings = {
  review: z
    .boolean()
    .optional()
    .describe("True if a board run stops for a person's decision on its result."),
  manual: z.boolean().optional().describe('True if only a person can do it.'),
};

type Meta = Record<string, unknown> | undefined;

interface TaskIdArguments {
  task_id?: TaskId;
  id?: TaskId;
}

interface BoardPlace {
  open: () => Promise<BoardStore>;
  repository: () => Promise<Repository | null>;
}

export function addBoardTools(
  server: McpServer,
  { open, repository }: BoardPlace,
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
  const read = async (): Promise<BoardSnapshot> => {
    const board = await (await open()).read();
    const found = board.tasks.some(recordedResultOf) && (await repository());
    return found ? withResults(found, board) : board;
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
        blocks: z.array(id).optional().describe('The ids of tasks that must wait for this one.'),
        ...settings,
      }),
      annotations: WRITES,
    },
    ({ subject, description, blocks, ...args }, { _meta }) =>
      reply(async () => {
        const store = await open();
        const blockedBy = args.blocked_by ?? args.blockedBy;
        const input = { subject, description, blockedBy, blocks, settings: settingsIn(args) };
        const checkout = (await repository())?.checkout ?? process.cwd();
        const rules = await loadBoardRules(boardSettingsFile(checkout));
        const filer = { name: taskNameIn(env) ?? sessionName(_meta), env, rules };
        return briefTask(await store.change((board) => fileTask(board, input, filer)));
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
        ...settings,
      }),
      annotations: WRITES,
    },
    ({ subject, description, ...args }, { _meta }) =>
      reply(async () => {
        const store = await open();
        const id = await editableId(store, args);
        const status = args.status ?? (args.owner ? 'in_progress' : undefined);
        const owner = ownerFor(id, args.owner, _meta);
        const blockedBy = args.blocked_by ?? args.blockedBy;
        const edit = { subject, description, blockedBy, settings: settingsIn(args) };
        const outcome = await store.change((board): Completed => {
          const task = updateTask(board, id, edit);
          if (status && status !== 'pending') refuseManual(task);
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
      reply(async () => taskPage(await read(), { status, ready: ready || undefined, cursor })),
  );

  server.registerTool(
    'task_get',
    {
      description: 'Read one task, with its description.',
      inputSchema: z.strictObject({ ...taskId, cursor }),
      annotations: READS,
    },
    (args) =>
      reply(async () => {
        const task = await (await open()).get(idIn(args));
        const current =
          recordedResultOf(task) && (await read()).tasks.find(({ id }) => id === task.id);
        return fullTask(current || task, args.cursor);
      }),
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
        const owner = ownerFor(id, args.owner, _meta);
        const task = await store.change((board) => refuseManual(claimTask(board, { id, owner })));
        trackLease(store, task);
        return fullTask(task);
      }),
  );

  server.registerTool(
    'task_complete',
    {
      description:
        'Mark a task as completed. Only a person can undo this. Lists the tasks that became ready.',
      inputSchema: z.strictObject({ ...taskId, owner }),
      annotations: WRITES,
    },
    (args, { _meta }) =>
      reply(async () => {
        const store = await open();
        const id = await editableId(store, args);
        const completed = await store.change((board) => {
          refuseManual(board.view(id));
          return completeTask(board, id, { owner: ownerFor(id, args.owner, _meta) });
        });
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

function settingsIn({
  review,
  manual,
}: {
  review?: boolean;
  manual?: boolean;
}): TaskSettings | undefined {
  if (review === undefined && manual === undefined) return undefined;
  return { review, manual: manual === false ? null : manual };
}

function refuseManual(task: BoardTask): BoardTask {
  if (!task.manual) return task;
  const cause = `Task ${task.id} is manual: only a person does it, and completes it.`;
  throw new Problem('manual', cause, 'Take another task.');
}

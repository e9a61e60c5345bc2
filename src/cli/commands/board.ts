import { resolve } from 'node:path';
import { ownTaskIn, refuseOwnTask } from '../../board/session';
import { boardOf, BoardStore } from '../../board/store';
import {
  listIds,
  type BoardSnapshot,
  type BoardTask,
  type BoardTaskStatus,
} from '../../board/task';
import { Problem } from '../../common/problem';
import { findRepository } from '../../git/repository';
import { durationMs } from '../../workflow/duration';
import { answer, paintOf, writeLines, type Invocation, type OutputOptions } from '../invocation';
import { boardDrawing, problemLines, taskDetails, taskLine } from '../view/board';
import { oneLine } from '../view/text';

interface BoardOptions extends OutputOptions {
  dir?: string;
}

interface EditOptions extends BoardOptions {
  subject?: string;
  description?: string;
  /** `true` is the flag without an id. */
  blockedBy?: string[] | true;
}

export async function create(
  cli: Invocation,
  subject: string,
  options: EditOptions,
): Promise<void> {
  const { description } = options;
  const store = await open(cli, options);
  show(cli, await store.create({ subject, description, blockedBy: blockersIn(options) }), options);
}

export async function list(
  cli: Invocation,
  options: BoardOptions & { status?: BoardTaskStatus; ready?: boolean },
): Promise<void> {
  const tasks = (await read(cli, options)).tasks.filter(
    ({ status, ready }) => status === (options.status ?? status) && (ready || !options.ready),
  );
  answer(cli, options, tasks, (paint) =>
    tasks.length > 0 ? tasks.map((task) => taskLine(task, paint)) : ['No tasks.'],
  );
}

export async function get(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  const task = await (await open(cli, options)).get(id);
  answer(cli, options, task, (paint) => taskDetails(task, paint));
}

export async function update(cli: Invocation, id: string, options: EditOptions): Promise<void> {
  const { subject, description } = options;
  const edit = { subject, description, blockedBy: blockersIn(options) };
  if (Object.values(edit).every((value) => value === undefined)) {
    const remedy = 'Give --subject, --description or --blocked-by.';
    throw new Problem('usage', 'There is nothing to change.', remedy, 'invalid');
  }
  show(cli, await (await openToChange(cli, id, options)).update(id, edit), options);
}

export async function claim(
  cli: Invocation,
  id: string | undefined,
  options: BoardOptions & { owner: string; lease?: string },
): Promise<void> {
  const { owner, lease } = options;
  const leaseMs = lease === undefined ? undefined : durationMs(lease);
  if (leaseMs === null) {
    const remedy = 'Give one such as 90s, 30m or 2h, of at most 24 days.';
    throw new Problem('usage', `--lease ${lease ?? ''} is not a duration.`, remedy, 'invalid');
  }
  const task = await (await open(cli, options)).claim({ id, owner, leaseMs });
  answer(cli, options, task, (paint) => taskDetails(task, paint));
}

export async function complete(
  cli: Invocation,
  id: string,
  options: BoardOptions & { owner?: string },
): Promise<void> {
  const store = await openToChange(cli, id, options);
  const { task, unblocked } = await store.complete(id, { owner: options.owner });
  answer(cli, options, { task, unblocked }, (paint) => [
    taskLine(task, paint),
    ...(unblocked.length > 0 ? [oneLine(`Now ready: ${listIds(unblocked)}`)] : []),
  ]);
}

export async function release(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  show(cli, await (await openToChange(cli, id, options)).release(id), options);
}

export async function remove(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  const task = await (await openToChange(cli, id, options)).delete(id);
  answer(cli, options, task, () => [oneLine(`Deleted task ${task.id}: ${task.subject}`)]);
}

export async function render(cli: Invocation, options: BoardOptions): Promise<void> {
  const board = await read(cli, options);
  const lines = board.tasks.length > 0 ? boardDrawing(board.tasks, paintOf(cli)) : ['No tasks.'];
  answer(cli, options, { ...board, graph: `${lines.join('\n')}\n` }, () => lines);
}

async function open(cli: Invocation, { dir }: BoardOptions): Promise<BoardStore> {
  if (dir !== undefined) return new BoardStore(resolve(cli.cwd, dir));
  return boardOf(await findRepository(cli.cwd));
}

async function openToChange(
  cli: Invocation,
  id: string,
  options: BoardOptions,
): Promise<BoardStore> {
  const store = await open(cli, options);
  if (ownTaskIn(cli.env) === id) refuseOwnTask(cli.env, await store.get(id));
  return store;
}

async function read(cli: Invocation, options: BoardOptions): Promise<BoardSnapshot> {
  const board = await (await open(cli, options)).read();
  writeLines(cli.stderr, problemLines(board));
  return board;
}

function blockersIn({ blockedBy }: EditOptions): string[] | undefined {
  if (blockedBy === true) return [];
  return blockedBy?.flatMap((ids) => ids.split(',').map((id) => id.trim())).filter(Boolean);
}

function show(cli: Invocation, task: BoardTask, options: BoardOptions): void {
  answer(cli, options, task, (paint) => [taskLine(task, paint)]);
}

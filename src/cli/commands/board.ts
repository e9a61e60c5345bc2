import { resolve } from 'node:path';
import { ownTaskIn, refuseOwnTask } from '../../board/session';
import { boardOf, BoardStore } from '../../board/store';
import { listIds, type BoardSnapshot, type BoardTask, type Status } from '../../board/task';
import { currentEnvironment } from '../../common/environment';
import { Problem } from '../../common/problem';
import { findRepository } from '../../git/repository';
import { durationMs } from '../../workflow/duration';
import { answer, writeLines, type OutputOptions } from '../output';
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

export async function create(subject: string, options: EditOptions): Promise<void> {
  const { description } = options;
  const store = await open(options);
  show(await store.create({ subject, description, blockedBy: blockersIn(options) }), options);
}

export async function list(
  options: BoardOptions & { status?: Status; ready?: boolean },
): Promise<void> {
  const tasks = (await read(options)).tasks.filter(
    ({ status, ready }) => status === (options.status ?? status) && (ready || !options.ready),
  );
  answer(options, tasks, () => (tasks.length > 0 ? tasks.map(taskLine) : ['No tasks.']));
}

export async function get(id: string, options: BoardOptions): Promise<void> {
  const task = await (await open(options)).get(id);
  answer(options, task, () => taskDetails(task));
}

export async function update(id: string, options: EditOptions): Promise<void> {
  const { subject, description } = options;
  const edit = { subject, description, blockedBy: blockersIn(options) };
  if (Object.values(edit).every((value) => value === undefined)) {
    const remedy = 'Give --subject, --description or --blocked-by.';
    throw new Problem('usage', 'There is nothing to change.', remedy, 'invalid');
  }
  show(await (await openToChange(id, options)).update(id, edit), options);
}

export async function claim(
  id: string | undefined,
  options: BoardOptions & { owner: string; lease?: string },
): Promise<void> {
  const { owner, lease } = options;
  const leaseMs = lease === undefined ? undefined : durationMs(lease);
  if (leaseMs === null) {
    const remedy = 'Give one such as 90s, 30m or 2h, of at most 24 days.';
    throw new Problem('usage', `--lease ${lease ?? ''} is not a duration.`, remedy, 'invalid');
  }
  const task = await (await open(options)).claim({ id, owner, leaseMs });
  answer(options, task, () => taskDetails(task));
}

export async function complete(
  id: string,
  options: BoardOptions & { owner?: string },
): Promise<void> {
  const store = await openToChange(id, options);
  const { task, unblocked } = await store.complete(id, { owner: options.owner });
  answer(options, { task, unblocked }, () => [
    taskLine(task),
    ...(unblocked.length > 0 ? [oneLine(`Now ready: ${listIds(unblocked)}`)] : []),
  ]);
}

export async function release(id: string, options: BoardOptions): Promise<void> {
  show(await (await openToChange(id, options)).release(id), options);
}

export async function remove(id: string, options: BoardOptions): Promise<void> {
  const task = await (await openToChange(id, options)).delete(id);
  answer(options, task, () => [oneLine(`Deleted task ${task.id}: ${task.subject}`)]);
}

export async function render(options: BoardOptions): Promise<void> {
  const board = await read(options);
  const lines = board.tasks.length > 0 ? boardDrawing(board.tasks) : ['No tasks.'];
  answer(options, { ...board, graph: `${lines.join('\n')}\n` }, () => lines);
}

async function open({ dir }: BoardOptions): Promise<BoardStore> {
  if (dir !== undefined) return new BoardStore(resolve(dir));
  return boardOf(await findRepository(process.cwd()));
}

async function openToChange(id: string, options: BoardOptions): Promise<BoardStore> {
  const [store, env] = [await open(options), currentEnvironment()];
  if (ownTaskIn(env) === id) refuseOwnTask(env, await store.get(id));
  return store;
}

async function read(options: BoardOptions): Promise<BoardSnapshot> {
  const board = await (await open(options)).read();
  writeLines(process.stderr, problemLines(board));
  return board;
}

function blockersIn({ blockedBy }: EditOptions): string[] | undefined {
  if (blockedBy === true) return [];
  return blockedBy?.flatMap((ids) => ids.split(',').map((id) => id.trim())).filter(Boolean);
}

function show(task: BoardTask, options: BoardOptions): void {
  answer(options, task, () => [taskLine(task)]);
}

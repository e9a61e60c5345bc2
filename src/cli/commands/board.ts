import { reopenTask } from '../../board/claims';
import { approveTask, createTask, markLanded, updateTask, withSettings } from '../../board/edits';
import { fileTask, ownTaskIn, refuseOwnTask } from '../../board/session';
import {
  isUnlanded,
  listIds,
  recordedResultOf,
  type BoardSnapshot,
  type BoardTask,
  type BoardTaskStatus,
  type TaskSettings,
} from '../../board/task';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { inspectBoard } from '../../project/board-inspection';
import { withResults } from '../../project/board-results';
import { loadBoardRules, readOwnSettings } from '../../project/board-settings';
import { durationMs } from '../../workflow/duration';
import { answer, paintOf, writeLines, type Invocation } from '../invocation';
import { openBoard, refuseInTask, type BoardOptions, type OpenBoard } from '../open-board';
import { boardDrawing, problemLines, taskDetails, taskLine } from '../view/board';
import { oneLine } from '../view/text';

interface EditOptions extends BoardOptions {
  subject?: string;
  description?: string;
  /** `true` is the flag without an id. */
  blockedBy?: string[] | true;
  agent?: string;
  model?: string;
  mode?: string;
  check?: string[];
  review?: boolean;
  manual?: boolean;
}

export async function create(
  cli: Invocation,
  subject: string,
  options: EditOptions & { id?: string; blocks?: string[] },
): Promise<void> {
  const { id, description } = options;
  const opened = await openBoard(cli, options);
  const settings = await checkedSettings(opened, options, null);
  const [blockedBy, blocks] = [idsIn(options.blockedBy), idsIn(options.blocks)];
  const input = { id, subject, description, blockedBy, blocks, settings };
  const [name, rules] = [opened.task, await loadBoardRules(opened.settingsFile)];
  const task = await opened.store.change((board) =>
    name === null
      ? createTask(board, { ...input, ids: rules.ids })
      : fileTask(board, input, { name, rules, env: cli.env }),
  );
  show(cli, task, options);
}

export async function list(
  cli: Invocation,
  options: BoardOptions & { status?: BoardTaskStatus; ready?: boolean; unlanded?: boolean },
): Promise<void> {
  const tasks = (await read(cli, options)).tasks.filter(
    (task) =>
      task.status === (options.status ?? task.status) &&
      (task.ready || !options.ready) &&
      (isUnlanded(task) || !options.unlanded),
  );
  answer(cli, options, tasks, (paint) =>
    tasks.length > 0 ? tasks.map((task) => taskLine(task, paint)) : ['No tasks.'],
  );
}

export async function get(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  const opened = await openBoard(cli, options);
  const task = await withLanding(opened, await opened.store.get(id));
  answer(cli, options, task, (paint) => taskDetails(task, paint));
}

export async function update(
  cli: Invocation,
  id: string,
  options: EditOptions & { landed?: true },
): Promise<void> {
  const { subject, description, landed } = options;
  const opened = await openToChange(cli, id, options);
  const settings = await checkedSettings(opened, options, id);
  const edit = { subject, description, blockedBy: idsIn(options.blockedBy), settings };
  if (!landed && Object.values(edit).every((value) => value === undefined)) {
    const remedy = `Give --subject, --description, --blocked-by or a setting. ${plaitCommand('board', 'update', '--help')} lists them.`;
    throw new Problem('usage', 'There is nothing to change.', remedy, 'invalid');
  }
  if (landed) refuseInTask(opened, 'say that a result has landed');
  const task = await opened.store.change((board) => {
    if (landed) markLanded(board, id);
    return updateTask(board, id, edit);
  });
  show(cli, await withLanding(opened, task), options);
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
  const task = await (await openBoard(cli, options)).store.claim({ id, owner, leaseMs });
  answer(cli, options, task, (paint) => taskDetails(task, paint));
}

export async function complete(
  cli: Invocation,
  id: string,
  options: BoardOptions & { owner?: string },
): Promise<void> {
  const opened = await openToChange(cli, id, options);
  if (opened.task !== null && (await opened.store.get(id)).manual)
    refuseInTask(opened, 'complete a manual task');
  const { task, unblocked } = await opened.store.complete(id, { owner: options.owner });
  answer(cli, options, { task, unblocked }, (paint) => [
    taskLine(task, paint),
    ...(unblocked.length > 0 ? [oneLine(`Now ready: ${listIds(unblocked)}`)] : []),
  ]);
}

export async function release(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  show(cli, await (await openToChange(cli, id, options)).store.release(id), options);
}

export async function reopen(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  const opened = await openBoard(cli, options);
  refuseInTask(opened, 'take back a completion');
  const { task, commit, after } = await opened.store.change((board) => ({
    commit: board.get(id).commit,
    task: reopenTask(board, id),
    after: board.dependentsOf(id).filter(({ status }) => status === 'completed'),
  }));
  answer(cli, options, task, (paint) => [
    taskLine(task, paint),
    ...(commit
      ? [`Its result was ${commit.slice(0, 10)}. The next \`plait board run\` does it again.`]
      : []),
    ...(after.length > 0
      ? [oneLine(`Still completed after it: ${listIds(after.map((it) => it.id))}`)]
      : []),
  ]);
}

export async function approve(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  const opened = await openBoard(cli, options);
  refuseInTask(opened, 'approve a task');
  show(cli, await opened.store.change((board) => approveTask(board, id)), options);
}

export async function remove(cli: Invocation, id: string, options: BoardOptions): Promise<void> {
  const task = await (await openToChange(cli, id, options)).store.delete(id);
  answer(cli, options, task, () => [oneLine(`Deleted task ${task.id}: ${task.subject}`)]);
}

export async function render(cli: Invocation, options: BoardOptions): Promise<void> {
  const board = await read(cli, options);
  const lines = board.tasks.length > 0 ? boardDrawing(board.tasks, paintOf(cli)) : ['No tasks.'];
  answer(cli, options, { ...board, graph: `${lines.join('\n')}\n` }, () => lines);
}

async function openToChange(
  cli: Invocation,
  id: string,
  options: BoardOptions,
): Promise<OpenBoard> {
  const opened = await openBoard(cli, options);
  if (ownTaskIn(cli.env) === id) refuseOwnTask(cli.env, await opened.store.get(id));
  return opened;
}

async function read(cli: Invocation, options: BoardOptions): Promise<BoardSnapshot> {
  const { store, repository, settingsFile } = await openBoard(cli, options);
  const board = await inspectBoard(await store.read(), settingsFile, repository);
  writeLines(cli.stderr, problemLines(board));
  return board;
}

/** Only the other results tell of one that was squashed together with them. */
async function withLanding({ store, repository }: OpenBoard, task: BoardTask): Promise<BoardTask> {
  if (!repository || recordedResultOf(task) === null) return task;
  const { tasks } = await withResults(repository, await store.read());
  return { ...task, landed: tasks.some(({ id, landed }) => id === task.id && landed) };
}

/** The changes that the flags ask for, if any. `id` is null for a new task. */
async function checkedSettings(
  opened: OpenBoard,
  { agent, model, mode, check, review, manual }: EditOptions,
  id: string | null,
): Promise<TaskSettings | undefined> {
  const commands = check?.filter((command) => command.trim() !== '');
  const checks = commands && (commands.length > 1 ? commands : (commands[0] ?? ''));
  const risky = Object.entries({ agent, model, mode, check: checks }).filter(
    ([, it]) => it !== undefined,
  );
  if (risky.length > 0) refuseInTask(opened, 'choose an agent, a model, a mode or a check');
  if (risky.length === 0 && review === undefined && manual === undefined) return undefined;
  const changes = {
    ...Object.fromEntries(risky.map(([key, value]) => [key, value || null])),
    review,
    manual: manual === false ? null : manual,
  };
  if (risky.length === 0) return changes;
  const plait = withSettings(id === null ? {} : (await opened.store.get(id)).plait, changes);
  const [own] = (await readOwnSettings(opened.settingsFile, [{ id: id ?? 'new', plait }])).values();
  if (own instanceof Problem)
    throw new Problem(own.code, own.message, 'Nothing was changed.', 'invalid');
  return changes;
}

function idsIn(given: string[] | true | undefined): string[] | undefined {
  if (given === true) return [];
  return given?.flatMap((ids) => ids.split(',').map((id) => id.trim())).filter(Boolean);
}

function show(cli: Invocation, task: BoardTask, options: BoardOptions): void {
  answer(cli, options, task, (paint) => [taskLine(task, paint)]);
}

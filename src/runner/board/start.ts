import { relative, resolve } from 'node:path';
import { BOARD_FOLDER, BoardStore } from '../../board/store';
import {
  listIds,
  nodeOf,
  type BoardProblem,
  type BoardSnapshot,
  type BoardTask,
} from '../../board/task';
import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import type { Run } from '../../engine/model';
import { createRun } from '../../engine/reduce';
import type { Plan, RunHeader } from '../../plan/spec';
import type { Params } from '../../protocol/requests';
import { upstreamOf } from '../../workflow/graph';
import { MAX_TASKS } from '../../workflow/limits';
import type { Runs } from '../runs';
import { boardPlan, unlandedTasksOf, type BoardPlan } from './plan';
import { landedBefore, otherResultsOf, unnoticedLandings } from './results';
import { settingsOf, tasksInReach } from './specs';
import { syncStatesOf } from './sync';

/** How many tasks may join a run, unless `--max-tasks` says otherwise. */
const ROOM_TO_GROW = 50;

export interface BoardStart extends Omit<BoardPlan, 'heldBack'> {
  /** The tasks whose results come from other runs, and land with this one. */
  carried: string[];
  warnings: (Problem | BoardProblem)[];
}

/** What `board run` asks for. `blank` is the plan of the settings file: a template and the integration. */
export async function planBoardRun(
  runs: Runs,
  { blank, header, current }: { blank: Plan; header: RunHeader; current: Run | undefined },
  { board: options, keepSelection, file, tasks: targets }: Params<'run'>,
): Promise<BoardStart> {
  const [template, integration] = blank.tasks;
  if (!template || !integration) throw new Error('The settings gave no template for tasks.');
  const { repository } = runs.services;
  const { mainCheckout } = repository;
  const folder = folderFor(current, options?.folder && relative(mainCheckout, options.folder));

  const last = runs.findReadable(header.workflow);
  await last?.source?.catchUp();
  const board = await new BoardStore(resolve(mainCheckout, folder)).read();
  const run = current ?? createRun(header);
  const own = await settingsOf(file, tasksInReach(board, run), template, blank.settings.agents);
  const landed = (): string[] => landedBefore(runs, run);
  const results = await otherResultsOf(repository, run, {
    board,
    folder,
    landed,
    status: current && last?.status,
    unnoticed: await unnoticedLandings(repository, run, board),
  });

  const accepted = [...syncStatesOf(run).values()].filter(({ kind }) => kind === 'accepted').length;
  const kept = keepSelection ? current?.settings.board?.maxTasks : undefined;
  const limit = kept ?? Math.min(MAX_TASKS, accepted + (options?.maxTasks ?? Infinity));
  const settings = { ...blank.settings, board: { folder, maxTasks: limit, template } };
  const parts = { run, board, settings, integration, own, results, asked: true };
  const { plan, base, events, heldBack } = boardPlan({
    ...parts,
    replaced: current ? undefined : last?.run,
  });

  const members = new Set(plan.tasks.slice(0, -1).map(({ id }) => id));
  const unlanded = unlandedTasksOf(parts);
  const carried = settings.integration ? unlanded.map(({ id }) => String(id)) : [];
  const leftOut = board.tasks.filter(
    (it) => it.status !== 'completed' && !members.has(String(it.id)),
  );
  refuseLeftOut(targets, leftOut, heldBack);
  const [obstacle] = heldBack.values();
  if (!current && members.size + carried.length === 0) throw obstacle ?? nothingToRun(board);

  const maxTasks =
    (kept ?? options?.maxTasks) ? limit : Math.min(limit, members.size + ROOM_TO_GROW);
  const ignored = board.problems.filter(({ code }) => code === 'ignored-setting');
  const stranded = !settings.integration && unlanded.length > 0 ? [notCarried(unlanded)] : [];
  return {
    plan: { ...plan, settings: { ...settings, board: { ...settings.board, maxTasks } } },
    base,
    events,
    carried,
    warnings: [...heldBack.values(), ...ignored, ...stranded],
  };
}

function folderFor(current: Run | undefined, asked: string | undefined): string {
  const own = current?.settings.board?.folder;
  if (own === undefined || own === (asked ?? own)) return own ?? asked ?? BOARD_FOLDER;
  throw new Problem(
    'other-board',
    `The current board run works on ${own}, and a repository has one at a time.`,
    `Land it with \`plait land board\`, or start a new one with ${plaitCommand('board', 'run', '--fresh', '--dir', asked ?? own)}.`,
  );
}

/** Says what keeps a task that was asked for out of the run: itself, or one of its blockers. */
function refuseLeftOut(
  targets: string[],
  leftOut: BoardTask[],
  heldBack: Map<string, Problem>,
): void {
  const needed = new Set([...targets, ...upstreamOf(leftOut.map(nodeOf), targets)]);
  for (const task of leftOut.filter((it) => needed.has(String(it.id)))) {
    const obstacle = heldBack.get(String(task.id)) ?? whyNotForRun(task);
    if (obstacle) throw obstacle;
  }
}

function whyNotForRun({ id, manual, proposed, status, owner, runId }: BoardTask): Problem | null {
  const command = (verb: string): string => plaitCommand('board', verb, String(id));
  if (proposed) {
    return new Problem(
      'proposed',
      `Task ${id} is only proposed.`,
      `Approve it with ${command('approve')}.`,
    );
  }
  if (manual) {
    const remedy = `Do it yourself, and then use ${command('complete')}.`;
    return new Problem('manual', `Task ${id} is manual: only a person does it.`, remedy);
  }
  if (status !== 'in_progress') return null;
  const cause = `Task ${id} is claimed by ${owner ?? 'someone else'}${runId ? ` (${runId})` : ''}.`;
  return new Problem(
    'claimed',
    cause,
    `If nobody is at work on it, use ${command('release')}.`,
    'invalid',
  );
}

function nothingToRun({ tasks }: BoardSnapshot): Problem {
  const open = tasks.some(({ status }) => status !== 'completed');
  return new Problem(
    'nothing-ready',
    'No task on the board is ready.',
    open
      ? '`plait board render` shows what they wait for.'
      : 'Add one with `plait board create "What to do"`.',
  );
}

function notCarried(tasks: BoardTask[]): Problem {
  return new Problem(
    'unlanded-results',
    `This run has no integration, so it does not land the results that other runs made for ${listIds(tasks.map(({ id }) => id))}.`,
    `Merge each by hand, as with \`git merge ${tasks[0]?.commit?.slice(0, 10) ?? ''}\`.`,
  );
}

import { relative, resolve } from 'node:path';
import { BOARD_FOLDER, BoardStore } from '../../board/store';
import type { BoardSnapshot } from '../../board/task';
import { Problem } from '../../common/problem';
import type { Origin } from '../../engine/events';
import type { Plan, Settings, TaskPlan } from '../../engine/plan';
import { createRun, type Run } from '../../engine/run';
import type { Params } from '../../protocol/requests';
import { lastTasksOf } from '../../workflow/graph';
import { MAX_TASKS } from '../../workflow/limits';
import { FILE_START, type Diagnostic } from '../../workflow/model';
import type { Runs } from '../live/runs';
import { branchOf } from '../names';
import { fingerprintOf } from '../plan-of';
import { EarlierResults } from './earlier-results';
import { membersOf, type Member } from './members';
import { stancesOf } from './stance';

type BoardSettings = NonNullable<Settings['board']>;

/** How many tasks may join a run, unless `--max-tasks` says otherwise. */
const ROOM_TO_GROW = 50;

/** What `board run` asks for. `blank` is the plan of the settings file: a template and the integration. */
export async function planBoardRun(
  runs: Runs,
  { blank, origin, current }: { blank: Plan; origin: Origin; current: Run | undefined },
  options: Params<'run'>['board'],
): Promise<{ plan: Plan; warnings: Diagnostic[] }> {
  const [template, integration] = blank.tasks;
  if (!template || !integration) throw new Error('The settings gave no template for tasks.');
  const { mainCheckout } = runs.services.repository;
  const folder = folderFor(current, options?.folder && relative(mainCheckout, options.folder));

  await runs.findReadable(origin.workflow)?.source?.catchUp();
  const board = await new BoardStore(resolve(mainCheckout, folder)).read();
  const run = current ?? createRun(origin);
  const accepted = [...stancesOf(run).values()].filter(({ kind }) => kind === 'accepted').length;
  const limit = Math.min(MAX_TASKS, accepted + (options?.maxTasks ?? Infinity));
  const members = membersOf(board, run, { maxTasks: limit, asked: true });
  if (!current && members.length === 0) throw nothingToRun(board);

  const earlier = new EarlierResults(runs, origin);
  await earlier.lookUp(members);
  const maxTasks = options?.maxTasks ? limit : Math.min(limit, members.length + ROOM_TO_GROW);
  const settings = { ...blank.settings, board: { folder, maxTasks, template } };
  return {
    plan: boardPlan(members, { settings, integration, origin, earlier }),
    warnings: earlier.missing.map(missingResult),
  };
}

interface PlanParts {
  settings: Settings & { board: BoardSettings };
  integration: TaskPlan;
  origin: Origin;
  earlier: EarlierResults;
}

export function boardPlan(members: Member[], parts: PlanParts): Plan {
  const { settings, integration, origin, earlier } = parts;
  const { template } = settings.board;
  const tasks = members.map(({ id, title, prompt, dependencies, commits }): TaskPlan => {
    const inherits = earlier.unlanded(commits);
    return {
      ...template,
      id,
      title,
      dependencies,
      ...(inherits.length > 0 && { inherits }),
      work: template.work.kind === 'agent' ? { ...template.work, prompt } : template.work,
      fingerprint: fingerprintOf('agent', prompt),
      branch: template.branch && branchOf(origin, id),
    };
  });
  return { settings, tasks: [...tasks, { ...integration, dependencies: lastTasksOf(tasks) }] };
}

function folderFor(current: Run | undefined, asked: string | undefined): string {
  const own = current?.settings.board?.folder;
  if (own === undefined || own === (asked ?? own)) return own ?? asked ?? BOARD_FOLDER;
  throw new Problem(
    'other-board',
    `The current board run works on ${own}, and a repository has one at a time.`,
    'Land it, or start a new one with `--fresh`.',
  );
}

function nothingToRun({ tasks }: BoardSnapshot): Problem {
  const open = tasks.some(({ status }) => status !== 'completed');
  return new Problem(
    'nothing-ready',
    'No task on the board is ready.',
    open ? '`plait board render` shows what they wait for.' : 'Add one with `plait board create`.',
  );
}

function missingResult(commit: string): Diagnostic {
  return {
    severity: 'warning',
    code: 'missing-result',
    message:
      `A completed blocker's result, ${commit}, is not in this repository, so no task starts ` +
      'from it. Unless it has landed, fetch it and run again.',
    ...FILE_START,
  };
}

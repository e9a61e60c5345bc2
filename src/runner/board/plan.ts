import { relative, resolve } from 'node:path';
import { BOARD_FOLDER, BoardStore } from '../../board/store';
import type { BoardSnapshot } from '../../board/task';
import { Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { plaitCommand } from '../../common/shell-quoting';
import type { RunEvent } from '../../engine/events';
import type { Run } from '../../engine/model';
import { createRun } from '../../engine/reduce';
import { compareWithTips } from '../../git/revisions';
import { isShared, workKeyOf } from '../../plan/from-workflow';
import { branchOf } from '../../plan/names';
import type { BoardRunSettings, Plan, RunHeader, RunSettings, TaskSpec } from '../../plan/spec';
import type { Params } from '../../protocol/requests';
import { allTasksOf } from '../../protocol/status';
import { lastTasksOf } from '../../workflow/graph';
import { MAX_TASKS } from '../../workflow/limits';
import { FILE_START, type Diagnostic } from '../../workflow/model';
import type { Runs } from '../runs';
import { membersOf, type RunMember } from './members';
import { syncStatesOf } from './sync';

/** How many tasks may join a run, unless `--max-tasks` says otherwise. */
const ROOM_TO_GROW = 50;

/** What `board run` asks for. `blank` is the plan of the settings file: a template and the integration. */
export async function planBoardRun(
  runs: Runs,
  { blank, header, current }: { blank: Plan; header: RunHeader; current: Run | undefined },
  { board: options, keepSelection }: Pick<Params<'run'>, 'board' | 'keepSelection'>,
): Promise<{ plan: Plan; warnings: Diagnostic[] }> {
  const [template, integration] = blank.tasks;
  if (!template || !integration) throw new Error('The settings gave no template for tasks.');
  const { mainCheckout } = runs.services.repository;
  const folder = folderFor(current, options?.folder && relative(mainCheckout, options.folder));

  await runs.findReadable(header.workflow)?.source?.catchUp();
  const board = await new BoardStore(resolve(mainCheckout, folder)).read();
  const run = current ?? createRun(header);
  const accepted = [...syncStatesOf(run).values()].filter(({ kind }) => kind === 'accepted').length;
  const kept = keepSelection ? current?.settings.board?.maxTasks : undefined;
  const limit = kept ?? Math.min(MAX_TASKS, accepted + (options?.maxTasks ?? Infinity));
  const members = membersOf(board, run, { maxTasks: limit, asked: true });
  if (!current && members.length === 0) throw nothingToRun(board);

  const earlier = new EarlierResults(runs, header);
  await earlier.lookUp(members);
  const maxTasks =
    (kept ?? options?.maxTasks) ? limit : Math.min(limit, members.length + ROOM_TO_GROW);
  const settings = { ...blank.settings, board: { folder, maxTasks, template } };
  return {
    plan: boardPlan(members, { settings, integration, header, earlier }),
    warnings: earlier.missing.map(missingResult),
  };
}

interface PlanParts {
  settings: RunSettings & { board: BoardRunSettings };
  integration: TaskSpec;
  header: RunHeader;
  earlier: EarlierResults;
}

export function boardPlan(members: RunMember[], parts: PlanParts): Plan {
  const { settings, integration, header, earlier } = parts;
  const { template } = settings.board;
  const tasks = members.map(({ id, title, prompt, dependencies, commits }): TaskSpec => {
    return {
      ...template,
      id,
      title,
      dependencies,
      inherits: earlier.unlanded(commits),
      work: template.work.kind === 'agent' ? { ...template.work, prompt } : template.work,
      workKey: workKeyOf('agent', prompt),
      branch: template.branch && branchOf(header, id),
    };
  });
  return { settings, tasks: [...tasks, { ...integration, dependencies: lastTasksOf(tasks) }] };
}

/** A new run may inherit a result that is built on tasks which the last run landed by themselves. */
export function earlierLandings(runs: Runs, workflow: string): RunEvent[] {
  const last = runs.findReadable(workflow)?.run;
  if (!last || last.closed === 'landed') return [];
  return last.taskLandings.map((it) => ({
    type: 'tasks-landed',
    landed: { ...it, landing: null },
  }));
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

/** Finds out which results of earlier runs a run's base lacks. Each is looked up once. */
export class EarlierResults {
  /** Commits that the repository does not have, and that are not known to have landed. */
  readonly missing: string[] = [];
  readonly #known = new Map<string, Rev | null>();
  readonly #runs: Runs;
  readonly #header: RunHeader;

  constructor(runs: Runs, header: RunHeader) {
    this.#runs = runs;
    this.#header = header;
  }

  unlanded(commits: string[]): Rev[] {
    return commits.flatMap((commit) => this.#known.get(commit) ?? []);
  }

  /** False if it knew of all their commits already. */
  async lookUp(members: RunMember[]): Promise<boolean> {
    const all = new Set(members.flatMap(({ commits }) => commits));
    const commits = [...all].filter((commit) => !this.#known.has(commit));
    if (commits.length === 0 || isShared(this.#header)) return false;

    // After a squash, only the records tell that a result has landed.
    const views = this.#runs.history(this.#header.workflow);
    const wholly = (await this.#runs.statusesOf(views))
      .filter(({ state }) => state === 'landed')
      .flatMap(allTasksOf)
      .flatMap(({ commit }) => commit ?? []);
    // What this run has landed is not in its own base.
    const inParts = views
      .filter(({ run }) => run.header.runNumber !== this.#header.runNumber)
      .flatMap(({ run }) => run.taskLandings.filter(({ landing }) => landing !== null))
      .flatMap(({ results }) => results.map(({ commit }) => commit));
    const landed = [...wholly, ...inParts];
    const tips = [this.#header.base.commit, ...landed];
    const found = await compareWithTips(this.#runs.services.repository, commits, tips);
    for (const commit of commits) this.#known.set(commit, found.notContained.get(commit) ?? null);
    this.missing.push(...found.missing.filter((commit) => !landed.includes(commit)));
    return true;
  }
}

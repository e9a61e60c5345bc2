import { posix, sep } from 'node:path';
import { recordedResultOf, type BoardSnapshot, type BoardTask } from '../../board/task';
import { parseTask } from '../../board/task-text';
import type { Rev } from '../../common/revisions';
import type { RunEvent } from '../../engine/events';
import { acceptedResultOf } from '../../engine/landings';
import { specsOf, type LandedTasks, type Run } from '../../engine/model';
import { fileAt } from '../../git/diff';
import { squashesOf } from '../../git/held-changes';
import type { Repository } from '../../git/repository';
import { compareWithTips, isAncestor, revOf } from '../../git/revisions';
import { isShared } from '../../plan/from-workflow';
import { outstandingOf, resultsOf, type Outstanding } from '../../project/board-results';
import { allTasksOf, type RunStatus } from '../../protocol/status';
import { baseTip } from '../base-branch';
import { landingsIn } from '../landed-ancestors';
import type { Runs } from '../runs';
import { isOwn } from './ownership';

// The results that other runs made, in this clone or another, as one run sees them.

export interface OtherResults extends Outstanding {
  /** Those of blockers that reached the base branch only after the run's base. */
  landedLater: Set<string>;
  /** The run's own tasks that have landed. */
  landedTasks: ReadonlySet<string>;
  /** Whether the base branch has moved since the run's base. */
  isBehind: boolean;
  /** The tip of the base branch, if the run's base can advance to it. */
  newerBase: Rev | null;
}

const NONE: OtherResults = {
  unlanded: new Map(),
  missing: new Set(),
  landedLater: new Set(),
  landedTasks: new Set(),
  isBehind: false,
  newerBase: null,
};

interface Sources {
  board: BoardSnapshot;
  /** The board's. */
  folder: string;
  /** What only this clone's journals know to have landed. */
  landed: () => string[];
  /** The run's, if it has begun. */
  status: RunStatus | undefined;
  unnoticed: LandedTasks[];
}

export async function otherResultsOf(
  repository: Repository,
  run: Run,
  { board, folder, landed, status, unnoticed }: Sources,
): Promise<OtherResults> {
  const landedTasks = new Set([
    ...[...run.taskLandings, ...unnoticed].flatMap(({ results }) =>
      results.map(({ task }) => task),
    ),
    ...(status?.tasks ?? []).flatMap((task) => (task.landed ? task.id : [])),
  ]);
  const others = board.tasks.filter((task) => recordedResultOf(task) && !isOwn(run, task));
  const hasReopened = board.tasks.some((it) => it.reopened > 0 && it.status !== 'completed');
  if ((others.length + landedTasks.size === 0 && !hasReopened) || isShared(run.header)) return NONE;
  const [base, earlier] = [run.base.commit, landed()];
  const tip = (await baseTip(repository, run)) ?? base;
  const found = await outstandingOf(repository, others, { tip, landed: earlier });
  if (tip === base) return { ...NONE, ...found, landedTasks };

  const waiting = board.tasks.filter((task) => !recordedResultOf(task));
  const blockerIds = new Set(waiting.flatMap(({ blockedBy }) => blockedBy.map(String)));
  const blockers = others.filter(
    (it) => blockerIds.has(String(it.id)) && !isOutstanding(found, it),
  );
  const unmarked = blockers.map((task) => ({ ...task, landedBy: null }));
  const atBase = await outstandingOf(repository, unmarked, {
    tip: base,
    landed: earlier,
  });
  const later: BoardTask[] = [];
  for (const task of blockers.filter((it) => isOutstanding(atBase, it))) {
    if (!(await isMarkedAt(repository, base, folder, task))) later.push(task);
  }
  const newerBase = (await isAncestor(repository, base, tip)) ? await revOf(repository, tip) : null;
  return {
    ...found,
    landedLater: new Set(resultsOf(later)),
    landedTasks,
    isBehind: true,
    newerBase,
  };
}

function isOutstanding({ unlanded, missing }: Outstanding, { commit }: BoardTask): boolean {
  return commit !== null && (unlanded.has(commit) || missing.has(commit));
}

/** Whether the board, as it was committed there, has the task's result as landed. */
async function isMarkedAt(
  repository: Repository,
  commit: string,
  folder: string,
  task: BoardTask,
): Promise<boolean> {
  const path = posix.join(folder.replaceAll(sep, '/'), task.file);
  const bytes = path.startsWith('../') ? null : await fileAt(repository, commit, path);
  try {
    const then = bytes && parseTask(task.file, new TextDecoder().decode(bytes));
    return then?.commit === task.commit && then.landed !== false;
  } catch {
    // It was broken then.
    return false;
  }
}

/** What release 0.1.0 landed. It named no result, neither in its commits nor on the board. */
export function landedBefore(runs: Runs, { header }: Run): string[] {
  return runs
    .history(header.workflow)
    .filter(({ run }) => run.closed === 'landed' && run.header.id === undefined)
    .flatMap(({ status }) => allTasksOf(status).flatMap(({ commit }) => commit ?? []));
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

/**
 * The results in the run's work that someone else has squashed onto the base branch. A merge that
 * did not know would bring back what has been changed or reverted there since.
 */
export async function unnoticedLandings(
  repository: Repository,
  run: Run,
  board: BoardSnapshot,
): Promise<LandedTasks[]> {
  const tip = await baseTip(repository, run);
  if (tip === null) return [];
  const own = tip === run.header.base.commit ? [] : run.order.file;
  const work = [
    ...specsOf(run).flatMap(({ inherits }) => inherits),
    ...own.flatMap((id) => acceptedResultOf(run, id) ?? []),
  ].map(({ commit }) => commit);
  if (work.length === 0) return [];

  const held = await landingsIn(repository, run, tip);
  const known = new Set(held.flatMap(({ results }) => results.map(({ commit }) => commit)));
  const { notContained } = await compareWithTips(repository, work, [tip]);
  const candidates = board.tasks.flatMap((task) => {
    const rev = notContained.get(recordedResultOf(task) ?? '');
    return rev && !known.has(rev.commit) ? { task: String(task.id), ...rev } : [];
  });
  const commits = candidates.map(({ commit }) => commit);
  const holders = await squashesOf(repository, commits, tip);
  return candidates.flatMap((result) => {
    const heldBy = holders.get(result.commit);
    return heldBy ? { landing: null, source: result.commit, results: [result], heldBy } : [];
  });
}

import {
  recordedResultOf,
  type BoardProblem,
  type BoardSnapshot,
  type BoardTask,
} from '../board/task';
import { OBJECT_ID } from '../common/object-id';
import { explain, Problem } from '../common/problem';
import type { Rev } from '../common/revisions';
import { plaitCommand } from '../common/shell-quoting';
import { forkPointOf, squashesOf } from '../git/held-changes';
import type { Repository } from '../git/repository';
import { compareWithTips, revOf } from '../git/revisions';
import { landedSourcesIn } from '../git/trailers';

/** The results that have not landed. */
export interface Outstanding {
  unlanded: Map<string, Rev>;
  /** Those that this clone does not have, so that it cannot tell. */
  missing: Set<string>;
}

type Result = Pick<BoardTask, 'status' | 'commit' | 'landedBy'>;

/**
 * A result has landed if `tip` has ever had its changes, or if one of `landed` is built on it. A
 * person's mark counts for good. That of `land` counts where git cannot tell, since the landing may
 * have been on another branch, or reset away.
 */
export async function outstandingOf(
  repository: Repository,
  tasks: readonly Result[],
  { tip, landed = [] }: { tip: string; landed?: readonly string[] },
): Promise<Outstanding> {
  const resultsWith = (mark: Result['landedBy']): string[] =>
    resultsOf(tasks.filter((it) => it.landedBy === mark));
  const [known, recorded] = [
    new Set([...landed, ...resultsWith('mark')]),
    new Set(resultsWith('land')),
  ];
  const asked = resultsOf(tasks).filter((commit) => !known.has(commit));
  if (asked.length === 0) return { unlanded: new Map(), missing: new Set() };
  const { missing, notContained } = await compareWithTips(repository, asked, [tip, ...known]);

  const { rest, isSure } = await withoutLandings(
    repository,
    asked.filter((it) => notContained.has(it)),
    tip,
  );
  const doubtful = isSure ? rest : rest.filter((commit) => !recorded.has(commit));
  const squashed = await squashesOf(repository, doubtful, tip);
  const unlanded = doubtful.flatMap((it) => (squashed.has(it) ? [] : (notContained.get(it) ?? [])));
  return {
    unlanded: new Map(unlanded.map((rev) => [rev.commit, rev])),
    missing: new Set(missing.filter((commit) => !recorded.has(commit))),
  };
}

/** A commit of `land` names what it has landed. Plait cannot be sure if that is not in this clone. */
async function withoutLandings(
  repository: Repository,
  results: string[],
  tip: string,
): Promise<{ rest: string[]; isSure: boolean }> {
  const fork = results.length > 0 && (await forkPointOf(repository, results, tip));
  const sources = fork
    ? [...(await landedSourcesIn(repository, fork, tip))].filter((it) => OBJECT_ID.test(it))
    : [];
  if (sources.length === 0) return { rest: results, isSure: true };
  const { missing, notContained } = await compareWithTips(
    repository,
    [...results, ...sources],
    [tip, ...sources],
  );
  return { rest: results.filter((it) => notContained.has(it)), isSure: missing.length === 0 };
}

export function resultsOf(tasks: readonly Result[]): string[] {
  return tasks.flatMap((task) => recordedResultOf(task) ?? []);
}

/** The board with what the checked-out branch has as landed, and with the tasks that lack a result to start from. */
export async function withResults(
  repository: Repository,
  board: BoardSnapshot,
): Promise<BoardSnapshot> {
  const head = resultsOf(board.tasks).length > 0 && (await revOf(repository, 'HEAD'));
  if (!head) return board;
  const { unlanded, missing } = await outstandingOf(repository, board.tasks, { tip: head.commit });
  const tasks = board.tasks.map((task) => {
    const commit = recordedResultOf(task);
    return commit ? { ...task, landed: !unlanded.has(commit) && !missing.has(commit) } : task;
  });

  const absent = new Map(
    tasks.flatMap((it) => (missing.has(recordedResultOf(it) ?? '') ? [[String(it.id), it]] : [])),
  );
  const waiting = tasks.flatMap((task): BoardProblem[] => {
    const blocker = task.blockedBy.map((id) => absent.get(String(id))).find(Boolean);
    if (!blocker || task.status !== 'pending') return [];
    return [
      { code: 'missing-result', file: task.file, message: explain(missingResult(task, blocker)) },
    ];
  });
  return { tasks, problems: [...board.problems, ...waiting] };
}

export function missingResult(task: BoardTask, blocker: BoardTask): Problem {
  return new Problem(
    'missing-result',
    `Task ${task.id} waits for the result of its blocker ${blocker.id}, ${blocker.commit?.slice(0, 10) ?? ''}, which is not in this clone.`,
    `Get it with \`plait board fetch\`, after \`plait board push\` in the clone that made it. If it has landed, pull, or say so with ${plaitCommand('board', 'update', String(blocker.id), '--landed')}.`,
  );
}

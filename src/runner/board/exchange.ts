import { resolve } from 'node:path';
import { BoardStore } from '../../board/store';
import { isUnlanded, type BoardSnapshot } from '../../board/task';
import { Problem } from '../../common/problem';
import { safeName } from '../../common/safe-name';
import { assess } from '../../engine/assess';
import { attemptOf, type Task } from '../../engine/model';
import { helperCommit } from '../../git/commits';
import { refsUnder, setRefs } from '../../git/refs';
import { fetchRefs, pushRefs, pushRemoteOf } from '../../git/remote';
import type { Repository } from '../../git/repository';
import { listRevs, resolveBase, revOf } from '../../git/revisions';
import { isShared } from '../../plan/from-workflow';
import { runIdOf } from '../../plan/names';
import { resultsOf } from '../../project/board-results';
import type { BoardExchange } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { BOARD_WORKFLOW } from '../../workflow/model';
import { refuseInsideTask, repositoryOf } from '../commands/admission';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { hasWork, isReplaced } from './sync';

// The board's files travel with the user's commits. This carries the commits that they speak of.

const REFS = 'refs/plait/board/';
/** Followed by the commit, so that no two clones ever want one ref for different things. */
const RESULTS = `${REFS}results/`;
/** Followed by a run's id and a task's. Only that run moves it. */
const WORK = `${REFS}work/`;

type Request = Params<'pushBoard'>;
type Entries = BoardExchange['results'];

export async function pushBoard(runs: Runs, request: Request): Promise<BoardExchange> {
  await refuseInsideTask(runs, request.caller);
  const repository = repositoryOf(runs, request.caller);
  const remote = await remoteFor(repository, request);
  const controller = runOn(runs, request.folder);
  await controller?.source?.catchUp();
  const board = await new BoardStore(request.folder).read();

  const wanted = resultsOf(board.tasks.filter(isUnlanded));
  const present = await listRevs(repository, ['--no-walk', '--ignore-missing'], wanted);
  const results = resultsAmong(board, new Set(present.map(({ commit }) => commit)));
  const unfinished = controller ? await unfinishedWork(controller, board) : [];
  const own = controller ? `${WORK}${runIdOf(controller.run.header)}/` : '';
  await setRefs(repository, [
    ...results.map(({ commit }): [string, string] => [`${RESULTS}${commit}`, commit]),
    ...unfinished.map(({ task, commit }): [string, string] => [`${own}${safeName(task)}`, commit]),
  ]);
  const refspecs = [
    ...(results.length > 0 ? [`${RESULTS}*:${RESULTS}*`] : []),
    ...(unfinished.length > 0 ? [`+${own}*:${own}*`] : []),
  ];
  if (refspecs.length > 0)
    await pushRefs(repository, { remote, env: request.caller.env }, ...refspecs);
  return { remote, results, unfinished };
}

export async function fetchBoard(runs: Runs, request: Request): Promise<BoardExchange> {
  const repository = repositoryOf(runs, request.caller);
  const remote = await remoteFor(repository, request);
  await fetchRefs(repository, { remote, env: request.caller.env }, `+${REFS}*:${REFS}*`);
  const controller = runOn(runs, request.folder);
  // A task that waited for a result can now join.
  await controller?.source?.catchUp();
  const board = await new BoardStore(request.folder).read();

  const open = board.tasks.filter(({ status }) => status !== 'completed');
  const ids = new Map(open.map(({ id }) => [safeName(String(id)), String(id)]));
  const own = controller && runIdOf(controller.run.header);
  const unfinished = [...(await refsUnder(repository, WORK))].flatMap(([name, commit]) => {
    const [runId, safeId = ''] = name.split('/');
    const task = ids.get(safeId);
    return task === undefined || runId === own ? [] : { task, commit };
  });
  const results = resultsAmong(board, new Set((await refsUnder(repository, RESULTS)).values()));
  return { remote, results, unfinished };
}

function runOn(runs: Runs, folder: string): RunController | null {
  const controller = runs.findReadable(BOARD_WORKFLOW);
  const own = controller?.run.settings.board?.folder;
  const isOnIt =
    own !== undefined && resolve(runs.services.repository.mainCheckout, own) === folder;
  return isOnIt ? controller : null;
}

async function remoteFor(repository: Repository, { remote }: Request): Promise<string> {
  const found =
    remote ??
    (await pushRemoteOf(repository, (await resolveBase(repository, 'HEAD')).branch ?? 'HEAD'));
  if (found !== null) return found;
  throw new Problem(
    'no-remote',
    'This repository has no remote.',
    'Add one with git, and try again.',
  );
}

function resultsAmong({ tasks }: BoardSnapshot, commits: ReadonlySet<string>): Entries {
  return tasks
    .filter(isUnlanded)
    .flatMap(({ id, commit }) =>
      commit && commits.has(commit) ? { task: String(id), commit } : [],
    );
}

async function unfinishedWork(
  controller: RunController,
  { tasks }: BoardSnapshot,
): Promise<Entries> {
  const { run } = controller;
  const entries: Entries = [];
  if (run.closed || isShared(run.header)) return entries;
  for (const task of tasks) {
    const id = String(task.id);
    const record = run.tasks.get(id);
    if (task.status === 'completed' || !record || !hasWork(run, record) || isReplaced(run, task))
      continue;
    const commit = await commitOfWork(controller, record);
    if (commit) entries.push({ task: id, commit });
  }
  return entries;
}

/** The task's files as they are now, on the commit that they began from. Null if nothing has changed. */
async function commitOfWork({ run, services }: RunController, task: Task): Promise<string | null> {
  const [{ repository, worktrees }, attempt] = [services, attemptOf(task)];
  if (!attempt) return null;
  const { workspace, checkpoint, phase, baselineTree, base } = attempt;
  const held = workspace && (await worktrees.reopen(workspace.ref));
  const saved = checkpoint === null ? phase.result : await revOf(repository, checkpoint);
  // A check's leftovers are no part of the work.
  const tree = (phase.kind === 'checking' ? null : await held?.worktree.peek()) ?? saved?.tree;
  if (tree === undefined || tree === baselineTree) return null;
  if (tree === phase.result?.tree) return phase.result.commit;

  const { baseline } = assess(run, task.spec.id);
  const parent =
    baseline?.tree === baselineTree
      ? baseline.commit
      : await helperCommit(repository, {
          tree: baselineTree,
          parents: [base.commit],
          message: 'An earlier baseline',
        });
  return helperCommit(repository, {
    tree,
    parents: [parent],
    message: `Unfinished work: ${task.spec.title}`,
  });
}

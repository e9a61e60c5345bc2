import { Problem } from '../../common/problem';
import { assess, resolutionsOf } from '../../engine/assess';
import {
  attemptOf,
  resultOf,
  taskOf,
  type Resolution,
  type Run,
  type Task,
} from '../../engine/model';
import { changedFiles, fileAt, sizeAt } from '../../git/diff';
import { mergeTree } from '../../git/merge-tree';
import { branchTip } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { isAncestor } from '../../git/revisions';
import { isShared } from '../../plan/from-workflow';
import type { Replies, ResolvedConflict } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { INTEGRATION } from '../../workflow/model';
import type { Runs } from '../runs';
import { statusOfTask } from './admission';

/** The editor itself compares nothing larger. */
const LARGEST_FILE_MIB = 50;

/**
 * What a task or the run has changed. For a task that still has its worktree, that is what the
 * worktree holds now, since that is what `accept` would take.
 */
export async function changes(runs: Runs, request: Params<'changes'>): Promise<Replies['changes']> {
  const { workflow, runNumber, task: id = INTEGRATION } = request;
  const { run, status } = runs.view(workflow, runNumber);
  const { state, reason } = statusOfTask(status, id);
  if (isShared(run.header)) {
    const cause = `${workflow} works in your checkout, so Plait has no commits to compare.`;
    throw new Problem('shared-workspace', cause, 'Use `git diff`.');
  }
  const [task, { repository }] = [taskOf(run, id), runs.services];
  const [result, ref] = [resultOf(task), attemptOf(task)?.workspace?.ref];
  const moved = id === INTEGRATION && !run.landed ? await movedTip(repository, task) : null;
  const tip = moved ?? task.branchTip?.commit;
  const held = ref && reason !== 'check' ? await runs.services.worktrees.reopen(ref) : null;
  const to =
    moved ?? (await held?.worktree.peek()) ?? result?.commit ?? (id === INTEGRATION ? tip : null);
  const from =
    id === INTEGRATION
      ? await lastBaseIn(repository, run, tip)
      : (result?.baseline ?? assess(run, id).baseline?.commit);
  if (from && to) {
    const owners = id === INTEGRATION ? run.order.file.map((each) => taskOf(run, each)) : [task];
    const resolved = new Set(owners.flatMap((owner) => resolutionsOf(run, owner)));
    const resolutions = await Promise.all([...resolved].map((it) => describe(repository, it)));
    return { from, to, files: await changedFiles(repository, from, to), resolutions };
  }
  throw new Problem(
    'no-changes-yet',
    `${id} has made nothing yet: it is ${state}.`,
    id === INTEGRATION ? 'Name a task to see its own changes.' : 'Try again once it has started.',
  );
}

export async function readFile(
  { services: { repository } }: Runs,
  { commit, path }: Params<'readFile'>,
): Promise<string | null> {
  if ((await sizeAt(repository, commit, path)) > LARGEST_FILE_MIB * 2 ** 20) {
    const cause = `${path} is larger than ${LARGEST_FILE_MIB} MiB, which is too large to show here.`;
    throw new Problem('file-too-large', cause, 'See its changes with `plait diff`.');
  }
  return (await fileAt(repository, commit, path))?.toString('base64') ?? null;
}

/** Where a person has moved the branch, since that is what would land. */
async function movedTip(
  repository: Repository,
  { branchTip: known }: Task,
): Promise<string | null> {
  const tip = known && (await branchTip(repository, known.branch));
  return tip === known?.commit ? null : tip;
}

async function describe(
  repository: Repository,
  { left, right, files, tree: to }: Resolution,
): Promise<ResolvedConflict> {
  const { tree: from } = await mergeTree(repository, left, right);
  return { conflicts: files, from, to, files: await changedFiles(repository, from, to) };
}

/** After a sync, the base branch's own commits are not the run's changes. */
async function lastBaseIn(
  repository: Repository,
  run: Run,
  tip: string | undefined,
): Promise<string> {
  for (const { kind, to } of taskOf(run, INTEGRATION).merge.extraInputs.toReversed()) {
    if (kind !== 'edit' && tip && (await isAncestor(repository, to, tip))) return to;
  }
  return run.header.base.commit;
}

import { Problem } from '../../common/problem';
import { listed, singleSpaced } from '../../common/words';
import { assess, resolutionsOf } from '../../engine/assess';
import {
  attemptOf,
  resultOf,
  taskOf,
  type Resolution,
  type Run,
  type Task,
} from '../../engine/model';
import { authorsOf } from '../../engine/steps';
import { changedFiles, fileAt, LARGEST_TEXT_MIB, sizeAt } from '../../git/diff';
import { labelMarkers } from '../../git/marker-labels';
import { mergeTree } from '../../git/merge-tree';
import { branchTip } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { isAncestor, revOf } from '../../git/revisions';
import { isShared } from '../../plan/from-workflow';
import type { Changes, Replies, ResolvedConflict, SnapshotChanges } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { INTEGRATION } from '../../workflow/model';
import { purposesOf } from '../purposes';
import type { Runs } from '../runs';
import { statusOfTask } from './admission';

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
  const moved = id === INTEGRATION && !run.closed ? await movedTip(repository, task) : null;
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
    const resolutions = await Promise.all([...resolved].map((it) => describe(runs, run, it)));
    return { ...(await compare(repository, from, to)), resolutions };
  }
  throw new Problem(
    'no-changes-yet',
    `${id} has made nothing yet: it is ${state}.`,
    id === INTEGRATION ? 'Name a task to see its own changes.' : 'Try again once it has started.',
  );
}

export async function compare(repository: Repository, from: string, to: string): Promise<Changes> {
  return { from, to, files: await changedFiles(repository, from, to) };
}

export async function snapshots(
  runs: Runs,
  { workflow, runNumber, task }: Params<'snapshots'>,
): Promise<SnapshotChanges[]> {
  const { run, status } = runs.view(workflow, runNumber);
  statusOfTask(status, task);
  const { repository } = runs.services;
  const found: SnapshotChanges[] = [];
  for (const { ref, reason, savedAt, baselineTree } of taskOf(run, task).snapshots.toReversed()) {
    const saved = await revOf(repository, ref);
    if (!saved) continue;
    const from = baselineTree ?? (await revOf(repository, `${saved.commit}^`))?.commit;
    found.push({
      ref,
      reason,
      savedAt: new Date(savedAt).toISOString(),
      restorable: baselineTree !== null,
      ...(await compare(repository, from ?? run.header.base.commit, saved.commit)),
    });
  }
  return found;
}

export async function readFile(
  { services: { repository } }: Runs,
  { commit, path }: Params<'readFile'>,
): Promise<string | null> {
  if ((await sizeAt(repository, commit, path)) > LARGEST_TEXT_MIB * 2 ** 20) {
    const cause = `${path} is larger than ${LARGEST_TEXT_MIB} MiB, which is too large to show here.`;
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
  runs: Runs,
  run: Run,
  { left, right, files, tree: to }: Resolution,
): Promise<ResolvedConflict> {
  const { repository } = runs.services;
  const known = {
    authors: authorsOf(run),
    runsOf: (workflow: string) => runs.history(workflow).map((view) => view.run),
  };
  const labelOf = async (side: string, other: string): Promise<[string, string]> => {
    const purposes = await purposesOf(repository, { side, other, files }, known);
    const titles = purposes.map((it) =>
      typeof it === 'string' ? it.replace(/\n.*/s, '') : it.title,
    );
    return [side, singleSpaced(listed(titles, 3)) || side];
  };
  const labels = new Map([await labelOf(left, right), await labelOf(right, left)]);
  const from = await labelMarkers(repository, await mergeTree(repository, left, right), labels);
  return { conflicts: files, ...(await compare(repository, from, to)) };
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

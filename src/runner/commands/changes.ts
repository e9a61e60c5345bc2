import { Problem } from '../../common/problem';
import { plaitCommand, shellWord } from '../../common/shell-quoting';
import { listed, singleSpaced } from '../../common/words';
import { assess, resolutionsOf } from '../../engine/assess';
import { acceptedResultOf } from '../../engine/landings';
import {
  attemptOf,
  snapshotsOf,
  finalTaskOf,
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
import { revOf } from '../../git/revisions';
import { isShared } from '../../plan/from-workflow';
import type { Changes, Replies, ResolvedConflict, SnapshotChanges } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import type { RunStatus } from '../../protocol/status';
import { nameOf } from '../../protocol/status-text';
import { INTEGRATION } from '../../workflow/model';
import { basesOfTasks, sortByContainment } from '../base-branch';
import { purposesOf } from '../purposes';
import type { Runs } from '../runs';
import { baseIn, together } from '../together';
import { statusOfTask } from './admission';
import { subjectOf } from './subject';

/**
 * What a task or the run has changed. For a task that still has its worktree, that is what the
 * worktree holds now, since that is what `accept` would take.
 */
export async function changes(runs: Runs, request: Params<'changes'>): Promise<Replies['changes']> {
  const { workflow, runNumber, task: asked = INTEGRATION, candidate } = request;
  const { run, status } = runs.view(workflow, runNumber);
  const subject = subjectOf(status, { task: asked, candidate }, 'diff');
  const { id, state, reason } = subject;
  if (isShared(run.header)) {
    const cause = `${workflow} works in your checkout, so Plait has no commits to compare.`;
    throw new Problem('shared-workspace', cause, 'Use `git diff`.');
  }
  const [task, { repository }] = [taskOf(run, id), runs.services];
  const [result, ref] = [resultOf(task), attemptOf(task)?.workspace?.ref];
  const moved = id === INTEGRATION && !run.closed ? await movedTip(repository, task) : null;
  if (id === INTEGRATION && !moved && !(await isIntegrated(repository, run)))
    return acceptedSoFar(runs, run, status);
  const tip = moved ?? task.branchTip?.commit;
  const held = ref && reason !== 'check' ? await runs.services.worktrees.reopen(ref) : null;
  const checkpoint = attemptOf(task)?.checkpoint;
  const saved = !ref && checkpoint ? await revOf(repository, checkpoint) : null;
  const to =
    moved ??
    (await held?.worktree.peek()) ??
    (saved ?? result)?.commit ??
    (id === INTEGRATION ? tip : null);
  const from =
    id === INTEGRATION
      ? await baseIn(repository, run, tip ?? result?.commit)
      : (result?.baseline ?? startOf(run, task));
  if (from && to) {
    const owners = id === INTEGRATION ? run.order.file.map((each) => taskOf(run, each)) : [task];
    const resolutions = await describeAll(runs, run, owners);
    return { ...(await compare(repository, from, to)), resolutions };
  }
  const remedy = `Try again once it has started. ${plaitCommand('status', workflow)} shows what it waits for.`;
  throw new Problem(
    'no-changes-yet',
    `${nameOf(subject)} has made nothing yet: it is ${state}.`,
    remedy,
  );
}

/** What work without a result began on. Until it is carried, that may not be the task's baseline. */
function startOf(run: Run, task: Task): string | undefined {
  const [{ baseline }, tree] = [assess(run, task.spec.id), attemptOf(task)?.baselineTree];
  return baseline?.tree === tree ? baseline?.commit : tree;
}

/** Whether the integration has a commit, and that is of the tasks' present results. */
async function isIntegrated(repository: Repository, run: Run): Promise<boolean> {
  const [task, { need, inputs }] = [finalTaskOf(run), assess(run, INTEGRATION)];
  const commit = resultOf(task)?.commit ?? task.branchTip?.commit;
  if (!commit || task.skipped || !inputs) return false;
  if (need !== 'merge' && need !== 'resolution') return true;
  const results = inputs.map((input) => input.commit);
  return (await sortByContainment(repository, results, commit)).lacking.length === 0;
}

/** The accepted results together. It leaves nothing in the run, and shows a conflict with its markers. */
async function acceptedSoFar(runs: Runs, run: Run, status: RunStatus): Promise<Replies['changes']> {
  const { repository } = runs.services;
  const tasks = status.tasks.filter(({ state }) => state === 'accepted').map(({ id }) => id);
  const conflicts = new Set<string>();
  const results = tasks.toSorted().flatMap((id) => acceptedResultOf(run, id)?.commit ?? []);
  const bases = tasks.length > 0 ? await basesOfTasks(repository, run, tasks) : [run.base.commit];
  const from = await together(repository, run, bases);
  const to = results.length > 0 ? await together(repository, run, results, conflicts) : from;
  return {
    ...(await compare(repository, from, to)),
    resolutions: await describeAll(
      runs,
      run,
      tasks.map((id) => taskOf(run, id)),
    ),
    soFar: { tasks, conflicts: [...conflicts] },
  };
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
  const all = snapshotsOf(run, taskOf(run, task)).toReversed();
  for (const { ref, reason, savedAt, baselineTree } of all) {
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
    throw new Problem(
      'file-too-large',
      cause,
      `See it with \`git show ${shellWord(`${commit}:${path}`)}\`.`,
    );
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

function describeAll(runs: Runs, run: Run, tasks: Task[]): Promise<ResolvedConflict[]> {
  const resolved = new Set(tasks.flatMap((task) => resolutionsOf(run, task)));
  return Promise.all([...resolved].map((it) => describe(runs, run, it)));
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

import { explain, Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { finalTaskOf, resultOf, type Run } from '../../engine/model';
import { keepCommit } from '../../git/commits';
import { resetBranch } from '../../git/land';
import { mergeTree } from '../../git/merge-tree';
import { branchTip, remoteBranchesWith } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { compareWithTips, isAncestor, listRevs, resolveBase } from '../../git/revisions';
import { snapshotCommit } from '../../git/snapshots';
import { runPrefix, taskPrefix } from '../../plan/names';
import type { Caller, Params } from '../../protocol/requests';
import type { LandingCommit, RunStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import { baseCommitsOf } from '../base-branch';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import {
  hasLanded,
  refuseClosed,
  refuseInsideTask,
  repositoryOf,
  requireRun,
  statusOfTask,
} from './admission';
import { requireBranches, restoreIntegrationBranch } from './integration';
import { landingAt, unnamedLandingAt } from './landing-message';
import { aloneIn } from './landing-turns';

/** Takes back the last landing of the workflow's current run, as long as nothing builds on it. */
export async function undoLanding(runs: Runs, request: Params<'undoLanding'>): Promise<RunStatus> {
  const { workflow, caller } = request;
  const controller = requireRun(runs, request);
  const { run } = controller;
  const repository = repositoryOf(runs, caller);
  requireBranches(run, 'land');
  await refuseInsideTask(runs, caller);
  const isLanded = await hasLanded(runs, controller);
  const isInParts = run.taskLandings.some(({ landing }) => landing !== null);
  if (request.tasks?.length || request.accepted || (isInParts && !run.closed)) {
    return undoTaskLandings(runs, controller, request);
  }
  if (!isLanded) throw notLanded(runs, run);

  const landing = run.landing ?? (await landingAtHead(repository, run));
  // `clean` may have left the landing as the only thing that holds the run's commits.
  const result = resultOf(finalTaskOf(run));
  if (result) await keepCommit(repository, runPrefix(run.header), result.commit);
  if (landing.kind !== 'mark') {
    await aloneIn(caller.checkout, workflow, () => takeBack(repository, run, landing, caller));
  }
  await controller.folder.unmarkCleaned();
  await restoreIntegrationBranch(controller);
  controller.commit([{ type: 'landing-undone' }]);
  runs.followSource(controller);
  await runs.statusesOf([controller]);
  await controller.source?.catchUp();
  return controller.apply([]);
}

/** Newest first: the last one, the last of each task that is named, or with `accepted` all. */
async function undoTaskLandings(
  runs: Runs,
  controller: RunController,
  { workflow, caller, tasks = [], accepted }: Params<'undoLanding'>,
): Promise<RunStatus> {
  const { run, status } = controller;
  const repository = repositoryOf(runs, caller);
  if (run.closed === 'discarded') await refuseClosed(runs, controller);
  if (run.closed) {
    const cause = `Run ${status.runNumber} of ${workflow} has landed as a whole.`;
    throw new Problem(
      'landed',
      cause,
      `Take that back with ${plaitCommand('land', workflow, '--undo')}.`,
    );
  }
  const all = run.taskLandings.flatMap(({ landing }, index) => (landing ? { landing, index } : []));
  const lastOf = (id: string): (typeof all)[number] => {
    statusOfTask(status, id);
    const last = all.findLast(({ landing }) => landing.tasks.includes(id));
    if (last) return last;
    const cause = `Plait has not landed ${id}, so there is nothing to take back.`;
    throw new Problem(
      'not-landed',
      cause,
      `${plaitCommand('status', workflow)} shows what has landed.`,
    );
  };
  const chosen = new Set(tasks.length > 0 ? tasks.map(lastOf) : accepted ? all : all.slice(-1));
  if (chosen.size === 0) throw notLanded(runs, run);

  for (const { landing, index } of [...chosen].sort((a, b) => b.index - a.index)) {
    if (landing.kind !== 'mark') {
      await refuseIfBuiltOn(repository, run, landing);
      await aloneIn(caller.checkout, workflow, () => takeBack(repository, run, landing, caller));
    }
    controller.commit([{ type: 'task-landing-undone', index }]);
    controller.reconcile();
  }
  await runs.statusesOf([controller]);
  await controller.source?.catchUp();
  return controller.status;
}

/** After a sync, the landing counts as the run's base, and no longer as its own changes. */
async function refuseIfBuiltOn(
  repository: Repository,
  run: Run,
  landing: LandingCommit,
): Promise<void> {
  if (landing.commit === landing.before) return;
  const bases = [run.base.commit, ...(await baseCommitsOf(repository, run))];
  const { missing, notContained } = await compareWithTips(repository, [landing.commit], bases);
  if (missing.length > 0 || notContained.has(landing.commit)) return;
  const cause = 'The landing cannot be taken back: the run has been synced with it since.';
  throw new Problem('undo-unsafe', cause, revertRemedy(landing));
}

async function takeBack(
  repository: Repository,
  run: Run,
  landing: LandingCommit,
  { env }: Caller,
): Promise<void> {
  const { branch, commit, before } = landing;
  if (commit === before) return;
  const unsafe = (why: string): Problem =>
    new Problem('undo-unsafe', `The landing cannot be taken back: ${why}`, revertRemedy(landing));
  // Of a linear landing, the first commit may have been pushed alone.
  const walk = ['--ignore-missing', '--first-parent', '--reverse'];
  const [first] = await listRevs(repository, walk, [commit, `^${before}`]);
  const [pushedTo] = await remoteBranchesWith(repository, first?.commit ?? commit);
  if (pushedTo) throw unsafe(`it has been pushed to ${pushedTo}.`);
  const tip = await branchTip(repository, branch);
  if (tip === null) throw unsafe(`${branch} is gone.`);
  // The user has reset the branch already, or an undo was cut short.
  if ((await isAncestor(repository, tip, before)) || (await lacksLanding(repository, landing, tip)))
    return;
  if (tip !== commit) throw unsafe(`${branch} has moved on since.`);

  const [from, to] = [await resolveBase(repository, commit), await resolveBase(repository, before)];
  // A hook may have added to it.
  await snapshotCommit(repository, taskPrefix(run.header, INTEGRATION), from);
  await resetBranch(repository, { branch, from, to }, env).catch((error: unknown) => {
    throw unsafe(explain(error));
  });
}

/** Not if the branch has its changes in another commit, as after a rebase. */
async function lacksLanding(
  repository: Repository,
  { commit }: LandingCommit,
  tip: string,
): Promise<boolean> {
  const merge = await mergeTree(repository, tip, commit);
  return merge.clean && merge.tree !== (await resolveBase(repository, tip)).tree;
}

/** Format 1 did not record a landing's commit, and neither does a runner that is killed during one. */
async function landingAtHead(repository: Repository, run: Run): Promise<LandingCommit> {
  const { branch, ...head } = await resolveBase(repository, 'HEAD');
  const source = resultOf(finalTaskOf(run))?.commit;
  const landing =
    branch &&
    source &&
    ((await landingAt(repository, source, { ...head, branch })) ??
      (await unnamedLandingAt(repository, run, { ...head, branch })));
  if (landing) return landing;
  throw new Problem(
    'undo-unsafe',
    `Plait has no record of which commit landed run ${run.header.runNumber} of ${run.header.workflow}, and it is not the last one here.`,
    'Find it with `git log`, and undo it with `git revert`, or with `git revert -m 1` if it is a merge.',
  );
}

function notLanded(runs: Runs, { header: { workflow, runNumber } }: Run): Problem {
  const cause = `Run ${runNumber} of ${workflow} has not landed, so there is nothing to take back.`;
  const landing = runs.findView(workflow, runNumber - 1)?.run.landing;
  const remedy =
    landing && landing.kind !== 'mark'
      ? `It has replaced run ${runNumber - 1}, whose landing therefore stays. ${revertRemedy(landing)}`
      : 'Only the latest run can be taken back. Undo an earlier one with `git revert`.';
  return new Problem('not-landed', cause, remedy);
}

function revertRemedy({ kind, before, commit, branch }: LandingCommit): string {
  const lead = { merge: '-m 1 ', squash: '', linear: `${before.slice(0, 10)}..` }[kind];
  const command = `git revert ${lead}${commit.slice(0, 10)}`;
  return `To undo its changes with a new commit, run \`${command}\` on ${branch}.`;
}

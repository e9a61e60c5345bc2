import { explain, Problem } from '../../common/problem';
import { finalTaskOf, resultOf, type Run } from '../../engine/model';
import { keepCommit } from '../../git/commits';
import { resetBranch } from '../../git/land';
import { mergeTree } from '../../git/merge-tree';
import { branchTip, remoteBranchesWith } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { isAncestor, resolveBase } from '../../git/revisions';
import { snapshotCommit } from '../../git/snapshots';
import { runPrefix, taskPrefix } from '../../plan/names';
import type { Caller, Params } from '../../protocol/requests';
import type { LandingCommit, RunStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import type { Runs } from '../runs';
import { hasLanded, refuseInsideTask, repositoryOf, requireRun } from './admission';
import { requireBranches, restoreIntegrationBranch } from './integration';
import { aloneIn, landingAt } from './land';

/** Takes back the landing of the workflow's current run, as long as nothing builds on it. */
export async function undoLanding(runs: Runs, request: Params<'undoLanding'>): Promise<RunStatus> {
  const { workflow, caller } = request;
  const controller = requireRun(runs, request);
  const { run } = controller;
  const repository = repositoryOf(runs, caller);
  requireBranches(run, 'land');
  await refuseInsideTask(runs, caller);
  if (!(await hasLanded(runs, controller))) throw notLanded(runs, run);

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
  return controller.apply([]);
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
  const [pushedTo] = await remoteBranchesWith(repository, commit);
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
  const landing = await landingAt(repository, run, await resolveBase(repository, 'HEAD'));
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

function revertRemedy({ kind, commit, branch }: LandingCommit): string {
  const command = `git revert ${kind === 'merge' ? '-m 1 ' : ''}${commit.slice(0, 10)}`;
  return `To undo its changes with a new commit, run \`${command}\` on ${branch}.`;
}

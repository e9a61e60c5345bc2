import { isDeepStrictEqual } from 'node:util';
import { Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { shellWord } from '../../common/shell-quoting';
import { planChanges, type RunEvent } from '../../engine/events';
import { resultsWithUpstream } from '../../engine/landings';
import { publicationOf, specsOf, taskOf, type Publication, type Run } from '../../engine/model';
import { checkoutsOn } from '../../git/checkouts';
import { keepCommit } from '../../git/commits';
import { branchTip, moveBranch } from '../../git/refs';
import { isAncestor } from '../../git/revisions';
import { git } from '../../git/run-git';
import { branchOf, runPrefix, taskPrefix } from '../../plan/names';
import { INTEGRATION } from '../../workflow/model';
import { sortByContainment } from '../base-branch';
import type { RunController } from '../controller';
import { useAnotherBranch } from './branch-name';
import {
  applyUpdate,
  conflictProblem,
  hasCopyOfResult,
  hasPicked,
  mergeInto,
  updateFor,
  withLandedResults,
  type BranchConflict,
} from './commits';
import { publishCommand, type Publishing } from './publishing';

/** Where a remote has the branch. */
interface RemoteTip {
  remote: string;
  commit: string;
}

/** What Plait has put on the branch, or was about to. Oldest first. */
interface History {
  ofRun: Publication[];
  /** With those of the workflow's earlier runs, which a new run may build on. */
  all: Publication[];
}

/** Makes the local branch have the result, and all that it and the remote's branch had before. */
export async function updateBranch(
  controller: RunController,
  publishing: Publishing,
  result: Rev,
  remote: RemoteTip | null,
): Promise<{ publication: Publication; changed: boolean }> {
  const { repository, run, task, branch } = publishing;
  const history = historyOf(controller, publishing);
  const last = history.ofRun.findLast(({ pending }) => !pending);
  const local = await branchTip(repository, branch);
  // A task's own branch is rewritten all the time, so it need not be built on.
  const own = taskOf(run, task).branchTip;
  const isUntouched = own?.branch === branch && own.commit === local;

  let tip = isUntouched ? null : (local ?? last?.commit ?? null);
  if (tip !== null) await requireOurs(publishing, history, result, { commit: tip });
  if (remote) {
    await requireOurs(publishing, history, result, remote);
    const joined =
      tip === null ? remote.commit : await joinRemote(publishing, history, tip, remote);
    if (typeof joined !== 'string') throw await conflictProblem(publishing, local, joined);
    tip = joined;
  }
  const { update, outcome } = await addResult(publishing, history, result, tip);

  controller.noticeLandings();
  const isMerged = typeof outcome === 'string';
  const commit = isMerged ? await withLandedResults(publishing, outcome, result) : update;
  const publication: Publication = {
    branch,
    commit,
    result: result.commit,
    results: await resultsIn(publishing, result),
    update,
    pending: false,
    remote: last?.commit === commit ? last.remote : null,
    pullRequest: last?.pullRequest ?? null,
  };
  const isRecorded = isDeepStrictEqual(publication, publicationOf(taskOf(run, task)));
  if (isMerged && commit === local && isRecorded) return { publication, changed: false };

  await keepCommit(repository, runPrefix(run.header), commit);
  const pending = { ...publication, pending: true };
  const handedOver = await handOver(publishing, result);
  controller.commit([...handedOver, { type: 'published', task, publication: pending }]);
  if (!isMerged) throw await conflictProblem(publishing, local, outcome);
  if (commit !== local) await moveLocalBranch(publishing, local, commit);
  await controller.apply([{ type: 'published', task, publication }]);
  return { publication, changed: commit !== local || !last };
}

/** A person may have taken some off the integration branch. */
async function resultsIn(
  { repository, run, task }: Publishing,
  result: Rev,
): Promise<Publication['results']> {
  const results = resultsWithUpstream(run, [task]).filter((it) => it.task !== INTEGRATION);
  const commits = results.map(({ commit }) => commit);
  const lacking = new Set((await sortByContainment(repository, commits, result.commit)).lacking);
  return results.filter(({ commit }) => !lacking.has(commit));
}

function historyOf(controller: RunController, { run, task, branch }: Publishing): History {
  const of = ({ tasks }: Run): Publication[] =>
    tasks.get(task)?.publications.filter((it) => it.branch === branch) ?? [];
  return { ofRun: of(run), all: controller.runsOf(run.header.workflow).toReversed().flatMap(of) };
}

/** Those of the publications that `tip` contains. */
async function containedIn(
  { repository }: Publishing,
  publications: Publication[],
  tip: string,
  field: 'commit' | 'update',
): Promise<Publication[]> {
  const commits = publications.map((publication) => publication[field]);
  const { contained } = await sortByContainment(repository, commits, tip);
  return publications.filter((publication) => contained.includes(publication[field]));
}

/** Nothing is added to a branch that merely has the name. */
async function requireOurs(
  publishing: Publishing,
  { all }: History,
  result: Rev,
  { remote, commit }: { remote?: string; commit: string },
): Promise<void> {
  const { repository, run, task, branch } = publishing;
  const isBranchName = taskOf(run, task).branchTip?.branch === branch;
  const isKnown = all.length > 0 || isBranchName;
  if (
    (await isAncestor(repository, result.commit, commit)) ||
    (await containedIn(publishing, all, commit, 'update')).length > 0 ||
    (isKnown && (await hasCopyOfResult(publishing, commit))) ||
    // It has no commits of its own, as when an issue tracker has made it for the ticket.
    (isKnown && (await isAncestor(repository, commit, result.commit)))
  ) {
    return;
  }
  const whose = remote === undefined ? 'You have' : `${remote} has`;
  throw new Problem(
    'branch-taken',
    `${whose} a branch ${branch} that was not published from ${run.header.workflow}, so it is left alone.`,
    await useAnotherBranch(publishing),
  );
}

/** Where someone has rewritten the remote's branch, what they took off must not be pushed again. */
async function joinRemote(
  publishing: Publishing,
  { all }: History,
  tip: string,
  { remote, commit }: RemoteTip,
): Promise<string | BranchConflict> {
  const { repository, branch } = publishing;
  const pushed = all.filter((publication) => publication.remote === remote).slice(-1);
  const [last] = await containedIn(publishing, pushed, tip, 'commit');
  if (!last || (await isAncestor(repository, last.commit, commit))) {
    return mergeInto(publishing, tip, commit, `Merge ${remote}/${branch}`);
  }
  if (tip === last.commit) return commit;
  const rebase = `git rebase --onto ${commit.slice(0, 12)} ${last.commit.slice(0, 12)} ${shellWord(branch)}`;
  throw new Problem(
    'branch-rewritten',
    `${branch} has been rewritten on ${remote}, and your ${branch} has commits that were never pushed.`,
    `Move them over with \`${rebase}\`. Then run ${publishCommand(publishing)}.`,
  );
}

async function addResult(
  publishing: Publishing,
  { all, ofRun }: History,
  result: Rev,
  tip: string | null,
): Promise<{ update: string; outcome: string | BranchConflict }> {
  if (tip === null) return { update: result.commit, outcome: result.commit };
  const { repository } = publishing;
  const merged = await containedIn(publishing, all, tip, 'update');
  const reached = [...merged, ...(await containedIn(publishing, all, tip, 'commit'))];
  const isRewritten = merged.length === 0 && !(await isAncestor(repository, tip, result.commit));
  const last = all.at(-1);
  if (isRewritten && last?.pending && (await hasPicked(publishing, tip, last.update)))
    reached.push(last);
  // One that is pending counts if the branch got it: before a crash, or from a person.
  const previous = all.findLast(
    (it) => reached.includes(it) || (!it.pending && (isRewritten || ofRun.includes(it))),
  );
  const update = await updateFor(publishing, result, previous);
  const outcome = isRewritten
    ? await applyUpdate(publishing, tip, { from: previous?.update ?? update, to: update })
    : await mergeInto(publishing, tip, update);
  return { update, outcome };
}

/**
 * A revision rewrites the branch that a task works on. So once its `branchName` is published, the
 * task goes on under the name that it would have without one.
 */
async function handOver(
  { repository, run, task: id, branch }: Publishing,
  result: Rev,
): Promise<RunEvent[]> {
  const { spec, branchTip: known } = taskOf(run, id);
  const own = branchOf(run.header, id);
  const events: RunEvent[] = [];
  if (known?.branch === branch) {
    const snapshotPrefix = taskPrefix(run.header, id);
    await moveBranch(repository, {
      branch: own,
      to: result.commit,
      expected: null,
      snapshotPrefix,
    });
    events.push({ type: 'branch-moved', task: id, branch: own, commit: result.commit });
  }
  if (spec.branch !== branch) return events;
  const tasks = specsOf(run).map((it) => (it.id === id ? { ...it, branch: own } : it));
  return [...events, ...planChanges(run, { settings: run.settings, tasks })];
}

async function moveLocalBranch(
  publishing: Publishing,
  from: string | null,
  to: string,
): Promise<void> {
  const { repository, branch } = publishing;
  const [checkout] = await checkoutsOn(repository, branch);
  if (checkout) {
    const isAhead = from !== null && (await isAncestor(repository, from, to));
    const command = isAhead ? `merge --ff-only ${to.slice(0, 12)}` : 'switch --detach';
    throw new Problem(
      'branch-checked-out',
      `The branch ${branch} is checked out in ${checkout.path}, so Plait will not move it.`,
      `Run \`git -C ${shellWord(checkout.path)} ${command}\`, then ${publishCommand(publishing)}.`,
    );
  }
  // Naming the old tip makes git refuse if someone has committed meanwhile.
  const args = ['update-ref', '-m', 'plait publish', `refs/heads/${branch}`, to, from ?? ''];
  await git(repository.checkout, args);
}

import { Problem } from '../../common/problem';
import type { RunEvent } from '../../engine/events';
import { finalTaskOf, type MergeInput, type Run, type Task } from '../../engine/model';
import { keepCommit } from '../../git/commits';
import type { Repository } from '../../git/repository';
import { isAncestor, tipsOf } from '../../git/revisions';
import { runPrefix } from '../../plan/names';
import type { Params } from '../../protocol/requests';
import type { RunStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import { baseCommitsOf, sortByContainment } from '../base-branch';
import type { Runs } from '../runs';
import { admit, requireRun } from './admission';
import {
  editEvents,
  integrateAgain,
  integrationEdit,
  isOwnBranch,
  requireBranches,
} from './integration';

/** Brings the integration up to date with the base branch, or with another that takes its place. */
export async function sync(runs: Runs, request: Params<'sync'>): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  const { run } = controller;
  const { repository } = controller.services;
  requireBranches(run, 'sync');
  const launchContext = await admit(runs, controller, request.caller);
  const { branch, tip } = await branchToFollow(repository, run, request.onto);

  const edit = await integrationEdit(controller);
  const { extraInputs } = finalTaskOf(run).merge;
  const kept = await withoutObsoleteSyncs(repository, finalTaskOf(run), tip);
  const extras = [...kept, ...(edit ? [edit] : [])];
  const input = await inputFor(repository, await baseCommitsOf(repository, run, extras), tip);
  if (input) await keepCommit(repository, runPrefix(run.header), tip);

  const events: RunEvent[] = [];
  if (kept.length < extraInputs.length) {
    events.push({ type: 'inputs-dropped', task: INTEGRATION, keep: kept.length });
  }
  events.push(...editEvents(run, edit));
  if (input) events.push({ type: 'input-added', task: INTEGRATION, input });
  if (events.length > 0) events.push(...integrateAgain(run));
  if (branch !== run.baseBranch) events.push({ type: 'base-branch-changed', branch });
  controller.launchContext = launchContext;
  return controller.apply(events);
}

/** A sync that is not finished, as with an open conflict, is given up if its commit is not wanted any more. */
async function withoutObsoleteSyncs(
  repository: Repository,
  { merge, branchTip }: Task,
  tip: string,
): Promise<MergeInput[]> {
  const kept = [...merge.extraInputs];
  for (let last = kept.at(-1); last && last.kind !== 'edit'; last = kept.at(-1)) {
    const isFinished = branchTip && (await isAncestor(repository, last.to, branchTip.commit));
    if (isFinished || (await isAncestor(repository, last.to, tip))) break;
    kept.pop();
  }
  return kept;
}

/** Merging a branch that lacks some of the run's base would bring those commits back to it. */
async function inputFor(
  repository: Repository,
  bases: string[],
  tip: string,
): Promise<MergeInput | null> {
  const { lacking } = await sortByContainment(repository, bases, tip);
  if (lacking.length > 0) return { kind: 'rebase', to: tip };
  return bases.includes(tip) ? null : { kind: 'sync', to: tip };
}

async function branchToFollow(
  repository: Repository,
  run: Run,
  onto: string | undefined,
): Promise<{ branch: string; tip: string }> {
  const branch = onto?.replace(/^refs\/(heads|remotes)\//, '') ?? run.baseBranch;
  const tip = branch && (await tipsOf(repository, [branch])).get(branch);
  const isOwn = isOwnBranch(run, branch);
  if (branch && tip && !isOwn) return { branch, tip };
  if (onto !== undefined) {
    const cause = `${JSON.stringify(onto)} is ${isOwn ? "one of the run's own branches" : 'not a branch of this repository'}.`;
    throw new Problem(
      'unknown-ref',
      cause,
      'Name the branch that the run should land on.',
      'invalid',
    );
  }
  const start = branch === null ? 'no branch' : `${branch}, which is gone`;
  throw new Problem(
    'no-base-branch',
    `This run started from ${start}, so there is nothing to sync with.`,
    'Name a branch with `--onto <branch>`.',
  );
}

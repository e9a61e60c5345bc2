import { Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { plaitCommand, taskCommand } from '../../common/shell-quoting';
import { decide, overrideEverywhere } from '../../engine/decide';
import type { RunEvent } from '../../engine/events';
import {
  attemptOf,
  baseOf,
  finalTaskOf,
  specsOf,
  taskOf,
  type MergeInput,
  type Run,
  type Task,
} from '../../engine/model';
import { keepCommit } from '../../git/commits';
import type { Repository } from '../../git/repository';
import { isAncestor, resolveBase, tipsOf } from '../../git/revisions';
import { runPrefix } from '../../plan/names';
import type { Params } from '../../protocol/requests';
import type { RunStatus } from '../../protocol/status';
import { upstreamOf } from '../../workflow/graph';
import { INTEGRATION } from '../../workflow/model';
import { baseCommitsOf, sortByContainment } from '../base-branch';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import { admit, requireRun, statusOfTask } from './admission';
import {
  editEvents,
  integrateAgain,
  integrationEdit,
  isOwnBranch,
  requireBranches,
} from './integration';

type Request = Params<'sync'>;

/** The branch that the run follows, and its newest commit. */
interface Followed {
  branch: string;
  tip: Rev;
}

/**
 * Brings a run up to date with the base branch, or with another that takes its place: its
 * integration, with `advance` also the tasks that are yet to start, or else one task alone.
 */
export async function sync(runs: Runs, request: Request): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  const { run } = controller;
  const { repository } = controller.services;
  requireBranches(run, 'sync');
  const launchContext = await admit(runs, controller, request.caller);
  await controller.source?.catchUp();
  const followed = await branchToFollow(repository, run, request.onto);
  const task = request.task === INTEGRATION ? undefined : request.task;
  if (task !== undefined && run.order.items.has(task)) {
    const remedy = `Name one of its items, or read its list from the branch's tip with ${plaitCommand('sync', request.workflow, '--advance')}.`;
    throw new Problem(
      'which-item',
      `${task} has one task for each of its items.`,
      remedy,
      'invalid',
    );
  }
  const events = await (task === undefined
    ? syncRun(controller, followed, request)
    : syncTask(controller, followed, { ...request, task }));
  controller.launchContext = launchContext;
  return controller.apply(events);
}

async function syncRun(
  controller: RunController,
  followed: Followed,
  { advance, onto, onUpstreamChange }: Request,
): Promise<RunEvent[]> {
  const { run } = controller;
  const { branch, tip } = followed;
  const { integration } = run.settings;
  if (!integration && !advance && onto === undefined) throw nothingJoined(controller.status);
  const events: RunEvent[] = [];
  if (advance && tip.commit !== run.base.commit) {
    const notStarted = run.order.file.slice(0, -1).filter((id) => !attemptOf(taskOf(run, id)));
    await requireSharedHistory(controller, followed, notStarted);
    events.push({ type: 'base-advanced', base: tip });
  }
  if (integration) events.push(...(await syncIntegration(controller, tip.commit)));
  if (branch !== run.baseBranch) events.push({ type: 'base-branch-changed', branch });
  return [...overrideEverywhere(run, onUpstreamChange), ...events];
}

async function syncIntegration(controller: RunController, tip: string): Promise<RunEvent[]> {
  const { run } = controller;
  const { repository } = controller.services;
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
  return events.length > 0 ? [...events, ...integrateAgain(run)] : [];
}

/** The task's baseline changes, so its work is carried there like after any change upstream. */
async function syncTask(
  controller: RunController,
  followed: Followed,
  { workflow, task: id, advance, onto, onUpstreamChange }: Request & { task: string },
): Promise<RunEvent[]> {
  const { run } = controller;
  const { landed } = statusOfTask(controller.status, id);
  if (advance || onto !== undefined) {
    const whole = plaitCommand(
      'sync',
      workflow,
      ...(onto === undefined ? [] : ['--onto', onto]),
      ...(advance ? ['--advance'] : []),
    );
    const remedy = `Use ${whole}, and then ${taskCommand('sync', workflow, id)}.`;
    throw new Problem(
      'usage',
      '`--advance` and `--onto` apply to the whole run.',
      remedy,
      'invalid',
    );
  }
  if (landed) {
    const cause = `${id} has landed, so there is nothing to bring up to date.`;
    throw new Problem('landed', cause, `${plaitCommand('status', workflow)} shows what has not.`);
  }
  if (followed.tip.commit === baseOf(taskOf(run, id)).commit) return [];
  await requireSharedHistory(controller, followed, [id]);
  return decide(run, id, { kind: 'sync', base: followed.tip }, onUpstreamChange);
}

/**
 * These tasks are about to be built on the tip, which is kept for them. Merging them with work on
 * commits that the tip lacks would bring back what was amended or rebased away.
 */
async function requireSharedHistory(
  { run, services: { repository } }: RunController,
  { branch, tip }: Followed,
  ids: string[],
): Promise<void> {
  const { workflow, runNumber } = run.header;
  const upstream = [...upstreamOf(specsOf(run), ids)].filter((id) => !ids.includes(id));
  const mergedWith = run.settings.integration ? run.order.file : upstream;
  const bases = new Set(mergedWith.map((id) => baseOf(taskOf(run, id)).commit));
  const [lacking] = (await sortByContainment(repository, [...bases], tip.commit)).lacking;
  if (lacking === undefined) return keepCommit(repository, runPrefix(run.header), tip.commit);
  const carry = run.settings.integration
    ? `${plaitCommand('sync', workflow, '--onto', branch)} carries the results onto ${branch} as they come. `
    : '';
  throw new Problem(
    'base-missing',
    `${branch} lacks ${lacking.slice(0, 10)}, which tasks of run ${runNumber} are built on. Its history has been rewritten, or it is another branch.`,
    `${carry}${plaitCommand('run', workflow, '--fresh')} starts again from there.`,
  );
}

function nothingJoined({ workflow, tasks }: RunStatus): Problem {
  const example = tasks.find(({ landed }) => !landed)?.id ?? INTEGRATION;
  return new Problem(
    'no-integration',
    `${workflow} has no integration to bring up to date.`,
    `Name a task, as in ${taskCommand('sync', workflow, example)}. ${plaitCommand('sync', workflow, '--advance')} moves those that have not started.`,
  );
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
): Promise<Followed> {
  const branch = onto?.replace(/^refs\/(heads|remotes)\//, '') ?? run.baseBranch;
  const tip = branch && (await tipsOf(repository, [branch])).get(branch);
  const isOwn = isOwnBranch(run, branch);
  if (branch && tip && !isOwn) {
    const { commit, tree } = await resolveBase(repository, tip);
    return { branch, tip: { commit, tree } };
  }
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
    `Name a branch, as in ${plaitCommand('sync', run.header.workflow, '--onto', 'main')}.`,
  );
}

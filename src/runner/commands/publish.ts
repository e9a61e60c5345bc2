import { isDeepStrictEqual } from 'node:util';
import { errorCode, Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { plaitCommand } from '../../common/shell-quoting';
import { listed } from '../../common/words';
import { publicationOf, resultOf, taskOf, type Publication } from '../../engine/model';
import { isCancellation } from '../../git/cancel';
import { fetchBranch, pushBranch, pushRemoteOf } from '../../git/remote';
import type { PublishReport } from '../../protocol/replies';
import type { Params } from '../../protocol/requests';
import { requireResult } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import type { RunController } from '../controller';
import { updateBranch } from '../publishing/branch';
import { defaultBranchOf, requireUsableName } from '../publishing/branch-name';
import { bodyOf, titleOf } from '../publishing/description';
import { publishCommand, type Publishing } from '../publishing/publishing';
import { findPullRequest, pullRequestBase, writePullRequest } from '../publishing/pull-request';
import type { Runs } from '../runs';
import {
  refuseIfCancelled,
  refuseInsideTask,
  refuseClosed,
  repositoryOf,
  requireRun,
  statusOfTask,
} from './admission';
import { integrationEdit, requireBranches } from './integration';
import { requireOne } from './subject';

type Request = Params<'publish'>;

/**
 * Puts a result on an ordinary branch, and leaves the run open. Servers and the user's hook may take
 * long, so other commands get their turn meanwhile.
 */
export async function publish(
  runs: Runs,
  request: Request,
  signal: AbortSignal,
): Promise<PublishReport> {
  const publishing = await runs.commands.inTurn(request.workflow, signal, () =>
    prepare(runs, request),
  );
  try {
    return await carryOut(runs, request, publishing, signal);
  } catch (error) {
    const again = publishCommand(publishing);
    if (isCancellation(error)) {
      throw new Problem('cancelled', '`publish` was stopped.', `${again} goes on from here.`);
    }
    if (!(error instanceof Problem) || !/^(push|fetch)-failed$/.test(errorCode(error))) throw error;
    throw new Problem(error.code, error.message, `${error.remedy} Then run ${again}.`);
  }
}

async function prepare(runs: Runs, request: Request): Promise<Publishing> {
  const { caller, pr } = request;
  const controller = requireRun(runs, request);
  const { run } = controller;
  requireBranches(run, 'publish');
  await refuseInsideTask(runs, caller);
  await refuseClosed(runs, controller);
  const task = taskToPublish(controller, request);
  await requirePublishable(controller, task, request.result);
  const branch = request.branch ?? defaultBranchOf(run, taskOf(run, task));
  const [repository, push] = [repositoryOf(runs, caller), request.push || pr];
  const publishing = { repository, env: caller.env, run, task, branch, push, pr };
  await requireUsableName(runs, publishing);
  return publishing;
}

async function carryOut(
  runs: Runs,
  request: Request,
  publishing: Publishing,
  signal: AbortSignal,
): Promise<PublishReport> {
  const { repository, env, run, task, branch, push, pr } = publishing;
  const current = (): RunController => requireRun(runs, run.header);
  const target = push ? { remote: await requireRemote(publishing), branch, env } : null;
  if (target && pr) {
    // So that nothing is pushed for a pull request that cannot be had.
    await pullRequestBase(publishing);
    await findPullRequest(publishing, target.remote);
  }
  const fetched = target && (await fetchBranch(repository, target));

  const made = await runs.commands.inTurn(request.workflow, signal, async () => {
    const controller = current();
    await refuseClosed(runs, controller);
    const result = await requirePublishable(controller, task, request.result);
    await requireUsableName(runs, publishing);
    refuseIfCancelled(signal, 'publish');
    const remote = target && fetched ? { remote: target.remote, commit: fetched } : null;
    const updated = await updateBranch(controller, publishing, result, remote);
    // The description is of what was published, whatever the run does during the push.
    return { ...updated, run: { ...run, tasks: new Map(run.tasks) }, status: controller.status };
  });

  let { publication } = made;
  let pullRequestAction: PublishReport['pullRequestAction'] = null;
  if (target) {
    if (fetched !== publication.commit) await pushBranch(repository, target);
    publication = await record(current(), task, { ...publication, remote: target.remote });
  }
  if (target && pr) {
    const { url, action } = await writePullRequest(publishing, target.remote, {
      title: titleOf(made.run, task),
      body: (now) => bodyOf(made.run, made.status, task, now),
    });
    publication = await record(current(), task, { ...publication, pullRequest: url });
    pullRequestAction = action;
  }
  const { status } = current();
  const { commit, result, remote, pullRequest } = publication;
  const published = { branch, commit, remote, pullRequest };
  const isCurrent = result === resultOf(taskOf(run, task))?.commit;
  const { changed } = made;
  return { task, ...published, current: isCurrent, changed, pullRequestAction, status };
}

/** Unless another `publish` has overtaken this one. */
async function record(
  controller: RunController,
  task: string,
  publication: Publication,
): Promise<Publication> {
  const last = publicationOf(taskOf(controller.run, task));
  const isSame = last?.branch === publication.branch && last.commit === publication.commit;
  if (isSame && !isDeepStrictEqual(last, publication)) {
    await controller.apply([{ type: 'published', task, publication }]);
  }
  return publication;
}

/** Unrelated tickets have no joint result, and one name or pull request cannot serve them all. */
function taskToPublish({ run, status }: RunController, request: Request): string {
  const { task = INTEGRATION, push, pr } = request;
  if (task !== INTEGRATION || run.settings.integration) return statusOfTask(status, task).id;
  const ready = status.tasks.filter(({ state, landed }) => state === 'accepted' && !landed);
  const commands = ready.map(({ id }) => publishCommand({ run, task: id, push, pr }));
  throw new Problem(
    'no-integration',
    `${status.workflow} has \`integration: false\`, so each task is published alone.`,
    ready.length > 0
      ? `Run ${listed(commands, 10)}.`
      : `None is ready: see ${plaitCommand('status', status.workflow)}.`,
    'invalid',
  );
}

async function requirePublishable(
  controller: RunController,
  id: string,
  seen: Request['result'],
): Promise<Rev> {
  const { run, status } = controller;
  const { workflow } = status;
  const [task, result] = [statusOfTask(status, id), resultOf(taskOf(run, id))];
  requireOne(task, (item) => publishCommand({ run, task: item, push: false, pr: false }));
  const look = `${plaitCommand('status', workflow)} shows what it waits for.`;
  if (id === INTEGRATION && status.state !== 'done') {
    const ready = status.tasks.findLast(({ state, landed }) => state === 'accepted' && !landed);
    const one = ready && publishCommand({ run, task: ready.id, push: false, pr: false });
    const cause = `Only a run that is done can be published whole, and the state of ${workflow} is ${status.state}.`;
    throw new Problem('not-done', cause, one ? `${look} ${one} publishes one task.` : look);
  }
  if (task.state !== 'accepted' || !result) {
    const cause = `Only an accepted task can be published, and the state of ${id} is ${task.state}.`;
    throw new Problem('not-accepted', cause, look);
  }
  if (task.landed) {
    const remedy = `${plaitCommand('status', workflow)} shows the other tasks.`;
    throw new Problem('landed', `${id} has landed, so there is nothing to publish.`, remedy);
  }
  requireResult(seen, task);
  if (id === INTEGRATION && (await integrationEdit(controller))) {
    const cause = 'The integration branch has been changed since it was checked.';
    throw new Problem('branch-moved', cause, `${plaitCommand('run', workflow)} takes that in.`);
  }
  return result;
}

async function requireRemote(publishing: Publishing): Promise<string> {
  const remote = await pushRemoteOf(publishing.repository, publishing.branch);
  if (remote !== null) return remote;
  const local = publishCommand({ ...publishing, push: false, pr: false });
  const remedy = `Add one, or keep the branch local with ${local}.`;
  throw new Problem('no-remote', 'This repository has no remote to push to.', remedy);
}

import { setTimeout as delay } from 'node:timers/promises';
import { Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { count, singleSpaced } from '../../common/words';
import { finalTaskOf, type Run } from '../../engine/model';
import {
  commitMerge,
  destinationOf,
  hasSubjectOf,
  planMerge,
  type Destination,
  type PlannedMerge,
} from '../../git/land';
import type { Repository } from '../../git/repository';
import { isAncestor, listRevs } from '../../git/revisions';
import { taskPrefix } from '../../plan/names';
import type { RunHeader } from '../../plan/spec';
import type { Params } from '../../protocol/requests';
import {
  requireResult,
  type Landing,
  type LandingCommit,
  type RunStatus,
  type TaskStatus,
} from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import { baseCommitsOf } from '../base-branch';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import {
  admit,
  hasLanded,
  refuseIfCancelled,
  refuseInsideTask,
  refuseClosed,
  repositoryOf,
  requireRun,
} from './admission';
import { requireCommit } from './decide';
import {
  editEvents,
  integrateAgain,
  integrationEdit,
  isOwnBranch,
  requireBranches,
} from './integration';
import { checkMerge, checksFor } from './landing-check';

/** How long a landing waits for another one in the same checkout. */
const CHECKOUT_PATIENCE_MS = 5000;

/** The landing that is under way in each checkout. */
const landings = new Map<string, { workflow: string; ended: Promise<unknown> }>();

type Request = Params<'land'>;

/**
 * Merges the integration into the caller's current branch. Only this records a run as landed.
 * Its checks may take long, so other commands get their turn meanwhile.
 */
export async function land(runs: Runs, asked: Request, signal: AbortSignal): Promise<RunStatus> {
  const { workflow, caller } = asked;
  const inTurn = <T>(part: () => Promise<T>): Promise<T> =>
    runs.commands.inTurn(workflow, signal, part);
  const { controller, commit } = await inTurn(() => prepare(runs, asked));
  // What the person saw must still be what lands, however long the checks take.
  const request = asked.result ? { ...asked, commit } : asked;
  await controller.until(() => controller.status.state !== 'running' || signal.aborted);
  refuseIfCancelled(signal, 'land');
  if (request.mark) return inTurn(() => mark(runs, request));

  const landIfChecked = (checkedTree: string | null): Promise<PlannedMerge | null> =>
    inTurn(() =>
      aloneIn(caller.checkout, workflow, () => merge(runs, request, { checkedTree, signal })),
    );
  const unchecked = await landIfChecked(null);
  if (unchecked) {
    await checkMerge(controller, unchecked, {
      launchContext: await admit(runs, controller, caller),
      signal,
    });
    if (await landIfChecked(unchecked.tree)) throw movedDuringCheck(unchecked.branch);
  }
  return runs.require(workflow).status;
}

/** What a person did on the integration branch counts too, once it has been checked. */
async function prepare(
  runs: Runs,
  request: Request,
): Promise<{ controller: RunController; commit?: string }> {
  const controller = requireRun(runs, request);
  const { run } = controller;
  requireBranches(run, 'land');
  await refuseInsideTask(runs, request.caller);
  // `--mark` makes a merge by hand count for good.
  if (request.mark && !run.closed && (await hasLanded(runs, controller))) return { controller };
  const launchContext = await admit(runs, controller, request.caller);
  const commit = requireDone(controller);
  requireResult(request.result, controller.status.integration);
  const edit = request.mark ? null : await integrationEdit(controller);
  requireCommit(request.commit, edit?.to ?? commit, request.workflow);
  if (edit) {
    controller.launchContext = launchContext;
    await controller.apply([...editEvents(run, edit), ...integrateAgain(run)]);
  }
  return { controller, commit: edit?.to ?? commit };
}

async function mark(runs: Runs, request: Request): Promise<RunStatus> {
  const controller = requireRun(runs, request);
  await controller.source?.catchUp();
  if (!(await hasLanded(runs, controller))) requireDone(controller);
  requireCommit(request.commit, controller.status.integration.commit, request.workflow);
  if (!controller.run.closed) await record(controller, { kind: 'mark' });
  return controller.status;
}

/** Null once the run has landed. Otherwise nothing has changed, and this merge has to be checked first. */
async function merge(
  runs: Runs,
  request: Request,
  { checkedTree, signal }: { checkedTree: string | null; signal: AbortSignal },
): Promise<PlannedMerge | null> {
  const { workflow, caller, squash } = request;
  const controller = requireRun(runs, request);
  const repository = repositoryOf(runs, caller);
  await controller.source?.catchUp();
  await refuseClosed(runs, controller);
  const commit = requireDone(controller);
  requireCommit(request.commit, commit, workflow);
  if (await integrationEdit(controller)) throw movedDuringCheck('The integration branch');

  const destination = await destinationOf(repository);
  const { branch, head } = destination;
  requireBranch(request.branch, branch);
  refuseOwnBranch(controller, branch);
  let landed = head.commit;
  if (await isAncestor(repository, commit, head.commit)) {
    await refuseIfAllWasReset(repository, controller, commit);
  } else {
    await requireBase(repository, controller, destination);
    const planned = await planMerge(repository, destination, commit);
    const isChecked =
      planned.tree === checkedTree || checksFor(controller.run, planned).length === 0;
    if (!isChecked && request.check !== false) return planned;
    refuseIfCancelled(signal, 'land');
    const snapshotPrefix = taskPrefix(controller.run.header, INTEGRATION);
    const message = landingMessage(controller.status);
    landed = await commitMerge(repository, planned, {
      message,
      squash,
      env: caller.env,
      snapshotPrefix,
    });
  }
  const made = {
    kind: squash ? 'squash' : 'merge',
    branch,
    before: head.commit,
    commit: landed,
  } as const;
  // A runner that was killed during a squash has not recorded it.
  const earlier =
    landed === head.commit && (await landingAt(repository, controller.run, { ...head, branch }));
  await record(controller, earlier || made);
  return null;
}

async function record(controller: RunController, landing: Landing): Promise<void> {
  await controller.apply([{ type: 'landed', landing }]);
  await controller.retire();
}

/** The merge would bring along whatever the run was built on, even what the user has removed. */
async function requireBase(
  repository: Repository,
  { run }: RunController,
  { branch, head }: Destination,
): Promise<void> {
  const bases = await baseCommitsOf(repository, run);
  const lacking = await listRevs(repository, [], [...bases, `^${head.commit}`]);
  if (!lacking[0]) return;
  const { workflow, runNumber } = run.header;
  const isOwn = branch === run.baseBranch;
  throw new Problem(
    'base-missing',
    `${branch} lacks ${count(lacking.length, 'commit')} that run ${runNumber} of ${workflow} was built on, up to ${lacking[0].commit.slice(0, 10)}. Landing would bring in more than the run's own changes.`,
    `\`plait sync <workflow>${isOwn ? '' : ` --onto ${branch}`}\` carries only those onto ${branch}, and repeats no task. Then land again.`,
  );
}

function requireBranch(seen: string | null | undefined, branch: string): void {
  if (seen === undefined || seen === branch) return;
  const cause = `Your checkout has moved from ${seen ?? 'no branch'} to ${branch}, so nothing was landed.`;
  throw new Problem('other-branch', cause, 'Check out the branch that you mean, and land again.');
}

function refuseOwnBranch({ run }: RunController, branch: string): void {
  if (!isOwnBranch(run, branch)) return;
  const cause = `Your checkout is on ${branch}, which is one of the run's own branches.`;
  throw new Problem(
    'own-branch',
    cause,
    'Switch to the branch that the run should land on, then land again.',
  );
}

/** A run of which nothing is left must not be told that it has landed. */
async function refuseIfAllWasReset(
  repository: Repository,
  { run }: RunController,
  commit: string,
): Promise<void> {
  const { merge, spec } = finalTaskOf(run);
  const edit = merge.extraInputs.find((input) => input.kind === 'edit');
  const bases = (await baseCommitsOf(repository, run)).map((base) => `^${base}`);
  if (!edit || (await listRevs(repository, ['--max-count=1'], [commit, ...bases])).length > 0)
    return;
  throw new Problem(
    'nothing-to-land',
    "The integration branch was reset so that it has none of the run's commits, so there is nothing to land.",
    `If that was a mistake, \`git branch -f ${spec.branch ?? ''} ${edit.from.slice(0, 10)}\` puts it back.`,
  );
}

/** The run's landing, if that is the commit at the tip of this branch. */
export async function landingAt(
  repository: Repository,
  run: Run,
  tip: Rev & { branch: string | null },
): Promise<LandingCommit | null> {
  const { commit, branch } = tip;
  if (branch === null || !(await hasSubjectOf(repository, tip, landingSubject(run.header))))
    return null;
  const [first, second] = await listRevs(repository, ['--no-walk=unsorted'], [`${commit}^@`]);
  return first ? { kind: second ? 'merge' : 'squash', branch, before: first.commit, commit } : null;
}

function movedDuringCheck(branch: string): Problem {
  const cause = `${branch} moved while the run was being checked, so nothing was landed.`;
  return new Problem('branch-moved', cause, 'Land again.');
}

/** Two merges in one checkout would undo each other. One whose hook hangs is not waited for. */
export async function aloneIn<T>(
  checkout: string,
  workflow: string,
  merge: () => Promise<T>,
): Promise<T> {
  for (let other; (other = landings.get(checkout));) {
    const timeUp = delay(CHECKOUT_PATIENCE_MS, 'time is up', { ref: false });
    if ((await Promise.race([other.ended, timeUp])) !== 'time is up') continue;
    const remedy = `Wait for it, or cancel it with \`plait stop\`, then try again.`;
    throw new Problem(
      'checkout-busy',
      `${other.workflow} is being landed in this checkout.`,
      remedy,
    );
  }
  const merging = merge().finally(() => landings.delete(checkout));
  landings.set(checkout, { workflow, ended: Promise.allSettled([merging]) });
  return merging;
}

function requireDone({ status: { state, integration, workflow } }: RunController): string {
  if (state === 'done' && integration.commit !== null) return integration.commit;
  throw new Problem(
    'not-done',
    `Only a run that is done can land, and the state of ${workflow} is ${state}.`,
    '`plait status <workflow>` shows what it waits for.',
  );
}

function landingSubject({
  workflow,
  runNumber,
}: Pick<RunHeader, 'workflow' | 'runNumber'>): string {
  return `Land ${workflow} (run ${runNumber})`;
}

function landingMessage(status: RunStatus): string {
  const { workflow, tasks, integration } = status;
  const line = ({ title, overridden }: TaskStatus): string =>
    `- ${singleSpaced(title)}${overridden ? ' (check overridden)' : ''}`;
  const listed = tasks.filter(({ state }) => state === 'accepted');
  if (integration.overridden) listed.push(integration);
  const body = listed.map(line).join('\n');
  return `${landingSubject(status)}\n\n${body}\n\nPlait-Workflow: ${workflow}\n`;
}

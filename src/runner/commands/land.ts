import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { finalTaskOf } from '../../engine/model';
import type { Destination } from '../../git/land';
import type { Repository } from '../../git/repository';
import { listRevs, resolveBase } from '../../git/revisions';
import { requireResult, type Landing, type RunStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import { baseCommitsOf } from '../base-branch';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import {
  admit,
  hasLanded,
  refuseClosed,
  refuseIfCancelled,
  refuseInsideTask,
  requireCommit,
  requireRun,
} from './admission';
import {
  editEvents,
  integrateAgain,
  integrationEdit,
  requireBranches,
  syncCommand,
} from './integration';
import { landTasks } from './land-tasks';
import { notDone } from './landing-choice';
import { checkAndLand, movedDuringCheck, type Landable, type LandRequest } from './landing-merge';
import { unnamedLandingAt } from './landing-message';

/** Lands the integration, or some tasks, on the caller's current branch. */
export async function land(
  runs: Runs,
  asked: LandRequest,
  signal: AbortSignal,
): Promise<RunStatus> {
  refuseContradictions(asked);
  const { run } = requireRun(runs, asked);
  requireBranches(run, 'land');
  const isInParts = asked.accepted || asked.tasks?.length || !run.settings.integration;
  try {
    await (isInParts ? landTasks : landRun)(runs, asked, signal);
  } finally {
    await runs.require(asked.workflow).source?.catchUp();
  }
  return runs.require(asked.workflow).status;
}

function refuseContradictions(request: LandRequest): void {
  const { workflow, squash, linear, mark, message, tasks = [], accepted, commit } = request;
  const hasMessage = message !== undefined;
  const contradictions: [boolean | undefined, string][] = [
    [
      [squash, linear, mark].filter(Boolean).length > 1,
      'Only one of `--squash`, `--linear` and `--mark` can apply.',
    ],
    [hasMessage && (linear || mark), '`--linear` and `--mark` take no message.'],
    [message?.trim() === '', 'The message is empty.'],
    [accepted && tasks.length > 0, 'Only one of `--task` and `--accepted` can apply.'],
    [
      commit !== undefined && (accepted || tasks.length > 1),
      '`--commit` names one result, not those of several tasks.',
    ],
    [tasks.includes(INTEGRATION), `${INTEGRATION} is the whole run, not one of its tasks.`],
  ];
  const cause = contradictions.find(([applies]) => applies)?.[1];
  const remedy = `${plaitCommand('land', workflow)} lands the whole run, and ${plaitCommand('land', '--help')} lists the other ways.`;
  if (cause) throw new Problem('usage', cause, remedy, 'invalid');
}

/** Only this records a run as landed. */
async function landRun(runs: Runs, asked: LandRequest, signal: AbortSignal): Promise<void> {
  const inTurn = <T>(part: () => Promise<T>): Promise<T> =>
    runs.commands.inTurn(asked.workflow, signal, part);
  const { controller, commit } = await inTurn(() => prepare(runs, asked));
  // What the person saw must still be what lands, however long the checks take.
  const request = asked.result ? { ...asked, commit } : asked;
  await controller.until(() => controller.status.state !== 'running' || signal.aborted);
  refuseIfCancelled(signal, 'land');
  if (request.mark) return inTurn(() => mark(runs, request));
  await checkAndLand(runs, request, signal, (current, destination) =>
    wholeRun(runs, current, request, destination),
  );
}

/** What a person did on the integration branch counts too, once it has been checked. */
async function prepare(
  runs: Runs,
  request: LandRequest,
): Promise<{ controller: RunController; commit?: string }> {
  const controller = requireRun(runs, request);
  const { run } = controller;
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

async function mark(runs: Runs, request: LandRequest): Promise<void> {
  const controller = requireRun(runs, request);
  await controller.source?.catchUp();
  if (!(await hasLanded(runs, controller))) requireDone(controller);
  requireCommit(request.commit, controller.status.integration.commit, request.workflow);
  if (!controller.run.closed) await record(controller, { kind: 'mark' });
}

async function wholeRun(
  runs: Runs,
  controller: RunController,
  request: LandRequest,
  { branch, head }: Destination,
): Promise<Landable> {
  const [{ run }, { repository }, { workflow }] = [controller, runs.services, request];
  await refuseClosed(runs, controller);
  const commit = requireDone(controller);
  requireCommit(request.commit, commit, workflow);
  if (await integrationEdit(controller)) throw movedDuringCheck('The integration branch');
  await controller.source?.requireCurrent(run.order.file);
  controller.noticeLandings();

  return {
    source: await resolveBase(repository, commit),
    tasks: run.order.dependenciesFirst.filter((id) => id !== INTEGRATION),
    named: null,
    bases: await baseCommitsOf(repository, run),
    syncRemedy: `${syncCommand(run, branch)} brings the run up to date with ${branch}, and repeats no task. Then land again.`,
    refuse: () => refuseIfAllWasReset(repository, controller, commit),
    async record(landing) {
      const isUnchanged = landing.commit === landing.before;
      const earlier = isUnchanged && (await unnamedLandingAt(repository, run, { ...head, branch }));
      await record(controller, earlier || landing);
    },
  };
}

async function record(controller: RunController, landing: Landing): Promise<void> {
  await controller.apply([{ type: 'landed', landing }]);
  await controller.retire();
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

function requireDone({ status }: RunController): string {
  const { state, integration, workflow, tasks } = status;
  if (state === 'done' && integration.commit !== null) return integration.commit;
  const isSomeReady = tasks.some((task) => task.state === 'accepted' && !task.landed);
  const inParts = ` ${plaitCommand('land', workflow, '--accepted')} lands what is accepted so far.`;
  throw notDone(
    status,
    `${plaitCommand('status', workflow)} shows what it waits for.${isSomeReady ? inParts : ''}`,
  );
}

import { setTimeout as delay } from 'node:timers/promises';
import { Problem } from '../../common/problem';
import { singleSpaced } from '../../common/words';
import { assess } from '../../engine/assess';
import { retry } from '../../engine/decide';
import { editAdded, type RunEvent } from '../../engine/events';
import { activityOf, finalTaskOf, isSelected, type MergeInput, type Run } from '../../engine/model';
import { keepCommit } from '../../git/commits';
import { landCommit } from '../../git/land';
import { isAncestor } from '../../git/revisions';
import { isShared } from '../../plan/from-workflow';
import { runPrefix } from '../../plan/names';
import type { Params } from '../../protocol/requests';
import type { RunStatus, TaskStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import { baseTip, syncedBase } from '../base-branch';
import type { RunController } from '../controller';
import type { Runs } from '../runs';
import {
  admit,
  hasLanded,
  refuseIfCancelled,
  refuseInsideTask,
  refuseLanded,
  repositoryOf,
} from './admission';

/** How long a landing waits for another one in the same checkout. */
const CHECKOUT_PATIENCE_MS = 5000;

/** The landing that is under way in each checkout. */
const landings = new Map<string, { workflow: string; ended: Promise<unknown> }>();

/** Merges the base branch's new commits into the integration. */
export async function sync(runs: Runs, { workflow, caller }: Params<'sync'>): Promise<RunStatus> {
  const controller = runs.require(workflow);
  const { run, services } = controller;
  requireBranches(run, 'sync');
  const launchContext = await admit(runs, controller, caller);
  const tip = await baseTip(services.repository, run);
  if (tip === null) {
    const { branch } = run.header.base;
    const start = branch === null ? 'no branch' : `${branch}, which is gone`;
    throw new Problem(
      'no-base-branch',
      `This run started from ${start}, so there is nothing to sync with.`,
      'Merge what you need into its integration branch, and run it again.',
    );
  }
  const isBehind = !(await isAncestor(services.repository, tip, syncedBase(run)));
  if (isBehind) await keepCommit(services.repository, runPrefix(run.header), tip);
  const events = editEvents(run, await integrationEdit(controller));
  if (isBehind) {
    events.push({ type: 'input-added', task: INTEGRATION, input: { kind: 'sync', to: tip } });
  }
  controller.launchContext = launchContext;
  return controller.apply(events.length > 0 ? [...events, ...integrateAgain(run)] : []);
}

/** Commits that a person put on the integration branch land too, once they have been checked. */
export async function prepareLanding(runs: Runs, request: Params<'land'>): Promise<RunController> {
  const controller = runs.require(request.workflow);
  const { run } = controller;
  requireBranches(run, 'land');
  await refuseInsideTask(runs, request.caller);
  // `--mark` makes a merge by hand count for good.
  if (request.mark && !run.landed && (await hasLanded(runs, controller))) return controller;
  const launchContext = await admit(runs, controller, request.caller);
  requireDone(controller);
  const edit = request.mark ? null : await integrationEdit(controller);
  if (edit) {
    controller.launchContext = launchContext;
    await controller.apply([...editEvents(run, edit), ...integrateAgain(run)]);
  }
  return controller;
}

/** Merges the integration into the caller's current branch. Only this records a run as landed. */
export async function land(
  runs: Runs,
  { workflow, caller, squash, mark }: Params<'land'>,
  signal: AbortSignal,
): Promise<RunStatus> {
  const controller = runs.require(workflow);
  await controller.source?.catchUp();
  if (!mark) {
    await refuseLanded(runs, controller);
    const [commit, message] = [requireDone(controller), landingMessage(controller.status)];
    await aloneIn(caller.checkout, workflow, () => {
      refuseIfCancelled(signal, 'land');
      return landCommit(repositoryOf(runs, caller), { commit, message, squash, env: caller.env });
    });
  } else if (!(await hasLanded(runs, controller))) {
    requireDone(controller);
  }
  if (!controller.run.landed) await controller.apply([{ type: 'landed' }]);
  await controller.retire();
  return controller.status;
}

export function integrationEdit({ run, results }: RunController): Promise<MergeInput | null> {
  return results.editOnBranch(finalTaskOf(run));
}

/** Unless the integration's own step has taken the edit in meanwhile. */
export function editEvents(run: Run, edit: MergeInput | null): RunEvent[] {
  if (!edit || finalTaskOf(run).merge.extraInputs.some(({ to }) => to === edit.to)) return [];
  return editAdded(finalTaskOf(run), edit);
}

/** Two merges in one checkout would undo each other. One whose hook hangs is not waited for. */
async function aloneIn(
  checkout: string,
  workflow: string,
  merge: () => Promise<unknown>,
): Promise<void> {
  for (let other; (other = landings.get(checkout));) {
    const timeUp = delay(CHECKOUT_PATIENCE_MS, 'time is up', { ref: false });
    if ((await Promise.race([other.ended, timeUp])) !== 'time is up') continue;
    const remedy = `Wait for it, or cancel it with \`plait stop\`, then land again.`;
    throw new Problem(
      'checkout-busy',
      `${other.workflow} is being landed in this checkout.`,
      remedy,
    );
  }
  const merging = merge().finally(() => landings.delete(checkout));
  landings.set(checkout, { workflow, ended: Promise.allSettled([merging]) });
  await merging;
}

function integrateAgain(run: Run): RunEvent[] {
  const integration = finalTaskOf(run);
  const events = activityOf(integration).kind === 'failed' ? retry(integration) : [];
  // Selecting it must not start tasks that were left out on purpose.
  if (!isSelected(run, INTEGRATION) && assess(run, INTEGRATION).need !== 'upstream') {
    events.push({ type: 'selected', targets: null });
  }
  return events;
}

function requireBranches({ header }: Run, command: string): void {
  if (!isShared(header)) return;
  throw new Problem(
    'shared-workspace',
    `${header.workflow} works in your checkout and has no branch to ${command}.`,
    'Commit its changes as you would your own.',
  );
}

function requireDone({ status: { state, integration, workflow } }: RunController): string {
  if (state === 'done' && integration.commit !== null) return integration.commit;
  throw new Problem(
    'not-done',
    `Only a run that is done can land, and the state of ${workflow} is ${state}.`,
    '`plait status <workflow>` shows what it waits for.',
  );
}

function landingMessage({ workflow, runNumber, tasks, integration }: RunStatus): string {
  const line = ({ title, overridden }: TaskStatus): string =>
    `- ${singleSpaced(title)}${overridden ? ' (check overridden)' : ''}`;
  const listed = tasks.filter(({ state }) => state === 'accepted');
  if (integration.overridden) listed.push(integration);
  const body = listed.map(line).join('\n');
  return `Land ${workflow} (run ${runNumber})\n\n${body}\n\nPlait-Workflow: ${workflow}\n`;
}

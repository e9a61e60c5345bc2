import { Problem } from '../../common/problem';
import { singleSpaced } from '../../common/words';
import type { RunEvent } from '../../engine/events';
import { outlookOf } from '../../engine/outlook';
import { retry } from '../../engine/replan';
import { isSelected, taskOf, usesCommits, type Run } from '../../engine/run';
import { keepCommit } from '../../git/commits';
import { landCommit } from '../../git/land';
import { isAncestor } from '../../git/revisions';
import type { Params } from '../../protocol/requests';
import type { RunStatus } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import type { LiveRun } from '../live/live-run';
import type { Runs } from '../live/runs';
import { runPrefix } from '../names';
import { editEvents, integrationEdit } from '../steps/isolated/branches';
import { admit, refuseLanded, repositoryOf } from './admission';
import { baseTip, syncedBase } from './base-branch';
import { markLanded, noticeLanding } from './retire';

/** Merges the base branch's new commits into the integration. */
export async function sync(runs: Runs, { workflow, caller }: Params<'sync'>): Promise<RunStatus> {
  const live = runs.require(workflow);
  const { run, services } = live;
  requireBranches(run, 'sync');
  await noticeLanding(live);
  const surroundings = await admit(runs, live, caller);
  const tip = await baseTip(services.repository, run);
  if (tip === null) {
    const { branch } = run.origin.base;
    const cause =
      branch === null ? 'started from no branch' : `started from ${branch}, which is gone`;
    const remedy = 'Merge what you need into its integration branch, and run it again.';
    throw new Problem(
      'no-base-branch',
      `This run ${cause}, so there is nothing to sync with.`,
      remedy,
    );
  }
  const behind = !(await isAncestor(services.repository, tip, syncedBase(run)));
  if (behind) await keepCommit(services.repository, runPrefix(run.origin), tip);
  const events = editEvents(run, await integrationEdit(services.repository, run));
  if (behind) events.push({ type: 'integration-extended', extra: { kind: 'sync', to: tip } });
  live.currentSurroundings = surroundings;
  return live.apply(events.length > 0 ? [...events, ...integrateAgain(run)] : []);
}

/** Commits that a person put on the integration branch land too, once they have been checked. */
export async function takeInEdits(runs: Runs, request: Params<'land'>): Promise<LiveRun> {
  const live = runs.require(request.workflow);
  requireBranches(live.run, 'land');
  const surroundings = await admit(runs, live, request.caller);
  requireDone(live);
  const edit = request.mark ? null : await integrationEdit(live.services.repository, live.run);
  if (edit) {
    live.currentSurroundings = surroundings;
    await live.apply([...editEvents(live.run, edit), ...integrateAgain(live.run)]);
  }
  return live;
}

/** Merges the integration into the caller's current branch. */
export async function land(runs: Runs, request: Params<'land'>): Promise<RunStatus> {
  const { workflow, caller, squash, mark } = request;
  const live = runs.require(workflow);
  await noticeLanding(live);
  if (mark && live.run.landed) return live.status;
  refuseLanded(live.run);
  await live.source?.catchUp();
  const commit = requireDone(live);
  if (!mark) {
    const message = landingMessage(live.status);
    await landCommit(repositoryOf(runs, caller), { commit, message, squash, env: caller.env });
  }
  await markLanded(live);
  return live.status;
}

function integrateAgain(run: Run): RunEvent[] {
  const integration = taskOf(run, INTEGRATION);
  const events = integration.activity.kind === 'failed' ? retry(integration) : [];
  // Selecting it must not start tasks that were left out on purpose.
  if (!isSelected(run, INTEGRATION) && outlookOf(run, INTEGRATION).need !== 'upstream') {
    events.push({ type: 'selected', targets: null });
  }
  return events;
}

function requireBranches(run: Run, command: string): void {
  if (usesCommits(run)) return;
  throw new Problem(
    'shared-workspace',
    `${run.origin.workflow} works in your checkout and has no branch to ${command}.`,
    'Commit its changes as you would your own.',
  );
}

function requireDone({ status }: LiveRun): string {
  if (status.state === 'done' && status.integration.commit !== null)
    return status.integration.commit;
  throw new Problem(
    'not-done',
    `Only a run that is done can land, and the state of ${status.workflow} is ${status.state}.`,
    '`plait status <workflow>` shows what it waits for.',
  );
}

function landingMessage({ workflow, runNumber, tasks }: RunStatus): string {
  const titles = tasks
    .filter(({ state }) => state === 'accepted')
    .map(({ title }) => `- ${singleSpaced(title)}`);
  return `Land ${workflow} (run ${runNumber})\n\n${titles.join('\n')}\n\nPlait-Workflow: ${workflow}\n`;
}

import * as vscode from 'vscode';
import type { Params } from '../../protocol/requests';
import { isJoined, taskIn, type RunStatus } from '../../protocol/status';
import { downstreamOf } from '../../workflow/graph';
import type { UpstreamPolicy } from '../../workflow/model';
import { confirm, notify, withProgress } from '../messages';
import type { ProjectWorkflow } from '../projects/project';
import type { WorkspaceRuns } from '../workspace-runs';
import { saveEdits } from './decisions';
import { runName, taskName, type RunTarget, type TaskTarget } from './target';
import { TargetCommands } from './target-commands';
import { hasAgentWork, pickPolicy, policyText } from './upstream-policy';

export const ADVANCE = 'Advance the Base';

/** Bringing the base branch's new commits into a run. */
export function registerSync(runs: WorkspaceRuns): vscode.Disposable {
  const commands = new TargetCommands(runs);
  return vscode.Disposable.from(
    commands.onRun('sync', (target) => syncIntegration(target)),
    commands.onRun('advanceBase', advanceBase),
    commands.onTask('syncTask', (target) => syncTask(target)),
  );
}

export async function sendSync(
  { project, name }: ProjectWorkflow,
  options: Omit<Params<'sync'>, 'workflow' | 'caller'> & { runNumber: number },
): Promise<RunStatus> {
  const request = { workflow: name, caller: await project.caller(), ...options };
  return withProgress(`Plait: syncing ${name}`, () => project.request('sync', request));
}

export async function syncIntegration({ workflow, run }: RunTarget, onto?: string): Promise<void> {
  const after = await sendSync(workflow, { runNumber: run.runNumber, onto });
  const isSame = after.state === run.state && after.integration.commit === run.integration.commit;
  if (isSame && after.integration.commit !== null) notifyUpToDate(`"${workflow.name}"`, after);
}

async function advanceBase(target: RunTarget): Promise<void> {
  const { workflow, run } = target;
  const tip = `the tip of ${branchOf(run)}`;
  const joining = isJoined(run) ? ' The integration takes the new commits in too.' : '';
  await confirm(
    `Advance the base of ${runName(target)} to ${tip}?`,
    `Tasks that have not started, and those that you add or redo, begin from there. The others keep their work.${joining}`,
    ADVANCE,
  );
  const after = await sendSync(workflow, { runNumber: run.runNumber, advance: true });
  if (after.base === run.base) notifyUpToDate(`"${workflow.name}"`, after);
  else void notify('info', `Tasks of "${workflow.name}" now begin from ${tip}.`);
}

/** `why` is for a sync that the person has not asked for. */
export async function syncTask(target: TaskTarget, why?: string): Promise<void> {
  const { workflow, run, task } = target;
  const onUpstreamChange = await confirmTaskSync(target, why);
  // Only what is on disk is carried along.
  await saveEdits(target);
  const request = { runNumber: run.runNumber, task: task.id, onUpstreamChange };
  const after = await sendSync(workflow, request);
  const now = taskIn(after, task.id);
  if (now?.state === task.state && now.baseline === task.baseline) {
    notifyUpToDate(`"${task.title}"`, after);
  }
}

/** Asks only if it may cost model calls, or was not asked for. */
async function confirmTaskSync(
  target: TaskTarget,
  why: string | undefined,
  policy?: UpstreamPolicy,
): Promise<UpstreamPolicy | undefined> {
  const { run, task } = target;
  const ids = downstreamOf(run.tasks, [task.id]).add(task.id);
  const affected = run.tasks.filter((each) => ids.has(each.id) && hasAgentWork(each));
  if (affected.length === 0 && !why) return undefined;
  const answer = await confirm(
    `Sync ${taskName(target)} with ${branchOf(run)}?`,
    [why, policyText(affected, policy)].filter(Boolean).join('\n\n'),
    'Sync',
    ...(affected.length > 0 ? ['Other Options...'] : []),
  );
  if (answer === 'Sync') return policy;
  return confirmTaskSync(target, why, await pickPolicy(affected, policy));
}

function notifyUpToDate(subject: string, run: RunStatus): void {
  void notify('info', `${subject} already has every commit of ${branchOf(run)}.`);
}

function branchOf({ baseBranch }: RunStatus): string {
  return baseBranch ?? 'its base branch';
}

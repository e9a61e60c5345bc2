import { Problem } from '../../common/problem';
import { plaitCommand } from '../../common/shell-quoting';
import { activityOf } from '../../engine/activity';
import { assess } from '../../engine/assess';
import { retry } from '../../engine/decide';
import { editAdded, type RunEvent } from '../../engine/events';
import { finalTaskOf, isSelected, type MergeInput, type Run } from '../../engine/model';
import { branchTip, moveBranch } from '../../git/refs';
import { isShared } from '../../plan/from-workflow';
import { taskPrefix } from '../../plan/names';
import { INTEGRATION } from '../../workflow/model';
import type { RunController } from '../controller';

// What `run`, `sync` and `land` do alike about the integration branch.

export function requireBranches({ header }: Run, command: string): void {
  if (!isShared(header)) return;
  throw new Problem(
    'shared-workspace',
    `${header.workflow} works in your checkout and has no branch to ${command}.`,
    'Commit its changes as you would your own.',
  );
}

/** The command that brings the whole run up to date with this branch. */
export function syncCommand({ header, baseBranch }: Run, branch: string): string {
  return plaitCommand(
    'sync',
    header.workflow,
    ...(branch === baseBranch ? [] : ['--onto', branch]),
  );
}

export function isOwnBranch({ tasks }: Run, branch: string | null): boolean {
  return [...tasks.values()].some(({ spec }) => spec.branch === branch);
}

export function integrationEdit({ run, results }: RunController): Promise<MergeInput | null> {
  return results.editOnBranch(finalTaskOf(run));
}

/** Unless the integration's own step has taken the edit in meanwhile. */
export function editEvents(run: Run, edit: MergeInput | null): RunEvent[] {
  const isNew = edit?.kind === 'edit' && edit.from === finalTaskOf(run).branchTip?.commit;
  return isNew ? editAdded(finalTaskOf(run), edit) : [];
}

export function integrateAgain(run: Run): RunEvent[] {
  const integration = finalTaskOf(run);
  const events = activityOf(integration).kind === 'failed' ? retry(integration) : [];
  // Selecting it must not start tasks that were left out on purpose.
  if (!isSelected(run, INTEGRATION) && assess(run, INTEGRATION).need !== 'upstream') {
    events.push({ type: 'selected', targets: null });
  }
  return events;
}

/** Puts the branch back if it was deleted, since a run that is done points to it. */
export async function restoreIntegrationBranch({ run, services }: RunController): Promise<void> {
  const known = finalTaskOf(run).branchTip;
  if (!known || (await branchTip(services.repository, known.branch)) !== null) return;
  const snapshotPrefix = taskPrefix(run.header, INTEGRATION);
  const move = { branch: known.branch, to: known.commit, expected: null, snapshotPrefix };
  await moveBranch(services.repository, move);
}

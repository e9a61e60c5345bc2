import { safeName } from '../common/safe-name';
import { INTEGRATION } from '../workflow/model';
import type { RunHeader } from './spec';

export type RunName = Pick<RunHeader, 'workflow' | 'runNumber'>;

export function workflowBranchPrefix(workflow: string): string {
  return `plait/${safeName(workflow)}/`;
}

export function branchOf({ workflow, runNumber }: RunName, task: string): string {
  const own = task === INTEGRATION ? 'integration' : `task/${safeName(task)}`;
  return `${workflowBranchPrefix(workflow)}${runNumber}/${own}`;
}

/** Names the run among Plait's own refs. */
export function runPrefix({ workflow, runNumber }: RunName): string {
  return `${safeName(workflow)}/${runNumber}`;
}

/** Names the run among those of all clones. */
export function runIdOf({ id, startedAt }: RunHeader): string {
  return id ?? startedAt.toString(36);
}

export function taskPrefix(run: RunName, task: string): string {
  return `${runPrefix(run)}/${task === INTEGRATION ? '_integration' : safeName(task)}`;
}

import { Problem } from '../../common/problem';
import { safeName } from '../../common/safe-name';
import { publicationOf, type Run, type Task } from '../../engine/model';
import { listRemotes } from '../../git/inspect';
import { branchInTheWayOf, branchTip, isValidBranchName } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { branchOf } from '../../plan/names';
import { INTEGRATION } from '../../workflow/model';
import type { Runs } from '../runs';
import { publishCommand, type Publishing } from './publishing';

/** These would be, or stand in the way of, the branches that runs work on. */
const RESERVED = /^plait(\/[^/]+\/\d.*)?$/is;

/** The branch of the last time, or else the task's `branchName`, or else a name from the run. */
export function defaultBranchOf(run: Run, task: Task): string {
  const { id, branch } = task.spec;
  const branchName = branch === branchOf(run.header, id) ? null : branch;
  const last = publicationOf(task) ?? task.publications.at(-1);
  return last?.branch ?? branchName ?? generatedName(run, id);
}

function generatedName({ header }: Run, task: string): string {
  const ofRun = `${safeName(header.workflow)}-${header.runNumber}`;
  return task === INTEGRATION ? ofRun : `${ofRun}-${safeName(task)}`;
}

/** The remedy for a branch that cannot be used. */
export async function useAnotherBranch(publishing: Publishing): Promise<string> {
  const { repository, run, task, branch: refused } = publishing;
  const name = generatedName(run, task);
  // The earlier numbers may be taken on the remote, where this does not look.
  const tried = refused.startsWith(`${name}-`)
    ? /^\d{1,6}$/.exec(refused.slice(name.length + 1))
    : null;
  for (let number = Number(tried?.[0] ?? 1); ; number++) {
    const branch = number === 1 ? name : `${name}-${number}`;
    if (branch === refused || (await branchTip(repository, branch)) !== null) continue;
    return `Use another branch, as with ${publishCommand({ ...publishing, branch })}.`;
  }
}

export async function requireUsableName(runs: Runs, publishing: Publishing): Promise<void> {
  const { repository, branch } = publishing;
  const isValid = !branch.startsWith('refs/') && (await isValidBranchName(repository, branch));
  if (!isValid) {
    const cause = `${JSON.stringify(branch)} is not a name for a branch.`;
    throw new Problem('invalid-branch', cause, await useAnotherBranch(publishing), 'invalid');
  }
  const cause = await whyTaken(runs, publishing);
  if (cause) throw new Problem('branch-taken', cause, await useAnotherBranch(publishing));
}

async function whyTaken(runs: Runs, publishing: Publishing): Promise<string | null> {
  const { repository, run, branch } = publishing;
  if (RESERVED.test(branch)) return `${branch} is a name for the branches that runs work on.`;
  for (const base of [run.baseBranch, run.header.base.branch]) {
    if (base !== null && [base, await withoutRemote(repository, base)].includes(branch))
      return `${branch} is the run's base branch, which only landing changes.`;
  }
  for (const { run: other, status } of runs.all()) {
    if (other !== run && (other.closed || status.state === 'landed')) continue;
    for (const [id, { spec, branchTip: tip, publications }] of other.tasks) {
      if (other === run && id === publishing.task) continue;
      const names = [tip?.branch, ...publications.map((it) => it.branch)];
      if (!names.includes(branch) && !(other === run && spec.branch === branch)) continue;
      const { workflow } = other.header;
      return `${branch} is the branch of ${id === INTEGRATION ? 'all' : `the task ${id}`} of ${workflow}.`;
    }
  }
  const other = await branchInTheWayOf(repository, branch);
  return other && `Git cannot have a branch ${branch} beside your branch ${other}.`;
}

/** What the server calls a local or a remote-tracking branch. */
export async function withoutRemote(repository: Repository, branch: string): Promise<string> {
  if ((await branchTip(repository, branch)) !== null) return branch;
  const remote = (await listRemotes(repository)).find((name) => branch.startsWith(`${name}/`));
  return remote === undefined ? branch : branch.slice(remote.length + 1);
}

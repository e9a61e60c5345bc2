import { Problem } from '../common/problem';
import { plaitCommand, shellWord } from '../common/shell-quoting';
import type { Run, Task } from '../engine/model';
import { checkoutsOn } from '../git/checkouts';
import { branchInTheWayOf, branchTip, isValidBranchName } from '../git/refs';
import type { Repository } from '../git/repository';
import { git } from '../git/run-git';
import { branchOf, taskPrefix } from '../plan/names';
import type { Plan, RunHeader, TaskSpec } from '../plan/spec';

// A task's `branchName`. Unlike a name that Plait makes up, it may be someone else's.

export interface NamedBranch {
  header: RunHeader;
  task: string;
  branch: string;
}

/** The task's `branchName`, unless it has that branch already. */
export function newBranchName(
  header: RunHeader,
  { id, branch }: TaskSpec,
  known: Task['branchTip'] | undefined,
): NamedBranch | null {
  const isNew = branch !== null && branch !== branchOf(header, id) && branch !== known?.branch;
  return isNew ? { header, task: id, branch } : null;
}

/** A `branchName` that has been published is no longer the task's to work on. */
export function withoutPublishedNames(plan: Plan, run: Run | undefined): Plan {
  const tasks = plan.tasks.map((spec) =>
    run?.tasks.get(spec.id)?.publications.some(({ branch }) => branch === spec.branch)
      ? { ...spec, branch: branchOf(run.header, spec.id) }
      : spec,
  );
  return { ...plan, tasks };
}

/** Why the task cannot have the branch. Null if it can. `again` is the command that then goes on. */
export async function obstacleTo(
  repository: Repository,
  named: NamedBranch,
  again = plaitCommand('run', named.header.workflow, '--task', named.task),
): Promise<Problem | null> {
  const { task, branch } = named;
  if (!(await isValidBranchName(repository, branch))) {
    const cause = `Git does not take ${JSON.stringify(branch)}, the branchName of ${task}, as a branch name.`;
    return new Problem('invalid-branch', cause, `Choose another, and run ${again}.`, 'invalid');
  }
  const exists =
    (await branchTip(repository, branch)) !== null ||
    (await checkoutsOn(repository, branch)).length > 0;
  if (exists && (await wasJustCreated(repository, named))) return null;
  const other = exists ? branch : await branchInTheWayOf(repository, branch);
  if (other === null) return null;
  return new Problem(
    'branch-taken',
    exists
      ? `The branch ${branch}, the branchName of ${task}, belongs to you or to another run.`
      : `Git cannot have a branch ${branch}, the branchName of ${task}, beside your branch ${other}.`,
    `Change the task's branchName, or move that branch aside with ${await renameCommand(repository, other)}. Then run ${again}.`,
  );
}

/** Never moves a branch that exists. Of two runs that want one name, the first gets it. */
export async function createNamedBranch(
  repository: Repository,
  named: NamedBranch,
  at: string,
): Promise<void> {
  const obstacle = await obstacleTo(repository, named);
  if (obstacle) throw obstacle;
  if ((await branchTip(repository, named.branch)) !== null) return;
  const args = ['--create-reflog', '-m', creationNote(named), `refs/heads/${named.branch}`, at, ''];
  await git(repository.checkout, ['update-ref', ...args]).catch(async (error: unknown) => {
    throw (await obstacleTo(repository, named)) ?? error;
  });
}

export async function renameCommand(repository: Repository, branch: string): Promise<string> {
  for (let number = 1; ; number++) {
    const name = `${branch.replaceAll('/', '-')}-old${number === 1 ? '' : number}`;
    if ((await branchTip(repository, name)) === null)
      return `\`git branch -m ${shellWord(branch)} ${shellWord(name)}\``;
  }
}

/** After a crash, only the reflog tells the task's new branch from a person's at the same commit. */
async function wasJustCreated({ checkout }: Repository, named: NamedBranch): Promise<boolean> {
  const last = ['--walk-reflogs', '--max-count=1', '--no-show-signature', '--format=%gs'];
  const args = ['log', ...last, `refs/heads/${named.branch}`, '--'];
  return (await git(checkout, args, { answers: [128] })) === creationNote(named);
}

function creationNote({ header, task }: NamedBranch): string {
  return `plait: created for ${taskPrefix(header, task)}`;
}

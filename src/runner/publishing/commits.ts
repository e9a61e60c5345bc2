import { Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { shellWord } from '../../common/shell-quoting';
import { listed, singleSpaced } from '../../common/words';
import { taskOf, type Publication } from '../../engine/model';
import { checkoutsOn } from '../../git/checkouts';
import { commitTree } from '../../git/commits';
import { applyChanges, conflictedPaths, mergeTree } from '../../git/merge-tree';
import { tryMerge, withParents } from '../../git/merge-trial';
import { isAncestor, listRevs, resolveBase } from '../../git/revisions';
import { gitList } from '../../git/run-git';
import { TASK_TRAILER, UPDATE_TRAILER, WORKFLOW_TRAILER } from '../../git/trailers';
import { runPrefix } from '../../plan/names';
import { INTEGRATION } from '../../workflow/model';
import { baseTip } from '../base-branch';
import { landingsIn } from '../landed-ancestors';
import { mergeMemoryOf } from '../merge-memory';
import { publishCommand, type Publishing } from './publishing';

// A revised result is a rewritten commit, which a published branch cannot take. So Plait keeps a line
// of updates, each with exactly the files of one result, and merges that line into the branch.
//
//     first result ── update ───── update
//                └─ theirs ── merge ── merge      with nobody else's commits, a fast-forward

/** Two commits that a person has to bring together: `theirs` into `tip`. */
export interface BranchConflict {
  tip: string;
  theirs: string;
  files: string[];
  /** `pick` takes only the changes of `theirs`, without its history. */
  how: 'merge' | 'pick';
}

/** The commit after `previous` in the line of updates, which has the files of `result`. */
export async function updateFor(
  publishing: Publishing,
  result: Rev,
  previous: Pick<Publication, 'result' | 'update'> | undefined,
): Promise<string> {
  const { repository } = publishing;
  if (previous?.result === result.commit) return previous.update;
  if (!previous || (await isAncestor(repository, previous.update, result.commit)))
    return result.commit;
  const last = await resolveBase(repository, previous.update);
  const bases = await newBases(publishing, result.commit, last.commit);
  if (last.tree === result.tree && bases.length === 0) return last.commit;
  return commit(publishing, result.tree, [last.commit, ...bases], updateSubject(publishing));
}

/** A commit that contains both. It is one of them if that will do. */
export async function mergeInto(
  publishing: Publishing,
  tip: string,
  theirs: string,
  subject = `Merge the update into ${publishing.branch}`,
): Promise<string | BranchConflict> {
  const { repository } = publishing;
  if (await isAncestor(repository, theirs, tip)) return tip;
  if (await isAncestor(repository, tip, theirs)) return theirs;
  const merge = await mergeTree(repository, tip, theirs);
  if (!merge.clean) return { tip, theirs, files: conflictedPaths(merge), how: 'merge' };
  return commit(publishing, merge.tree, [tip, theirs], subject);
}

/** For a branch that someone has rebased or squashed: a merge would bring the old commits back. */
export async function applyUpdate(
  publishing: Publishing,
  tip: string,
  update: { from: string; to: string },
): Promise<string | BranchConflict> {
  const { repository } = publishing;
  if (update.from === update.to) return tip;
  const treeOf = async (id: string): Promise<string> => (await resolveBase(repository, id)).tree;
  const change = { from: await treeOf(update.from), to: await treeOf(update.to) };
  const merge = await applyChanges(repository, change, await treeOf(tip));
  if (!merge.clean) {
    const [subject, mark] = [updateSubject(publishing), `${UPDATE_TRAILER}: ${update.to}`];
    const theirs = await commit(publishing, change.to, [update.from], subject, [mark]);
    return { tip, theirs, files: conflictedPaths(merge), how: 'pick' };
  }
  const bases = await newBases(publishing, update.to, tip);
  return commit(publishing, merge.tree, [tip, ...bases], updateSubject(publishing));
}

/**
 * Once the base branch has an earlier result, a server would merge the branch wrongly: with a
 * conflict that is none, or keeping what the new result took out. So the base branch is merged first.
 */
export async function withLandedResults(
  publishing: Publishing,
  tip: string,
  result: Rev,
): Promise<string> {
  const { repository, run, branch } = publishing;
  const [base] = run.taskLandings.length > 0 ? await baseTips(publishing) : [];
  if (!base) return tip;
  const landed = await landingsIn(repository, run, base);
  if ((await landingsIn(repository, run, tip, landed)).length === landed.length) return tip;
  const work = await withParents(repository, await resolveBase(repository, tip), [result.commit]);
  const memory = mergeMemoryOf(repository, run);
  const { merge } = await tryMerge(repository, await resolveBase(repository, base), work, memory);
  const plain = await mergeTree(repository, base, tip);
  if (!merge.clean || (plain.clean && plain.tree === merge.tree)) return tip;
  return commit(
    publishing,
    merge.tree,
    [tip, base],
    `Merge ${run.baseBranch ?? ''} into ${branch}`,
  );
}

/** Whether a person has picked the update onto the branch, after a conflict in `applyUpdate`. */
export async function hasPicked(
  { repository, run }: Publishing,
  tip: string,
  update: string,
): Promise<boolean> {
  const options = ['--max-count=1', `--grep=^${UPDATE_TRAILER}: ${update}`];
  return (await listRevs(repository, options, [tip, `^${run.header.base.commit}`])).length > 0;
}

/** Whether the branch has a commit of this workflow besides the base branch's, if only a copy. */
export async function hasCopyOfResult(publishing: Publishing, tip: string): Promise<boolean> {
  const { repository, run, task } = publishing;
  const trailer =
    task === INTEGRATION
      ? `${WORKFLOW_TRAILER}: ${run.header.workflow}`
      : `${TASK_TRAILER}: ${task}`;
  const options = ['--max-count=1', '--fixed-strings', `--grep=${singleSpaced(trailer)}`];
  const bases = [run.header.base.commit, ...(await baseTips(publishing))].map((it) => `^${it}`);
  return (await listRevs(repository, options, [tip, ...bases])).length > 0;
}

/** `local` is the local branch's tip, which may not have come as far as `tip`. */
export async function conflictProblem(
  publishing: Publishing,
  local: string | null,
  { tip, theirs, files, how }: BranchConflict,
): Promise<Problem> {
  const { repository, branch } = publishing;
  const [checkout] = await checkoutsOn(repository, branch);
  const git = checkout ? `git -C ${shellWord(checkout.path)}` : 'git';
  const name = shellWord(branch);
  const commands: string[] = [];
  if (local !== null && (await isAncestor(repository, local, tip))) {
    if (!checkout) commands.push(`git switch ${name}`);
    if (local !== tip) commands.push(`${git} merge --ff-only ${tip.slice(0, 12)}`);
  } else {
    commands.push(`${git} switch -C ${name} ${tip.slice(0, 12)}`);
  }
  commands.push(
    `${git} ${how === 'pick' ? 'cherry-pick' : 'merge --no-ff'} ${theirs.slice(0, 12)}`,
  );
  // A picked update is known again by its message, which a commit of one's own would replace.
  const finish = how === 'pick' ? `finish with \`${git} cherry-pick --continue\`` : 'commit';
  return new Problem(
    'publish-conflict',
    `Other people's commits on ${branch} conflict with what is new, in ${listed(files)}. The branch is unchanged.`,
    `Run \`${commands.join(' && ')}\`, resolve the conflict and ${finish}. Then run ${publishCommand(publishing)}.`,
  );
}

/**
 * The commits of the base branch that `result` has taken in and `tip` lacks. Unless they become
 * ancestors, a pull request shows their changes as its own.
 */
async function newBases(publishing: Publishing, result: string, tip: string): Promise<string[]> {
  const { repository } = publishing;
  const lacking: string[] = [];
  for (const branchTip of await baseTips(publishing)) {
    const args = ['merge-base', '--all', result, branchTip];
    for (const base of await gitList(repository.checkout, args, { answers: [1] })) {
      if (!(await isAncestor(repository, base, tip))) lacking.push(base);
    }
  }
  return lacking;
}

async function baseTips({ repository, run }: Publishing): Promise<string[]> {
  const tip = await baseTip(repository, run);
  return tip ? [tip] : [];
}

function updateSubject({ run, task }: Publishing): string {
  return `Update: ${task === INTEGRATION ? run.header.workflow : taskOf(run, task).spec.title}`;
}

async function commit(
  { repository, run: { header }, task }: Publishing,
  tree: string,
  parents: string[],
  subject: string,
  moreTrailers: string[] = [],
): Promise<string> {
  const trailers = [`${WORKFLOW_TRAILER}: ${header.workflow}`];
  if (task !== INTEGRATION) trailers.push(`${TASK_TRAILER}: ${task}`);
  const message = [subject, '', ...trailers, ...moreTrailers].map(singleSpaced).join('\n');
  return (await commitTree(repository, { tree, parents, message }, runPrefix(header))).commit;
}

import type { Rev } from '../common/revisions';
import { singleSpaced } from '../common/words';
import { acceptedResultOf } from '../engine/landings';
import { finalTaskOf, taskOf, type MergeInput, type Run } from '../engine/model';
import { messageOf } from '../git/commits';
import { joinAnyway } from '../git/join';
import type { LinearCommit } from '../git/land-linear';
import { settledAs } from '../git/merge-tree';
import { tryMerge, withParents, type MergeTrial } from '../git/merge-trial';
import type { Repository } from '../git/repository';
import { isAncestor } from '../git/revisions';
import { WORKFLOW_TRAILER } from '../git/trailers';
import { INTEGRATION } from '../workflow/model';
import { basesOfTasks, sortByContainment, withoutUndoneEdits } from './base-branch';
import { mergeMemoryOf } from './merge-memory';

interface Landed {
  /** Dependencies first. */
  tasks: string[];
  /** The commit that has them all. */
  source: string;
  /** Whether that is the integration, which a person may have edited. */
  isWhole: boolean;
  head: Rev;
  /** What merging `source` into `head` gives. */
  tree: string;
}

/**
 * Splits a landing into a commit for each task that changes something, and one for a person's edits.
 * Where a conflict was resolved only later, as in a sync, the file is at once as it is in the end.
 */
export async function linearHistory(
  repository: Repository,
  run: Run,
  { tasks, source, isWhole, head, tree: final }: Landed,
): Promise<LinearCommit[]> {
  const memory = mergeMemoryOf(repository, run);
  const settle = ({ merge }: MergeTrial): Promise<string> => settledAs(repository, merge, final);
  const extras = isWhole ? finalTaskOf(run).merge.extraInputs : [];
  const edits = (await withoutUndoneEdits(repository, extras)).filter((it) => it.kind === 'edit');
  // What is inherited from other runs lands too. The integration has all of it, in order.
  const heirs = isWhole ? [INTEGRATION, ...tasks] : tasks;
  const inherited = heirs.flatMap((id) => taskOf(run, id).spec.inherits);
  const own = tasks.flatMap((id) => acceptedResultOf(run, id) ?? []);
  const all = [...new Set([...inherited, ...own].map(({ commit }) => commit))];
  const results = (await tookCommitsOff(repository, edits))
    ? (await sortByContainment(repository, all, source)).contained
    : all;
  // Only the tasks' own changes land, even if the run has left the base that they were made on.
  const onto = await withParents(repository, head, await basesOfTasks(repository, run, heirs));

  const commits: LinearCommit[] = [];
  const treeSoFar = (): string => (commits.at(-1) ?? head).tree;
  let joined: Rev | undefined;
  for (const result of results) {
    joined = await joinAnyway(repository, [joined?.commit ?? result, result], memory, settle);
    const tree = await settle(await tryMerge(repository, onto, joined, memory));
    if (tree !== treeSoFar()) commits.push({ tree, message: await messageOf(repository, result) });
  }
  if (treeSoFar() === final) return commits;
  const last = edits.length === 0 ? commits.pop() : undefined;
  if (treeSoFar() === final) return commits;
  return [
    ...commits,
    { tree: final, message: last?.message ?? (await editsMessage(repository, run, edits)) },
  ];
}

/** What a person took off the branch must not be in any commit that lands. */
async function tookCommitsOff(
  repository: Repository,
  edits: (MergeInput & { kind: 'edit' })[],
): Promise<boolean> {
  for (const { from, to } of edits) if (!(await isAncestor(repository, from, to))) return true;
  return false;
}

async function editsMessage(
  repository: Repository,
  { header }: Run,
  edits: (MergeInput & { kind: 'edit' })[],
): Promise<string> {
  const fix = edits.every(({ isFix }) => isFix) && edits.at(-1);
  if (fix) return messageOf(repository, fix.to);
  const workflow = singleSpaced(header.workflow);
  return `Add the edits made on the integration branch of ${workflow}\n\n${WORKFLOW_TRAILER}: ${workflow}`;
}

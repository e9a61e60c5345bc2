import { errorCode, Problem } from '../../common/problem';
import type { Rev } from '../../common/revisions';
import { count } from '../../common/words';
import type { Run } from '../../engine/model';
import { commitTree } from '../../git/commits';
import {
  commitMerge,
  conflictWith,
  destinationOf,
  planMerge,
  refuseIfHalfLanded,
  type Destination,
  type PlannedMerge,
} from '../../git/land';
import {
  commitEach,
  takeBackCommits,
  type LinearCommit,
  type LinearOptions,
} from '../../git/land-linear';
import { mergeTree } from '../../git/merge-tree';
import { tryMerge } from '../../git/merge-trial';
import { remoteBranchesWith } from '../../git/refs';
import type { Repository } from '../../git/repository';
import { isAncestor, listRevs, resolveBase } from '../../git/revisions';
import { taskPrefix } from '../../plan/names';
import type { ProgramCheck } from '../../plan/spec';
import type { Params } from '../../protocol/requests';
import type { LandingCommit } from '../../protocol/status';
import { INTEGRATION } from '../../workflow/model';
import type { RunController } from '../controller';
import { linearHistory } from '../linear-history';
import { mergeMemoryOf } from '../merge-memory';
import type { Runs } from '../runs';
import { admit, refuseIfCancelled, repositoryOf, requireRun } from './admission';
import { isOwnBranch } from './integration';
import { checkMerge, checksFor, interrupted } from './landing-check';
import { landingAt, landingMessage, withSource } from './landing-message';
import { aloneIn } from './landing-turns';

// What is alike in landing a whole run and landing some of its tasks.

export type LandRequest = Params<'land'>;

/** The work to land. */
export interface Landable {
  source: Rev;
  /** The tasks whose results are in `source`, dependencies first. */
  tasks: string[];
  /** Those of them that the message names. Null if `source` is the integration. */
  named: string[] | null;
  /** The commits in `source` that are not the run's own, so that the branch must have them. */
  bases: string[];
  /** What brings the work up to date with the branch. */
  syncRemedy: string;
  /** Throws if it is not to be landed, although nothing is in its way. */
  refuse(): Promise<void>;
  record(landing: LandingCommit): Promise<void>;
}

type FindWork = (controller: RunController, destination: Destination) => Promise<Landable>;

/** All that one try at a landing works with. */
interface LandingTry {
  repository: Repository;
  controller: RunController;
  request: LandRequest;
  work: Landable;
}

/**
 * Lands work on the caller's current branch. Its checks may take long, so other commands get their
 * turn meanwhile, and `find` is asked again afterwards.
 */
export async function checkAndLand(
  runs: Runs,
  request: LandRequest,
  signal: AbortSignal,
  find: FindWork,
): Promise<void> {
  const { workflow, caller } = request;
  const repository = repositoryOf(runs, caller);
  let checkedTree: string | null = null;

  /** Null once it has landed. Otherwise nothing has changed, and this merge has to be checked first. */
  const landIfChecked = async (): Promise<
    (LandingTry & { planned: PlannedMerge; checks: ProgramCheck[] }) | null
  > => {
    const controller = requireRun(runs, request);
    await controller.source?.catchUp();
    const destination = await requireDestination(repository, controller.run, request);
    const work = await find(controller, destination);
    const landing = { repository, controller, request, work };
    const planned = await plan(landing, destination);
    if ('kind' in planned) return work.record(planned).then(() => null);
    const checks = checksFor(controller.run, planned, { isWhole: work.named === null });
    const isChecked = planned.tree === checkedTree || checks.length === 0;
    if (!isChecked && request.check !== false) return { ...landing, planned, checks };
    refuseIfCancelled(signal, 'land');
    await work.record(made(request, planned, await commit(landing, planned)));
    return null;
  };

  for (;;) {
    const unchecked = await runs.commands.inTurn(workflow, signal, () =>
      aloneIn(caller.checkout, workflow, landIfChecked),
    );
    if (!unchecked) return;
    const { controller, planned, checks, work } = unchecked;
    if (checkedTree !== null) throw movedDuringCheck(planned.branch);
    const launchContext = await admit(runs, controller, caller);
    const check = { checks, tasks: work.named, syncRemedy: work.syncRemedy, launchContext, signal };
    if (await checkMerge(controller, planned, check)) checkedTree = planned.tree;
    // The run goes on beside a landing of tasks, and its own final check comes first.
    else if (work.named === null || signal.aborted) throw interrupted();
  }
}

/** The merge to make, or the landing if the branch has the work already. */
async function plan(
  landing: LandingTry,
  found: Destination,
): Promise<PlannedMerge | LandingCommit> {
  const { repository, controller, request, work } = landing;
  const earlier = await unrecordedLanding(landing, found);
  if (earlier) return earlier;
  await work.refuse();
  const head = await resolveBase(repository, 'HEAD');
  const destination = { ...found, head };
  if (await isAncestor(repository, work.source.commit, head.commit)) {
    return made(request, destination, head.commit);
  }
  await requireBase(landing, destination);
  const source = await mergeable(landing, destination);
  const planned = await planMerge(repository, destination, source, work.syncRemedy).catch(
    async (error: unknown) => {
      // What is in the way may be the first commit of a linear landing that was cut short.
      const mayBeOwn = request.linear && errorCode(error) === 'local-changes';
      const [first] = mayBeOwn ? await linearCommitsOn(landing, head) : [];
      if (first) await refuseIfHalfLanded(repository, head.tree, first.tree);
      throw error;
    },
  );
  const isInParts = work.named !== null || controller.run.taskLandings.length > 0;
  return isInParts && planned.tree === head.tree
    ? made(request, destination, head.commit)
    : planned;
}

function made(
  { squash, linear }: LandRequest,
  { branch, head }: Destination,
  commit: string,
): LandingCommit {
  const kind = linear ? 'linear' : squash ? 'squash' : 'merge';
  return { kind, branch, before: head.commit, commit };
}

/** A runner that is killed during a landing does not record it. Half of a linear one is taken back. */
async function unrecordedLanding(
  landing: LandingTry,
  { branch, head }: Destination,
): Promise<LandingCommit | null> {
  const { repository, controller, work } = landing;
  const { run } = controller;
  const source = work.source.commit;
  const found = await landingAt(repository, source, { ...head, branch });
  if (!found || run.taskLandings.some((it) => it.landing && it.source === source)) return null;
  const { count, ...earlier } = found;
  if (earlier.kind !== 'linear') return earlier;

  const before = await resolveBase(repository, earlier.before);
  const next = (await linearCommitsOn(landing, before))[count];
  if (!next) return earlier;
  await refuseIfHalfLanded(repository, head.tree, next.tree);
  const [first] = await listRevs(repository, ['--reverse'], [head.commit, `^${before.commit}`]);
  if (first && (await remoteBranchesWith(repository, first.commit)).length === 0) {
    await takeBackCommits(repository, { branch, from: head, to: before }, optionsOf(landing));
  }
  return null;
}

/** The commits that a linear landing on `before` makes. */
async function linearCommitsOn(landing: LandingTry, before: Rev): Promise<LinearCommit[]> {
  const { repository, controller, work } = landing;
  const memory = mergeMemoryOf(repository, controller.run);
  const { merge } = await tryMerge(repository, before, work.source, memory);
  return linearCommits(landing, before, merge.tree);
}

/**
 * The commit that git merges to the right files. Where git would be misled by what has landed
 * before, that is a merge of the branch into the work.
 */
async function mergeable(
  { repository, controller, work }: LandingTry,
  { branch, head }: Destination,
): Promise<string> {
  const { source, syncRemedy } = work;
  if (controller.run.taskLandings.length === 0) return source.commit;
  const memory = mergeMemoryOf(repository, controller.run);
  const { merge, standIns } = await tryMerge(repository, head, source, memory);
  if (!merge.clean) throw conflictWith(branch, merge, syncRemedy);
  const plain = standIns ? await mergeTree(repository, head.commit, source.commit) : merge;
  if (plain.clean && plain.tree === merge.tree) return source.commit;
  const message = await memory.names.ofSync(branch, source.commit);
  const parents = [source.commit, head.commit];
  return (await commitTree(repository, { tree: merge.tree, parents, message })).commit;
}

async function commit(landing: LandingTry, planned: PlannedMerge): Promise<string> {
  const { repository, controller, request, work } = landing;
  if (request.linear) {
    const commits = await linearCommits(landing, planned.head, planned.tree);
    return commitEach(repository, planned, commits, optionsOf(landing));
  }
  const text = landingMessage(controller.status, work.named, request.message);
  const message = withSource(text, work.source.commit);
  return commitMerge(repository, planned, {
    ...optionsOf(landing),
    message,
    squash: request.squash,
  });
}

async function linearCommits(
  { repository, controller, work }: LandingTry,
  head: Rev,
  tree: string,
): Promise<LinearCommit[]> {
  const { tasks, source, named } = work;
  const landed = { tasks, source: source.commit, isWhole: named === null, head, tree };
  const commits = tree === head.tree ? [] : await linearHistory(repository, controller.run, landed);
  return commits.map((it) => ({ ...it, message: withSource(it.message, source.commit) }));
}

function optionsOf({ controller, request }: LandingTry): LinearOptions {
  return {
    env: request.caller.env,
    snapshotPrefix: taskPrefix(controller.run.header, INTEGRATION),
  };
}

async function requireDestination(
  repository: Repository,
  run: Run,
  { branch: seen }: LandRequest,
): Promise<Destination> {
  const destination = await destinationOf(repository);
  const { branch } = destination;
  if (seen !== undefined && seen !== branch) {
    const cause = `Your checkout has moved from ${seen ?? 'no branch'} to ${branch}, so nothing was landed.`;
    throw new Problem('other-branch', cause, 'Check out the branch that you mean, and land again.');
  }
  if (!isOwnBranch(run, branch)) return destination;
  throw new Problem(
    'own-branch',
    `Your checkout is on ${branch}, which is one of the run's own branches.`,
    'Switch to the branch that the run should land on, then land again.',
  );
}

/** The merge would bring along whatever the run was built on, even what the user has removed. */
async function requireBase(
  { repository, controller, work }: LandingTry,
  { branch, head }: Destination,
): Promise<void> {
  const lacking = await listRevs(repository, [], [...work.bases, `^${head.commit}`]);
  if (!lacking[0]) return;
  const { workflow, runNumber } = controller.run.header;
  throw new Problem(
    'base-missing',
    `${branch} lacks ${count(lacking.length, 'commit')} that run ${runNumber} of ${workflow} was built on, up to ${lacking[0].commit.slice(0, 10)}. Landing would bring in more than the run's own changes.`,
    work.syncRemedy,
  );
}

export function movedDuringCheck(branch: string): Problem {
  const cause = `${branch} moved while the run was being checked, so nothing was landed.`;
  return new Problem('branch-moved', cause, 'Land again.');
}

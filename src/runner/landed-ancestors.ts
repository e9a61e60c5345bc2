import type { Rev } from '../common/revisions';
import { acceptedResultOf } from '../engine/landings';
import type { LandedTasks, Run } from '../engine/model';
import { helperCommit } from '../git/commits';
import { holdsChangesOf } from '../git/held-changes';
import type { Overlap } from '../git/merge-trial';
import { mergeTree } from '../git/merge-tree';
import type { Repository } from '../git/repository';
import { landedSourcesIn } from '../git/trailers';
import type { LandingCommit } from '../protocol/status';
import { sortByContainment } from './base-branch';

// Once some tasks have landed, git's history lacks two facts that later merges need. A squashed or
// linear landing has the results' changes but not their commits. And a task's new result replaces
// the one that landed without descending from it. Unless a merge is told, it reports conflicts
// that are none, and keeps what a revision took out.

/** A task's results, oldest first: those that landed, and then its present one. */
type Versions = Map<string, Rev[]>;

/** What one side of a merge has of the landed tasks. */
interface Side {
  rev: Rev;
  /** For each task, the index of the newest version that it has in any way. */
  newest: Map<string, number>;
}

/** The landed results that both commits have, to be their common ancestors. Null if there are none. */
export async function landedOverlap(
  repository: Repository,
  run: Run,
  revs: [Rev, Rev],
): Promise<Overlap | null> {
  if (run.taskLandings.length === 0) return null;
  const versions = versionsOf(run);
  const [left, right] = await sidesOf(repository, run, versions, revs);
  const shared = new Map<string, number>();
  for (const [task, index] of left.newest) {
    const other = right.newest.get(task);
    if (other !== undefined) shared.set(task, Math.min(index, other));
  }
  if (shared.size === 0) return null;

  const results = [...shared].flatMap(([task, index]) => versions.get(task)?.[index]?.commit ?? []);
  const ancestors = [...new Set([...sharedSources(run, versions, shared), ...results])];
  const ours = await keepingOthers(repository, left, versions, shared);
  const theirs = await keepingOthers(repository, right, versions, shared);
  return ours && theirs && { ancestors, left: ours, right: theirs };
}

/** Those of the landings whose changes a commit has. */
export async function landingsIn(
  repository: Repository,
  run: Run,
  commit: string,
  landings: readonly LandedTasks[] = run.taskLandings,
): Promise<LandedTasks[]> {
  if (landings.length === 0) return [];
  const holders = landings.flatMap(({ heldBy }) => heldBy ?? []);
  const contained = new Set((await sortByContainment(repository, holders, commit)).contained);
  const rewritten = await landedSourcesIn(repository, run.header.base.commit, commit);
  const held: LandedTasks[] = [];
  for (const each of landings) {
    const { heldBy, source, landing } = each;
    const isHeld =
      (heldBy !== null && contained.has(heldBy)) ||
      rewritten.has(source) ||
      // A mark may be set before the branch is pulled.
      (landing?.kind === 'mark' && (await holdsChangesOf(repository, commit, source)));
    if (isHeld) held.push(each);
  }
  return held;
}

/** What `land` put on the base branch, and its `tip` no longer has, not even rebased. */
export async function resetLandings(
  repository: Repository,
  run: Run,
  tip: string,
): Promise<LandedTasks[]> {
  const made = run.taskLandings.filter(
    ({ landing }) => landing && landing.kind !== 'mark' && landing.branch === run.baseBranch,
  );
  const held = new Set(await landingsIn(repository, run, tip, made));
  return made.filter((it) => !held.has(it));
}

/** The landings that the run has taken in with these bases, and that its new base `to` lacks. */
export async function lostLandings(
  repository: Repository,
  run: Run,
  bases: string[],
  to: string,
): Promise<LandingCommit[]> {
  const taken = new Set<LandedTasks>();
  for (const base of bases) for (const it of await landingsIn(repository, run, base)) taken.add(it);
  for (const it of await landingsIn(repository, run, to)) taken.delete(it);
  return run.taskLandings.flatMap((it) =>
    taken.has(it) && it.landing && it.landing.kind !== 'mark' ? it.landing : [],
  );
}

function versionsOf(run: Run): Versions {
  const versions: Versions = new Map();
  const add = (task: string, rev: Rev | null): void => {
    const earlier = versions.get(task) ?? [];
    if (rev && earlier.at(-1)?.commit !== rev.commit) versions.set(task, [...earlier, rev]);
  };
  for (const { results } of run.taskLandings) for (const it of results) add(it.task, it);
  for (const task of versions.keys()) add(task, acceptedResultOf(run, task));
  return versions;
}

function indexIn(versions: Versions, { task, commit }: LandedTasks['results'][number]): number {
  return versions.get(task)?.findLastIndex((version) => version.commit === commit) ?? -1;
}

async function sidesOf(
  repository: Repository,
  run: Run,
  versions: Versions,
  revs: [Rev, Rev],
): Promise<[Side, Side]> {
  const commits = [...versions.values()].flat().map(({ commit }) => commit);
  const byHistory = async (rev: Rev): Promise<Side> => {
    const contained = new Set((await sortByContainment(repository, commits, rev.commit)).contained);
    const newest = new Map<string, number>();
    for (const [task, own] of versions) {
      const index = own.findLastIndex(({ commit }) => contained.has(commit));
      if (index >= 0) newest.set(task, index);
    }
    return { rev, newest };
  };
  const sides = await Promise.all([byHistory(revs[0]), byHistory(revs[1])]);
  const relevant = run.taskLandings.filter(({ results }) =>
    results.some(({ task }) => sides.some(({ newest }) => newest.has(task))),
  );
  for (const { rev, newest } of sides) {
    const held = await landingsIn(repository, run, rev.commit, relevant);
    for (const result of held.flatMap(({ results }) => results)) {
      newest.set(result.task, Math.max(indexIn(versions, result), newest.get(result.task) ?? 0));
    }
  }
  return sides;
}

/** A landed merge of several results also has the resolutions of their conflicts. */
function sharedSources(run: Run, versions: Versions, shared: Map<string, number>): string[] {
  const covered = new Set<string>();
  const sources: string[] = [];
  for (const { source, results } of run.taskLandings.toReversed()) {
    const isShared = results.every((it) => (shared.get(it.task) ?? -1) >= indexIn(versions, it));
    if (!isShared || results.every(({ task }) => covered.has(task))) continue;
    for (const { task } of results) covered.add(task);
    sources.push(source);
  }
  return sources;
}

/**
 * A result that is replaced may hold a task that this side lacks, as one that was skipped since.
 * That task has landed and must stay, so the side is given it. Null if that conflicts.
 */
async function keepingOthers(
  repository: Repository,
  { rev, newest }: Side,
  versions: Versions,
  shared: Map<string, number>,
): Promise<Rev | null> {
  const lacking = [...versions].flatMap(([task, own]) =>
    newest.has(task) ? [] : own.map(({ commit }) => commit),
  );
  let kept = rev;
  for (const [task, index] of shared) {
    const replaced = versions.get(task)?.[index];
    if (!replaced || newest.get(task) === index || lacking.length === 0) continue;
    for (const other of (await sortByContainment(repository, lacking, replaced.commit)).contained) {
      const { clean, tree } = await mergeTree(repository, kept.commit, other);
      if (!clean) return null;
      const commit = { tree, parents: [kept.commit, other], message: 'With a task that landed' };
      kept = { tree, commit: await helperCommit(repository, commit) };
    }
  }
  return kept;
}

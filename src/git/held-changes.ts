import { nullUnlessCancelled } from './cancel';
import { KnownAnswers } from './known-answers';
import { applyChanges, mergeTree, type TreeMerge } from './merge-tree';
import type { Repository } from './repository';
import { compareWithTips, isAncestor, resolveBase } from './revisions';
import { git, gitList } from './run-git';

// A squash or a rebase puts a commit's changes on a branch, but not the commit.

/** How many of a branch's commits are tried for changes that later ones have changed again. */
const MOST_TRIED = 10;

type Effect = 'nothing' | 'changes' | 'conflict';

const effects = new KnownAnswers<Effect>();
const worthTrying = new KnownAnswers<string[]>();

async function effectOn(
  repository: Repository,
  into: string,
  change: string,
  merging: (tree: string) => Promise<TreeMerge | null>,
): Promise<Effect> {
  const known = effects.about(repository, into);
  const answer = known.get(change);
  if (answer) return answer;
  const { tree } = await resolveBase(repository, into);
  const merge = await merging(tree);
  if (!merge) return 'changes';
  const effect = !merge.clean ? 'conflict' : merge.tree === tree ? 'nothing' : 'changes';
  known.set(change, effect);
  return effect;
}

function effectOfMerging(repository: Repository, into: string, commit: string): Promise<Effect> {
  // Unrelated histories cannot be merged at all.
  return effectOn(repository, into, commit, () =>
    mergeTree(repository, into, commit).catch(nullUnlessCancelled),
  );
}

/** Whether `tip` has yet to get what changed between these trees. */
export async function lacksChange(
  repository: Repository,
  tip: string,
  change: { from: string; to: string },
): Promise<boolean> {
  const apply = (tree: string): Promise<TreeMerge> => applyChanges(repository, change, tree);
  return (await effectOn(repository, tip, `${change.from}..${change.to}`, apply)) === 'changes';
}

/** Whether merging `commit` into `tip` would change nothing. */
export async function holdsChangesOf(
  repository: Repository,
  tip: string,
  commit: string,
): Promise<boolean> {
  return (await effectOfMerging(repository, tip, commit)) === 'nothing';
}

/** For those of the results whose changes `tip` has gained since `base`, a commit that has them. */
export async function holdersOf(
  repository: Repository,
  results: string[],
  range: { base: string; tip: string },
): Promise<Map<string, string>> {
  const holders = new Map<string, string>();
  for (const [result, commits] of await likelyHolders(repository, results, range)) {
    const effect = await effectOfMerging(repository, range.tip, result);
    // After a conflict, the branch may have had the changes, and changed the same lines again.
    const earlier = effect === 'conflict' && (await firstHolder(repository, commits, result));
    const holder = effect === 'nothing' ? range.tip : earlier;
    if (holder) holders.set(result, holder);
  }
  return holders;
}

/**
 * The same for results that `tip` does not contain, but it also counts changes that were reverted
 * since. A result that another of them is built on counts with that one.
 */
export async function squashesOf(
  repository: Repository,
  results: string[],
  tip: string,
): Promise<Map<string, string>> {
  const holders = new Map<string, string>();
  const base = results.length > 0 && (await forkPointOf(repository, results, tip));
  if (!base || base === tip) return holders;
  for (const [result, commits] of await likelyHolders(repository, results, { base, tip })) {
    // A result that does again what was reverted is built on the squash of the first time.
    const isLater = async (commit: string): Promise<boolean> =>
      !(await isAncestor(repository, commit, result));
    const holder = await firstHolder(repository, [...commits, tip], result, isLater);
    if (holder) holders.set(result, holder);
  }
  const rest = results.filter((result) => !holders.has(result));
  if (holders.size === 0 || rest.length === 0) return holders;
  const { notContained } = await compareWithTips(repository, rest, [tip, ...holders.keys()]);
  for (const result of rest) if (!notContained.has(result)) holders.set(result, tip);
  return holders;
}

/** The newest commit of `tip` that all the results are built on. Null if there is none. */
export async function forkPointOf(
  { checkout }: Repository,
  results: string[],
  tip: string,
): Promise<string | null> {
  const input = `${[...results, `^${tip}`].join('\n')}\n`;
  const walk = await gitList(checkout, ['rev-list', '--boundary', '--stdin'], { input });
  const forks = walk.flatMap((line) => (line.startsWith('-') ? line.slice(1) : []));
  if (forks.length <= 1) return forks[0] ?? null;
  return (await git(checkout, ['merge-base', '--octopus', ...forks], { answers: [1] })) || null;
}

async function firstHolder(
  repository: Repository,
  commits: string[],
  result: string,
  counts?: (commit: string) => Promise<boolean>,
): Promise<string | null> {
  for (const commit of commits) {
    if ((await holdsChangesOf(repository, commit, result)) && ((await counts?.(commit)) ?? true))
      return commit;
  }
  return null;
}

/** `commitsToTry`, remembered, and without the results that have none. */
async function likelyHolders(
  repository: Repository,
  results: string[],
  range: { base: string; tip: string },
): Promise<[string, string[]][]> {
  const { base, tip } = range;
  const known = worthTrying.about(repository, tip);
  const toTry = new Map(results.map((result) => [result, known.get(`${base} ${result}`)]));
  const unknown = results.filter((result) => !toTry.get(result));
  for (const [result, commits] of await commitsToTry(repository, unknown, range)) {
    toTry.set(result, commits);
    known.set(`${base} ${result}`, commits);
  }
  return [...toTry].flatMap(([result, commits]) => (commits?.length ? [[result, commits]] : []));
}

/**
 * For each result, the first commits of the branch that may have its changes. Two git calls rule
 * out each result that has a file which the branch has not touched.
 */
async function commitsToTry(
  repository: Repository,
  results: string[],
  { base, tip }: { base: string; tip: string },
): Promise<[string, string[]][]> {
  if (results.length === 0) return [];
  // After a pull, a teammate's squash is not among the first parents.
  const walk = ['rev-list', '--topo-order', '--reverse', '--parents', `${base}..${tip}`, '--'];
  const history = (await gitList(repository.checkout, walk)).map((line) => line.split(' ', 2));
  const paths = await changedPaths(repository, [...results, ...history.map((it) => it.join(' '))]);
  // A merge, or a commit that changes nothing, has only the changes of the commits before it.
  for (const result of results.filter((it) => !paths.has(it))) {
    const fork = await git(repository.checkout, ['merge-base', result, tip], { answers: [1] });
    paths.set(
      result,
      (await changedPaths(repository, [`${result} ${fork || base}`])).get(result) ?? [],
    );
  }
  const touching = new Map<string, number[]>();
  for (const [at, [commit = '']] of history.entries()) {
    for (const path of paths.get(commit) ?? []) {
      if (!touching.get(path)?.push(at)) touching.set(path, [at]);
    }
  }

  return results.map((result) => {
    const touches = (paths.get(result) ?? []).map((path) => touching.get(path) ?? []);
    if (touches.some((list) => list.length === 0)) return [result, []];
    const earliest = touches.reduce((latest, [first = 0]) => Math.max(latest, first), 0);
    const candidates = [...new Set(touches.flat())].filter((at) => at >= earliest);
    // A squash changes all of its files at once.
    const sets = touches.map((list) => new Set(list));
    const rank = (at: number): number =>
      sets.every((set) => set.has(at)) ? at : history.length + at;
    const first = candidates.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_TRIED);
    return [result, first.map((at) => history[at]?.[0] ?? tip)];
  });
}

/** Each line is a commit, perhaps followed by the parent to compare it with. */
async function changedPaths(
  { checkout }: Repository,
  lines: string[],
): Promise<Map<string, string[]>> {
  const args = ['diff-tree', '--stdin', '-r', '-z', '--no-renames', '--ignore-submodules=none'];
  const records = await gitList(checkout, args, { input: `${lines.join('\n')}\n` });
  const paths = new Map<string, string[]>();
  let current: string[] = [];
  for (let at = 0; at < records.length; at++) {
    const record = records[at] ?? '';
    if (record.startsWith(':')) current.push(records[++at] ?? '');
    else paths.set(record, (current = []));
  }
  return paths;
}

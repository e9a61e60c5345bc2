import type { Environment } from '../common/environment';
import type { Rev } from '../common/revisions';
import type { Repository } from './repository';
import { newestAmong } from './revisions';
import { git, gitList } from './run-git';
import { LANDING_TRAILER, MERGE_TRAILER, TASK_TRAILER, UNNAMED_MERGE } from './trailers';

interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
}

const PLAIT_IDENTITY: Environment = {
  GIT_AUTHOR_NAME: 'Plait',
  GIT_AUTHOR_EMAIL: 'plait@localhost',
  GIT_COMMITTER_NAME: 'Plait',
  GIT_COMMITTER_EMAIL: 'plait@localhost',
};
const KEPT = 'refs/plait/kept/';
const FIXED_DATE = '2000-01-01T00:00:00Z';

/**
 * Commits as the user, or as Plait where git knows no user. The commit is safe from `git gc` for a
 * while, or with `keepUnder` until that prefix is dropped.
 */
export async function commitTree(
  repository: Repository,
  commit: NewCommit,
  keepUnder?: string,
): Promise<Rev> {
  const id = await writeCommit(repository, commit, {}).catch(() =>
    writeCommit(repository, commit, PLAIT_IDENTITY),
  );
  await (keepUnder === undefined ? hold(repository, id) : keepCommit(repository, keepUnder, id));
  return { commit: id, tree: commit.tree };
}

/** A commit for Plait's own use, which has the same id whenever it is made. */
export async function helperCommit(repository: Repository, commit: NewCommit): Promise<string> {
  const dates = { GIT_AUTHOR_DATE: FIXED_DATE, GIT_COMMITTER_DATE: FIXED_DATE };
  const id = await writeCommit(repository, commit, { ...PLAIT_IDENTITY, ...dates });
  await hold(repository, id);
  return id;
}

/** Keeps a tree that no commit holds yet safe from `git gc`. */
export async function holdTree(repository: Repository, tree: string): Promise<void> {
  await helperCommit(repository, { tree, parents: [], message: 'Files of a Plait worktree' });
}

export async function messageOf(repository: Repository, commit: string): Promise<string> {
  const format = ['--max-count=1', '--no-commit-header', '--format=%B'];
  const args = ['rev-list', ...format, '--end-of-options', commit, '--'];
  return (await git(repository.checkout, args)).trimEnd();
}

/** The newest commits under these results that Plait did not make, and that `base` lacks. */
export async function commitsBelowResults(
  { checkout }: Repository,
  results: string[],
  base: string,
): Promise<string[]> {
  if (results.length === 0) return [];
  const input = `${[...results, `^${base}`].join('\n')}\n`;
  const list = (...filter: string[]): Promise<string[]> =>
    gitList(checkout, ['rev-list', '--parents', '--extended-regexp', ...filter, '--stdin'], {
      input,
    });
  const own = [`--grep=^(${TASK_TRAILER}|${MERGE_TRAILER}): `, `--grep=${UNNAMED_MERGE}`];
  // The commits of a linear landing name their tasks, but belong to the branch.
  const lines = [
    ...(await list('--invert-grep', ...own)),
    ...(await list(`--grep=^${LANDING_TRAILER}: `)),
  ];
  return newestAmong(lines);
}

function writeCommit(repository: Repository, commit: NewCommit, env: Environment): Promise<string> {
  const parents = commit.parents.flatMap((parent) => ['-p', parent]);
  // Without `useConfigOnly` git would invent an address from the machine's name.
  const args = ['-c', 'user.useConfigOnly=true', 'commit-tree', '--no-gpg-sign'];
  const input = `${commit.message.replaceAll('\0', '').trimEnd()}\n`;
  return git(repository.checkout, [...args, ...parents, commit.tree], { input, env });
}

/** A reflog entry protects a commit that has no ref yet, and git expires it by itself. */
async function hold(repository: Repository, commit: string): Promise<void> {
  await git(repository.checkout, ['update-ref', '--create-reflog', 'refs/plait/recent', commit]);
}

/** Protects a commit from `git gc` until its prefix is dropped. */
export async function keepCommit(
  repository: Repository,
  prefix: string,
  commit: string,
): Promise<void> {
  await git(repository.checkout, ['update-ref', `${KEPT}${prefix}/${commit}`, commit]);
}

/** Only those that the commit `tip` contains: of any other, the ref may be the only copy. */
export async function dropKeptCommits(
  repository: Repository,
  prefixes: ReadonlySet<string>,
  tip: string,
): Promise<void> {
  const args = ['for-each-ref', '--format=%(refname)', `--merged=${tip}`, KEPT];
  const refs = (await gitList(repository.checkout, args)).filter((ref) =>
    prefixes.has(ref.slice(KEPT.length, ref.lastIndexOf('/'))),
  );
  if (refs.length === 0) return;
  const input = refs.map((ref) => `delete ${ref}\n`).join('');
  await git(repository.checkout, ['update-ref', '--stdin'], { input });
}

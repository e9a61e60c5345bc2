import { join, posix } from 'node:path';
import { Problem } from '../common/problem';
import type { Rev } from '../common/revisions';
import { nullUnlessCancelled } from './cancel';
import { statOf } from './files';
import type { Repository } from './repository';
import { git, gitAgrees, gitList, type GitDirectory } from './run-git';
import { setEntries, withScratch } from './scratch';
import { foldersOf, treeEntries } from './trees';

/** `branch` is the local or remote-tracking branch that `ref` names, in its short form. */
export async function resolveBase(
  repository: Repository,
  ref: string,
): Promise<Rev & { branch: string | null }> {
  const version = await revOf(repository, ref);
  if (!version) throw ref === 'HEAD' ? noCommit(repository) : unknownRef(ref);
  const args = ['rev-parse', '--verify', '--symbolic-full-name', '--end-of-options', ref];
  const name = await git(repository.checkout, args);
  return { ...version, branch: /^refs\/(?:heads|remotes)\/(.+)/.exec(name)?.[1] ?? null };
}

export function revOf(repository: Repository, revision: string): Promise<Rev | null> {
  return revIn(repository.checkout, revision);
}

export async function revIn(place: GitDirectory, revision: string): Promise<Rev | null> {
  if (/[\n\0]/.test(revision)) return null;
  // One process answers with the commit's id and its text, whose first line names the tree.
  const answer = await git(place, ['cat-file', '--batch=%(objectname)'], {
    input: `${revision}^{commit}\n`,
    answers: [128],
  });
  const [, commit, tree] = /^([0-9a-f]+)\ntree ([0-9a-f]+)\n/.exec(answer) ?? [];
  return commit && tree ? { commit, tree } : null;
}

/** What `git rev-list` gives for any number of revisions. */
export async function listRevs(
  repository: Repository,
  options: string[],
  revisions: string[],
): Promise<Rev[]> {
  const args = ['rev-list', ...options, '--no-commit-header', '--format=%H %T', '--stdin'];
  const lines = await gitList(repository.checkout, args, { input: `${revisions.join('\n')}\n` });
  return lines.map((line) => {
    const [commit = '', tree = ''] = line.split(' ');
    return { commit, tree };
  });
}

/** The tips of those of these branches that exist. A local one comes before a remote one. */
export async function tipsOf(
  repository: Repository,
  branches: string[],
): Promise<Map<string, string>> {
  if (branches.length === 0) return new Map();
  const refs = refsOf(branches);
  const args = ['for-each-ref', '--sort=-refname', '--format=%(refname:lstrip=2) %(objectname)'];
  const lines = await gitList(repository.checkout, [...args, ...refs]);
  return new Map(lines.map((line) => line.split(' ') as [string, string]));
}

/** Their present tips, and those that their reflogs remember. */
export async function tipsEverOf(repository: Repository, branches: string[]): Promise<Set<string>> {
  const tips = await tipsOf(repository, branches);
  if (tips.size === 0) return new Set();
  const refs = refsOf(branches);
  const args = ['rev-list', '--walk-reflogs', '--ignore-missing', ...refs, '--'];
  return new Set([...tips.values(), ...(await gitList(repository.checkout, args))]);
}

function refsOf(branches: string[]): string[] {
  return ['heads', 'remotes'].flatMap((kind) => branches.map((it) => `refs/${kind}/${it}`));
}

/** Of the lines of `git rev-list --parents`, the commits that are no parent of another. */
export function newestAmong(lines: string[]): string[] {
  const commits = [...new Set(lines)].map((line) => line.split(' '));
  const parents = new Set(commits.flatMap((ids) => ids.slice(1)));
  return commits.flatMap(([id = '']) => (parents.has(id) ? [] : id));
}

/** Sorts out the commits that the repository does not have, and those that no tip contains. */
export async function compareWithTips(
  repository: Repository,
  commits: string[],
  tips: string[],
): Promise<{ missing: string[]; notContained: Map<string, Rev> }> {
  const range = [...commits, ...tips.map((tip) => `^${tip}`)];
  // One call does, unless a commit is missing.
  const whole = await listRevs(repository, [], range).catch(nullUnlessCancelled);
  if (whole) return { missing: [], notContained: byCommit(whole) };
  const [present, beyond] = await Promise.all([
    listRevs(repository, ['--ignore-missing', '--no-walk'], commits).then(byCommit),
    listRevs(repository, ['--ignore-missing'], range).then(byCommit),
  ]);
  return { missing: commits.filter((commit) => !present.has(commit)), notContained: beyond };
}

const byCommit = (revs: Rev[]): Map<string, Rev> => new Map(revs.map((rev) => [rev.commit, rev]));

export function isAncestor(
  repository: Repository,
  ancestor: string,
  descendant: string,
): Promise<boolean> {
  const args = ['merge-base', '--is-ancestor', '--end-of-options', ancestor, descendant];
  return gitAgrees(repository.checkout, args);
}

export async function countCommits(
  repository: Repository,
  from: string,
  to: string,
): Promise<number> {
  const args = ['rev-list', '--count', '--end-of-options', `${from}..${to}`, '--'];
  return Number(await git(repository.checkout, args));
}

/** The commits in `from..to` that change any of `paths`, newest first. */
export async function commitsTouching(
  repository: Repository,
  from: string,
  to: string,
  paths: string[],
): Promise<string[]> {
  const inside = paths.map(normalize).filter(isInside);
  if (inside.length === 0) return [];
  // Standard input takes a path a line, so only the rare one with a line break is an argument.
  const broken = inside.filter((path) => /[\r\n]/.test(path));
  const lines = [`${from}..${to}`, '--', ...inside.filter((path) => !broken.includes(path))];
  return gitList(repository.checkout, ['rev-list', '--stdin', '--', ...broken], {
    input: `${lines.join('\n')}\n`,
  });
}

/** Those of `paths` that are neither a file nor a folder in the commit. */
export async function missingPaths(
  repository: Repository,
  commit: string,
  paths: string[],
): Promise<string[]> {
  if (paths.length === 0) return [];
  const files = await treeEntries(repository.checkout, commit);
  const folders = foldersOf(files.keys()).add('.');
  return paths.filter((path) => !files.has(normalize(path)) && !folders.has(normalize(path)));
}

/** Those of `paths` that are files in the checkout with other content than the commit has. */
export async function uncommittedPaths(
  repository: Repository,
  commit: string,
  paths: string[],
): Promise<string[]> {
  const { checkout } = repository;
  const candidates = [...new Set(paths.map(normalize))].filter(isInside);
  const stats = await Promise.all(
    candidates.map((path) => statOf(join(checkout, path)).catch(() => null)),
  );
  const files = candidates.filter((_, at) => stats[at]?.isDirectory() === false);
  if (files.length === 0) return [];

  const committed = await treeEntries(checkout, commit);
  // What lies behind a committed link or in a submodule is not this commit's to hold.
  const isBehindEntry = (path: string): boolean =>
    [...foldersOf([path])].some((folder) => committed.has(folder));
  const differing = new Set(files.filter((path) => !committed.has(path) && !isBehindEntry(path)));
  const entries = files.flatMap((path): [string, string][] => {
    const entry = committed.get(path);
    return entry ? [[path, entry]] : [];
  });
  for (const path of await differFromDisk(repository, entries)) differing.add(path);
  return paths.filter((path) => differing.has(normalize(path)));
}

/** Compares through a scratch index, so that filters and line-ending rules apply. */
function differFromDisk(repository: Repository, entries: [string, string][]): Promise<string[]> {
  return withScratch(repository, async ({ env }) => {
    const place = { folder: repository.checkout, env: { GIT_INDEX_FILE: env.GIT_INDEX_FILE } };
    await setEntries(place, entries);
    await git(place, ['update-index', '-q', '--refresh']);
    return gitList(place, ['-c', 'core.fileMode=false', 'diff-files', '--name-only', '-z']);
  });
}

const normalize = (path: string): string => posix.normalize(path).replace(/\/$/, '');
const isInside = (path: string): boolean => !/^(\.\.(\/|$)|\/|$)/.test(path);

function noCommit(repository: Repository): Problem {
  return new Problem(
    'no-commit',
    `The current branch of ${repository.checkout} has no commit for tasks to start from.`,
    'Make a first commit.',
    'invalid',
  );
}

function unknownRef(ref: string): Problem {
  return new Problem(
    'unknown-ref',
    `"${ref}" is not a branch, tag or commit of this repository.`,
    'Correct `baseRef`, or fetch it first.',
    'invalid',
  );
}

// A result is the difference between the worktree's files and its start. Moving HEAD is harmless
// unless it has put something into that difference.
import { posix } from 'node:path';
import { safeName } from '../../common/safe-name';
import type { Warning } from '../../common/warning';
import { count, listed, shorten } from '../../common/words';
import { fileAt } from '../../git/diff';
import { git, gitList } from '../../git/run-git';
import { TASK_TRAILER, trailerOf } from '../../git/trailers';
import { treeChanges } from '../../git/trees';
import { MOST_COMMITS, type Commit, type History } from './history';
import type { Lease } from './lease';
import type { WorktreeLocation } from './location';
import type { OwnWork } from './own-work';

const MOST_PATHS = 100;
const MOST_FILES_READ = 100;

export async function warningsOfHistory(
  location: WorktreeLocation,
  lease: Lease,
  { foreign, wentBack }: History,
  work: OwnWork,
): Promise<Warning[]> {
  const undone = wentBack ? await undonePaths(location, lease, work) : [];
  const brought = await broughtPaths(location, foreign, work);
  if (undone.length + brought.length === 0) return [];
  const subjects = foreign.map(({ message }) => `"${shorten(message.split('\n')[0] ?? '', 60)}"`);
  const sentences = [
    undone.length > 0 &&
      `The task moved HEAD away from the commit that it started on, so its result takes back earlier changes to ${listed(undone)}.`,
    brought.length > 0 &&
      `The task brought in ${count(foreign.length, 'commit')} from elsewhere (${listed(subjects, 3)}), so its result includes changes to ${listed(brought)} that are not its own.`,
    'Look at its changes. Accept them if you want all of them; otherwise redo the task.',
  ];
  const paths = [...new Set([...undone, ...brought])].slice(0, MOST_PATHS);
  return [{ code: 'history-changed', message: sentences.filter(Boolean).join(' '), paths }];
}

/** The result's changes to files that these commits changed. */
async function broughtPaths(
  location: WorktreeLocation,
  foreign: Commit[],
  { changes }: OwnWork,
): Promise<string[]> {
  if (foreign.length === 0) return [];
  const paths = changes.map(({ path }) => path);
  // The list may have been cut.
  if (foreign.length > MOST_COMMITS / 2) return paths;
  const args = [
    'diff-tree',
    '--stdin',
    '-r',
    '-c',
    '--root',
    '--no-commit-id',
    '--name-only',
    '-z',
  ];
  const input = foreign.map(({ id }) => `${id}\n`).join('');
  const touched = new Set(await gitList(location, args, { input }));
  return paths.filter((path) => touched.has(path));
}

/** The files in which the result lacks what the commits that HEAD has lost had done. */
async function undonePaths(
  location: WorktreeLocation,
  lease: Lease,
  { tree, changes }: OwnWork,
): Promise<string[]> {
  const baseline = await belowOwnWork(location, lease);
  const older =
    (await git(location, ['merge-base', baseline, 'HEAD'], { answers: [1, 128] })) ||
    (await git(location, ['hash-object', '-t', 'tree', '--stdin'], { input: '' }));
  const now = new Map(changes.map(({ path, after }) => [path, after]));
  const undone: string[] = [];
  let read = 0;
  for (const { path, before } of await treeChanges(location, older, baseline)) {
    if (!now.has(path)) continue;
    const isUndone =
      now.get(path) === before ||
      (read++ < MOST_FILES_READ && (await buildsOnOlder(location, path, [older, baseline, tree])));
    if (isUndone) undone.push(path);
  }
  return undone;
}

/** A task that goes on from its own snapshot or result is free to drop that work. */
async function belowOwnWork(location: WorktreeLocation, lease: Lease): Promise<string> {
  const { snapshotPrefix, start } = lease;
  const run = posix.dirname(snapshotPrefix);
  const options = ['--first-parent', '--max-count=100', '--no-commit-header', '--format=%H %B%x00'];
  const [log, ofThisRun] = await Promise.all([
    git(location, ['rev-list', ...options, start.commit, '--']),
    gitList(location, ['for-each-ref', '--format=%(objectname)', `refs/plait/kept/${run}/`]),
  ]);
  for (const [, commit = '', message = ''] of log.matchAll(/(\w+) ([^\0]*)\0/g)) {
    const task = trailerOf(message, TASK_TRAILER);
    const isResult =
      task && `${run}/${safeName(task)}` === snapshotPrefix && ofThisRun.includes(commit);
    if (!isResult && message.trim() !== `Snapshot of ${snapshotPrefix}`) return commit;
  }
  return start.commit;
}

/** Whether, in most lines in which two versions of a file differ, a third is like the older. */
async function buildsOnOlder(
  { repository }: WorktreeLocation,
  path: string,
  versions: [older: string, newer: string, edited: string],
): Promise<boolean> {
  const linesIn = async (version: string): Promise<Set<string>> =>
    new Set((await fileAt(repository, version, path))?.toString('latin1').match(/.+/g));
  const [older, newer, edited] = await Promise.all([
    linesIn(versions[0]),
    linesIn(versions[1]),
    linesIn(versions[2]),
  ]);
  const differing = [...older, ...newer].filter((line) => older.has(line) !== newer.has(line));
  const asOlder = differing.filter((line) => edited.has(line) === older.has(line));
  return asOlder.length * 2 > differing.length;
}

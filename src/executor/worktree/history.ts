import { join } from 'node:path';
import { headRef } from '../../git/checkouts';
import { textOf } from '../../git/files';
import { git, gitList } from '../../git/run-git';
import type { Lease } from './lease';
import type { WorktreeLocation } from './location';
import { isPlainlyUnmoved, known, notKnown } from './own-commits';
import { madeCommit, readReflog, type HeadMove } from './reflog';

const MOST_MESSAGES = 100;
export const MOST_COMMITS = 2000;

export interface Commit {
  id: string;
  parents: string[];
  committedAt: number;
  message: string;
  /** What a copy made by a rebase or an amendment shares with its original. */
  identity: string;
}

/** Where the task has taken HEAD since Plait last placed it. */
export interface History {
  /** Of the commits that the task made, oldest first. */
  messages: string[];
  /** The commits that it brought in from elsewhere. */
  foreign: Commit[];
  /** Whether HEAD has lost commits of its start, in a way that may have taken their files along. */
  wentBack: boolean;
}

export async function readHistory(location: WorktreeLocation, lease: Lease): Promise<History> {
  const [merging, isUnmoved] = await Promise.all([
    uncommittedMerges(location),
    isPlainlyUnmoved(location, lease),
  ]);
  if (isUnmoved && merging.length === 0) return { messages: [], foreign: [], wentBack: false };

  const [added, lost, reflog] = await Promise.all([
    listCommits(location, ['HEAD', ...merging, ...notKnown(lease)]),
    lostCommits(location, lease),
    readReflog(location),
  ]);
  const ids = new Set([...known(lease), ...added.map(({ id }) => id)]);
  const left = reflog.moves.filter((move) => !madeCommit(move) && !ids.has(move.to));
  const visited =
    left.length > 0 && added.length > 0
      ? await listCommits(location, [...left.map(({ to }) => to), ...notKnown(lease)])
      : [];
  const originals = await madeElsewhere(location, lease, [...added, ...visited], reflog);

  const identitiesOf = (commits: Commit[]): Set<string> =>
    new Set(commits.map(({ identity }) => identity));
  const [ofOthers, ofStart] = [identitiesOf(originals), identitiesOf(lost)];
  const foreign = added.filter(({ identity }) => ofOthers.has(identity));
  const foreignIds = new Set(foreign.map(({ id }) => id));
  const messages = added
    .filter(({ id, identity }) => !foreignIds.has(id) && !ofStart.has(identity))
    // The message of such a merge may list the commits that it brought in.
    .filter(({ parents }) => !parents.slice(1).some((parent) => foreignIds.has(parent)))
    .map(({ message }) => message)
    .filter(Boolean);
  return {
    messages: messages.slice(0, MOST_MESSAGES).reverse(),
    foreign,
    wentBack: lost.length > 0 && !onlyCommitted(reflog.moves),
  };
}

/** The commits of a merge or a squash that is in the files, but in no commit yet. */
async function uncommittedMerges({ gitDir }: WorktreeLocation): Promise<string[]> {
  const texts = await Promise.all(
    ['MERGE_HEAD', 'SQUASH_MSG'].map((name) => textOf(join(gitDir, name))),
  );
  return texts.join('\n').match(/(?<=^(commit )?)[0-9a-f]{40,64}$/gm) ?? [];
}

/** The start's commits that HEAD lacks. None if it builds on a result, which stands for the start. */
async function lostCommits(location: WorktreeLocation, lease: Lease): Promise<Commit[]> {
  const lost = await listCommits(location, [...known(lease), '^HEAD']);
  const ids = new Set(lost.map(({ id }) => id));
  return lost.length === MOST_COMMITS || known(lease).every((id) => ids.has(id)) ? lost : [];
}

async function madeElsewhere(
  location: WorktreeLocation,
  lease: Lease,
  commits: Commit[],
  { moves, since }: { moves: HeadMove[]; since: number },
): Promise<Commit[]> {
  const made = new Set(moves.filter(madeCommit).map(({ to }) => to));
  const others = commits.filter(({ id }) => !made.has(id));
  const recent = others.filter(({ committedAt }) => committedAt >= since);
  if (recent.length === 0) return others;

  // Not every commit reaches a reflog. A new one that nothing else holds is the task's too.
  const ownRefs = [
    lease.branch && `refs/heads/${lease.branch}`,
    `refs/plait/snapshots/${lease.snapshotPrefix}/*`,
    moves.length === 0 ? await headRef(location.gitDir) : null,
  ].flatMap((ref) => (ref ? [`--exclude=${ref}`] : []));
  const fetched = (await textOf(join(location.gitDir, 'FETCH_HEAD')))?.match(/^\w+/gm) ?? [];
  const revisions = [...recent.map(({ id }) => id), ...fetched.map((id) => `^${id}`)];
  const args = ['rev-list', '--ignore-missing', '--stdin', '--not', ...ownRefs, '--glob=refs/*'];
  const unheld = new Set(await gitList(location, args, { input: `${revisions.join('\n')}\n` }));
  return others.filter(({ id, committedAt }) => committedAt < since || !unheld.has(id));
}

/** Committing, also with `--amend`, changes no file. */
function onlyCommitted(moves: HeadMove[]): boolean {
  const byTask = moves.filter(({ from, to, action }) => from !== to && action !== '');
  return (
    byTask.some(({ action }) => action.startsWith('commit (amend)')) &&
    byTask.every(({ action }) => action.startsWith('commit'))
  );
}

/** Newest first. */
async function listCommits(location: WorktreeLocation, revisions: string[]): Promise<Commit[]> {
  const options = ['--ignore-missing', '--topo-order', `--max-count=${MOST_COMMITS}`];
  const format = ['--no-commit-header', '--format=%H %P%n%ct%n%at %ae%n%B%x00'];
  const text = await git(location, ['rev-list', ...options, ...format, '--stdin', '--'], {
    input: `${revisions.join('\n')}\n`,
  });
  return text
    .split('\0')
    .slice(0, -1)
    .map((record) => {
      const [ids = '', time = '', author = '', ...lines] = record.trimStart().split('\n');
      const [id = '', ...parents] = ids.trim().split(' ');
      const message = lines.join('\n').trim();
      return { id, parents, committedAt: Number(time), message, identity: `${author} ${message}` };
    });
}

import { join } from 'node:path';
import { namesIn, statOf, textOf } from './files';
import { reftableOf, usesReftable } from './reftable';
import type { Repository } from './repository';
import { git, gitList } from './run-git';
import { isAbsent, treeChanges, treeEntries } from './trees';

export interface StashEntry {
  commit: string;
  message: string;
  /** As git writes it: seconds and a time zone. */
  date: string;
}

/** An entry that has left the stash, and the commits that were under it. */
interface RemovedEntry {
  entry: StashEntry;
  below: string[];
}

const FORMAT = ['--no-show-signature', '--date=raw'];

export const holds = (entries: StashEntry[], { commit }: StashEntry): boolean =>
  entries.some((entry) => entry.commit === commit);

/** The folder in which something changes whenever the stash does. */
export function stashFolder({ commonDir }: Repository): string {
  return usesReftable(commonDir) ? reftableOf(commonDir) : join(commonDir, 'logs/refs');
}

/** Newest first. It takes no git call unless the repository has the reftable format. */
export async function readStash(repository: Repository): Promise<StashEntry[]> {
  if (usesReftable(repository.commonDir)) {
    const args = ['log', '-g', ...FORMAT, '--format=%H %gd %gs', '--ignore-missing', 'refs/stash'];
    const lines = await gitList(repository.checkout, [...args, '--']);
    return entriesIn(lines, /^(\w+) \S+@\{(.+?)\} (.*)/s);
  }
  const log = (await textOf(join(stashFolder(repository), 'stash'))) ?? '';
  return entriesIn(log.split('\n').reverse(), /^\w+ (\w+) [^\t]*> (\d+ \S+)\t?(.*)/s);
}

function entriesIn(lines: string[], pattern: RegExp): StashEntry[] {
  return lines.flatMap((line) => {
    const [, commit, date = '', message = ''] = pattern.exec(line) ?? [];
    return commit ? [{ commit, message, date }] : [];
  });
}

/**
 * The stash commits written since a moment, and when. Git keeps no record of an entry that was
 * dropped, but its commit stays a loose object.
 */
export async function stashesMadeSince(
  repository: Repository,
  since: number,
): Promise<{ entry: StashEntry; at: number }[]> {
  const objects = join(repository.commonDir, 'objects');
  const times = new Map<string, number>();
  for (const folder of await namesIn(objects)) {
    if (!/^[0-9a-f]{2}$/.test(folder)) continue;
    if (((await statOf(join(objects, folder)))?.mtimeMs ?? 0) < since) continue;
    for (const name of await namesIn(join(objects, folder))) {
      const at = (await statOf(join(objects, folder, name)))?.mtimeMs ?? 0;
      if (at >= since && /^[0-9a-f]+$/.test(name)) times.set(folder + name, at);
    }
  }
  if (times.size === 0) return [];
  // Of the objects that it is given, git lists only the commits.
  const walk = ['rev-list', '--no-walk', '--ignore-missing', '--stdin', '--min-parents=2'];
  const lines = await gitList(
    repository.checkout,
    [...walk, '--date=raw', '--no-commit-header', '--format=%H %cd %s'],
    { input: `${[...times.keys()].join('\n')}\n` },
  );
  return entriesIn(lines, /^(\w+) (\d+ \S+) ((?:WIP on|On) (?:\(no branch\)|\S+): .*)/s).flatMap(
    (entry) => {
      const at = times.get(entry.commit);
      return at === undefined ? [] : [{ entry, at }];
    },
  );
}

/** The branch on which it was made, if its message tells. */
export function branchOf({ message }: StashEntry): string | null {
  return /^(?:WIP on|On) (\S+): /.exec(message)?.[1] ?? null;
}

/** What applying it writes: the tree entry of each path, or null where it deletes a file. */
export async function filesOf(
  { checkout }: Repository,
  { commit }: StashEntry,
): Promise<Map<string, string | null>> {
  const [, , untracked] = await gitList(checkout, ['rev-parse', `${commit}^@`]);
  const changes = await treeChanges(checkout, `${commit}^1`, commit);
  return new Map<string, string | null>([
    ...changes.map(({ path, after }) => [path, isAbsent(after) ? null : after] as const),
    ...(untracked ? await treeEntries(checkout, untracked) : []),
  ]);
}

export async function pushEntry({ checkout }: Repository, entry: StashEntry): Promise<void> {
  const reason = entry.message ? ['-m', entry.message] : [];
  await git(checkout, ['update-ref', '--create-reflog', ...reason, 'refs/stash', entry.commit], {
    env: { GIT_COMMITTER_DATE: `@${entry.date}` },
  });
}

/** Drops the lowest entry with this commit, if there is one. */
export async function dropEntry(repository: Repository, entry: StashEntry): Promise<void> {
  const entries = await readStash(repository);
  const index = entries.findLastIndex(({ commit }) => commit === entry.commit);
  if (index < 0) return;
  const said = await git(repository.checkout, ['stash', 'drop', `stash@{${index}}`], {
    answers: [1, 128],
  });
  // Git drops by position only, and someone may have just moved the entries.
  const dropped = /\b[0-9a-f]{40,}\b/.exec(said)?.[0];
  if (dropped === undefined || dropped === entry.commit) return;
  const at = entries.findIndex(({ commit }) => commit === dropped);
  await putBack(repository, {
    entry: entries[at] ?? { commit: dropped, message: 'Put back by Plait', date: entry.date },
    below: entries.slice(at + 1).map(({ commit }) => commit),
  });
  await dropEntry(repository, entry);
}

/** Returns an entry to its place, unless it is there. No entry is off the list at any moment. */
export async function putBack(repository: Repository, removed: RemovedEntry): Promise<void> {
  const { entry, below } = removed;
  const entries = await readStash(repository);
  if (holds(entries, entry)) return;
  const place = entries.findIndex(
    ({ commit, date }) => below.includes(commit) || parseInt(date) < parseInt(entry.date),
  );
  // Git adds only at the top, so those above it are added again.
  const above = place < 0 ? entries : entries.slice(0, place);
  for (const each of [entry, ...above.toReversed()]) await pushEntry(repository, each);
  for (const each of above) await dropEntry(repository, each);
}

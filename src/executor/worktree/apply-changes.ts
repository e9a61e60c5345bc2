import { join } from 'node:path';
import { errorCode } from '../../common/problem';
import { git, type GitDirectory } from '../../git/run-git';
import { setEntries, withScratch } from '../../git/scratch';
import { changesIn, isAbsent, isGitlink, type TreeChange } from '../../git/trees';
import type { Lease } from './lease';
import type { WorktreeLocation } from './location';
import { decode, feed, rawOutput } from './scan';
import { emptySubmodule, fillSubmodules } from './submodules';

/** Like `treeChanges`, with one character for each byte of a name, which need not be UTF-8. */
export async function rawChanges(
  place: GitDirectory,
  from: string,
  to: string,
): Promise<TreeChange[]> {
  if (from === to) return [];
  const args = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none', from, to];
  return changesIn((await rawOutput(place, [...args, '--'])).split('\0').slice(0, -1));
}

export function entriesOf(changes: TreeChange[], side: 'before' | 'after'): [string, string][] {
  return changes.map((change) => [change.path, change[side]]);
}

/** Writes raw changes over whatever is at their paths, and touches no other file. */
export async function applyChanges(
  location: WorktreeLocation,
  { checkout }: Lease,
  changes: TreeChange[],
): Promise<void> {
  if (changes.length === 0) return;
  const [present, gone] = [
    (side: 'before' | 'after'): TreeChange[] => changes.filter((it) => !isAbsent(it[side])),
    changes.filter(({ after }) => isAbsent(after)),
  ];
  for (const { path } of changes.filter(({ before }) => isGitlink(before))) {
    await emptySubmodule(join(location.folder, decode(path)));
  }
  const gitlinks = changes.filter(({ after }) => isGitlink(after));
  const [written, unmerged] = await Promise.all([
    // With an index of only these paths. Git then does the writing, which follows no link.
    withScratch(location.repository, async (scratch) => {
      const { GIT_INDEX_FILE } = scratch.env;
      const place = { folder: location.folder, env: { ...location.env, GIT_INDEX_FILE } };
      const wanted = { ...scratch, env: { ...scratch.env, GIT_INDEX_FILE: `${GIT_INDEX_FILE}2` } };
      await Promise.all([
        setEntries(place, entriesOf(present('before'), 'before'), 'latin1'),
        setEntries(wanted, entriesOf(present('after'), 'after'), 'latin1'),
      ]);
      const tree = await git(wanted, ['write-tree']);
      await git(place, ['read-tree', '--reset', '-u', tree]);
      return tree;
    }),
    unmergedNames(location),
  ]);
  if (gitlinks.length > 0) {
    await fillSubmodules(checkout, location.folder, written).catch((error: unknown) => {
      // A commit that the task has made in a submodule. Its folder stays empty.
      if (errorCode(error) !== 'submodule-commit-missing') throw error;
    });
  }

  // Staged, or a file that git ignores but the task has added would be in no result.
  const stageable = (some: TreeChange[]): string[] =>
    some.map(({ path }) => path).filter((path) => !unmerged.has(path));
  const files = present('after').filter(({ after }) => !isGitlink(after));
  await feed(location, ['update-index', '--force-remove'], stageable(gone));
  // Where the file system has no links or executable bits, git keeps the mode that the index has.
  const special = present('after').filter((it) => it.after.slice(0, 6) !== modeBefore(it));
  await setEntries(
    location,
    entriesOf([...special, ...gitlinks], 'after').filter(([path]) => !unmerged.has(path)),
    'latin1',
  );
  await feed(location, ['update-index', '--add', '--remove', '--replace'], stageable(files));
}

function modeBefore({ before }: TreeChange): string {
  return isAbsent(before) ? '100644' : before.slice(0, 6);
}

async function unmergedNames(location: WorktreeLocation): Promise<Set<string>> {
  const records = await rawOutput(location, ['ls-files', '--unmerged', '-z']);
  return new Set(Array.from(records.matchAll(/\t([^\0]+)/g), ([, name = '']) => name));
}

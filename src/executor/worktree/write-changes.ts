import { join } from 'node:path';
import { errorCode } from '../../common/problem';
import { ignoredAmong } from '../../git/ignored';
import { git, gitList } from '../../git/run-git';
import { setEntries, withScratch } from '../../git/scratch';
import { changesIn, entriesOf, isAbsent, isGitlink, type TreeChange } from '../../git/trees';
import type { Lease } from './lease';
import { withIndex, type WorktreeLocation } from './location';
import { decode, rawOutput } from './raw-names';
import { emptySubmodule, fillSubmodules } from './submodules';

/** Writes the raw changes that lead to `target` over whatever is at their paths, and touches no other file. */
export async function writeChanges(
  location: WorktreeLocation,
  { checkout }: Lease,
  changes: TreeChange[],
  target: string,
): Promise<void> {
  if (changes.length === 0) return;
  const present = (side: 'before' | 'after'): TreeChange[] =>
    changes.filter((it) => !isAbsent(it[side]));
  for (const { path } of changes.filter(({ before }) => isGitlink(before))) {
    await emptySubmodule(join(location.folder, decode(path)));
  }
  // With an index of only these paths. Git then does the writing, which follows no link.
  const written = await withScratch(location.repository, async (scratch) => {
    const { GIT_INDEX_FILE } = scratch.env;
    const place = withIndex(location, GIT_INDEX_FILE);
    const wanted = { ...scratch, env: { ...scratch.env, GIT_INDEX_FILE: `${GIT_INDEX_FILE}2` } };
    await Promise.all([
      setEntries(place, entriesOf(present('before'), 'before'), 'latin1'),
      setEntries(wanted, entriesOf(present('after'), 'after'), 'latin1'),
    ]);
    const tree = await git(wanted, ['write-tree']);
    await git(place, ['read-tree', '--reset', '-u', tree]);
    return tree;
  });
  if (changes.some(({ after }) => isGitlink(after))) {
    await fillSubmodules(checkout, location.folder, written).catch((error: unknown) => {
      // A commit that the task has made in a submodule. Its folder stays empty.
      if (errorCode(error) !== 'submodule-commit-missing') throw error;
    });
  }
  await stageWhatFilesCannotTell(location, present('after'), target);
}

/** That an ignored file has been added, a submodule's commit, and on Windows a link or a mode. */
async function stageWhatFilesCannotTell(
  location: WorktreeLocation,
  written: TreeChange[],
  target: string,
): Promise<void> {
  // Also those of earlier changes, which a new rule may ignore.
  const args = [
    'diff-index',
    '--cached',
    '-R',
    '-z',
    '--no-renames',
    '--diff-filter=A',
    target,
    '--',
  ];
  const added = changesIn(await gitList(location, args, { encoding: 'latin1' }));
  const ignored = await ignoredAmong(
    location,
    added.map(({ path }) => decode(path)),
  );
  const untold = [
    ...added.filter(({ path }) => ignored.has(decode(path))),
    ...written.filter(
      ({ before, after }) =>
        isGitlink(after) || !after.startsWith(isAbsent(before) ? '100644' : before.slice(0, 6)),
    ),
  ];
  if (untold.length === 0) return;
  const records = await rawOutput(location, ['ls-files', '--unmerged', '-z']);
  const unmerged = new Set(Array.from(records.matchAll(/\t([^\0]+)/g), ([, name]) => name));
  await setEntries(
    location,
    entriesOf(
      untold.filter(({ path }) => !unmerged.has(path)),
      'after',
    ),
    'latin1',
  );
}

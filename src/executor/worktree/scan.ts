import pLimit from 'p-limit';
import { remove, statOf } from '../../git/files';
import { git, gitList, runGit, type GitDirectory } from '../../git/run-git';
import { draftIndex, draftOf, offerDraft } from './draft-index';
import type { Lease } from './lease';
import type { WorktreeLocation } from './location';
import { privatePaths } from './private-paths';
import { decode, gitWithNames, onDisk, rawOutput } from './raw-names';
import {
  kindOnDisk,
  refusedNames,
  unlistedFolders,
  unseenFiles,
  type Unsavable,
} from './unsavable';

const OTHERS = ['ls-files', '--others', '--directory', '-z'];
const MOST_ARGUMENTS = 100;

export interface Scan {
  /** Every file that is tracked, or neither ignored nor private, as it is on disk. */
  tree: string;
  /** Untracked folders that are repositories of their own. The tree lacks them. */
  nested: string[];
  gitlinks: string[];
  unmerged: string[];
  /** What git could not take. The tree lacks it, or has an earlier version. */
  unsavable: Unsavable[];
  /** What `besidesScan` would list, if that is known, and git ignores every file in it. */
  besides: string[] | null;
}

/** Reads the worktree into a copy of its index, whose stat data spares reading unchanged files. */
export async function scanFiles(location: WorktreeLocation, lease: Lease): Promise<Scan> {
  const { draft, plainTree } = await draftIndex(location, lease);
  const [index, firstChanges, others] = await Promise.all([
    plainTree ? '' : listIndex(draft),
    changedFiles(draft),
    runGit(draft, OTHERS),
  ]);
  const hasHiddenFiles = await revealHidden(location, draft, index);
  const changes = hasHiddenFiles ? await changedFiles(draft) : firstChanges;
  const { edited, deleted } = changes;
  const places = await asPaths(location, others, [...edited, ...deleted]);
  const listing = await untrackedFiles(location, draft, lease, places);
  const { names: untracked, complaints, hasPrivate } = listing;

  await gitWithNames(draft, ['update-index', '--force-remove'], deleted);
  const written = [...edited, ...untracked.filter((name) => !name.endsWith('/'))];
  const notAdded = await addFiles(location, draft, written);
  const tracked = new Set(notAdded.length > 0 ? edited.map(decode) : []);
  const unchanged = deleted.length + written.length === 0;
  const added = new Set(untracked);
  // Whether the first listing, less the files just added, is all that the tree lacks.
  const isSimple =
    !hasHiddenFiles &&
    !hasPrivate &&
    deleted.length + notAdded.length + complaints.length + changes.complaints.length === 0 &&
    untracked.every((name) => !name.endsWith('/') && places?.includes(name));
  const scan = {
    tree: plainTree && unchanged ? plainTree : await git(draft, ['write-tree']),
    nested: untracked.filter((name) => name.endsWith('/')).map((name) => decode(name.slice(0, -1))),
    gitlinks: namesWith(index, /\0. 160000 [^\t]+\t([^\0]+)/g).map(decode),
    unmerged: namesWith(index, /\0[Mm] [^\t]+\t([^\0]+)/g).map(decode),
    unsavable: [
      ...(await unlistedFolders(location, lease, complaints)),
      ...(await unseenFiles(location, changes.complaints)),
      ...notAdded.map((file) => ({ ...file, isTracked: tracked.has(file.path) })),
    ],
    besides: isSimple && places ? places.filter((path) => !added.has(path)) : null,
  };
  if (!hasHiddenFiles)
    offerDraft(location, { tree: scan.tree, isPlain: scan.gitlinks.length === 0 });
  return scan;
}

/** What is on disk besides the last scan's tree. Folders end in a slash, and are not looked into. */
export function besidesScan(location: WorktreeLocation): Promise<string[]> {
  return gitList(draftOf(location), OTHERS);
}

/** Like `besidesScan`, for what the index lacks. */
export function untrackedPaths(location: WorktreeLocation): Promise<string[]> {
  return gitList(location, OTHERS);
}

/** Returns the files to an earlier scan's tree. Ignored and private files stay as they are. */
export async function restoreFiles(
  location: WorktreeLocation,
  lease: Lease,
  tree: string,
): Promise<void> {
  const { draft } = await draftIndex(location, lease);
  await revealHidden(location, draft, await listIndex(draft));
  await git(draft, ['read-tree', '--reset', tree]);
  await git(draft, ['update-index', '-q', '--refresh']);
  const { edited, deleted } = await changedFiles(draft);
  await gitWithNames(draft, ['checkout-index', '--force'], [...edited, ...deleted]);

  // Removing a new `.gitignore` may uncover more.
  for (let uncovers = true; uncovers;) {
    const added = (await untrackedFiles(location, draft, lease)).names.filter(
      (name) => !name.endsWith('/'),
    );
    for (const name of added) await remove(onDisk(location, name));
    uncovers = added.some((name) => name.endsWith('.gitignore'));
  }
}

/** Adds files to the draft, and returns those that git could not take. */
async function addFiles(
  location: WorktreeLocation,
  draft: GitDirectory,
  names: string[],
): Promise<Omit<Unsavable, 'isTracked'>[]> {
  const add = async (files: string[]): Promise<Omit<Unsavable, 'isTracked'>[]> => {
    const complaints = await gitWithNames(
      draft,
      ['update-index', '--add', '--remove', '--replace'],
      files,
    );
    return refusedNames(complaints).map((path) => ({ path, why: 'name' }));
  };
  try {
    return await add(names);
  } catch (error) {
    // Git gives up at the first file that it cannot read.
    const kinds = await pLimit(16).map(names, (name) => kindOnDisk(onDisk(location, name)));
    const those = (kind: (typeof kinds)[number]): string[] =>
      names.filter((_, at) => kinds[at] === kind);
    if (those('ordinary').length === names.length) throw error;
    await gitWithNames(draft, ['update-index', '--force-remove'], those('special'));
    return [
      ...(await add(those('ordinary'))),
      ...those('unreadable').map((name) => ({ path: decode(name), why: 'unreadable' as const })),
    ];
  }
}

async function listIndex(draft: GitDirectory): Promise<string> {
  return `\0${await rawOutput(draft, ['ls-files', '-v', '--stage', '-z'])}`;
}

/** Makes git look at files it was told to overlook. Those that a sparse checkout removed stay. */
async function revealHidden(
  location: WorktreeLocation,
  draft: GitDirectory,
  index: string,
): Promise<boolean> {
  const assumed = namesWith(index, /\0[hs] [^\t]+\t([^\0]+)/g);
  const skipped = namesWith(index, /\0[Ss] [^\t]+\t([^\0]+)/g);
  const stats = await Promise.all(skipped.map((name) => statOf(onDisk(location, name))));
  const present = skipped.filter((_, at) => stats[at]);
  await gitWithNames(draft, ['update-index', '--no-assume-unchanged'], assumed);
  await gitWithNames(draft, ['update-index', '--no-skip-worktree'], present);
  return assumed.length + skipped.length > 0;
}

async function changedFiles(
  draft: GitDirectory,
): Promise<{ edited: string[]; deleted: string[]; complaints: string }> {
  const args = ['diff-files', '--name-status', '--ignore-submodules=dirty', '-z'];
  const { stdout, stderr } = await runGit(draft, args);
  const changes = Array.from(stdout.toString('latin1').matchAll(/(\w)\0([^\0]+)\0/g));
  const names = (isDeleted: boolean): string[] =>
    changes.flatMap(([, status, name = '']) => ((status === 'D') === isDeleted ? [name] : []));
  return { edited: names(false), deleted: names(true), complaints: stderr };
}

/**
 * The untracked files and folders that git has listed, as arguments that spare it a second walk.
 * Null if they cannot be passed, or if one is missing: git omits a folder that has replaced a file.
 */
async function asPaths(
  location: WorktreeLocation,
  listing: { stdout: Buffer; stderr: string },
  changed: string[],
): Promise<string[] | null> {
  const names = listing.stdout.toString('latin1').split('\0').filter(Boolean);
  if (listing.stderr !== '' || names.length + changed.length > MOST_ARGUMENTS) return null;
  if (names.some((name) => /[^ -~]/.test(name))) return null;
  const stats = await Promise.all(changed.map((name) => statOf(onDisk(location, name)))).catch(
    () => null,
  );
  return stats?.every((stat) => !stat?.isDirectory()) ? names : null;
}

/** Those that are neither ignored nor private, at or below `places` or else anywhere. */
async function untrackedFiles(
  location: WorktreeLocation,
  draft: GitDirectory,
  lease: Lease,
  places: string[] | null = null,
): Promise<{ names: string[]; complaints: string; hasPrivate: boolean }> {
  if (places?.length === 0) return { names: [], complaints: '', hasPrivate: false };
  const args = ['ls-files', '--others', '--exclude-standard', '-z', '--', ...(places ?? [])];
  const { stdout, stderr } = await runGit(draft, args);
  const all = stdout.toString('latin1').split('\0').filter(Boolean);
  const hidden = await privatePaths(location.repository, lease, all.map(decode));
  const names = all.filter((name) => !hidden.has(decode(name)));
  return { names, complaints: stderr, hasPrivate: hidden.size > 0 };
}

function namesWith(index: string, pattern: RegExp): string[] {
  return [...new Set(Array.from(index.matchAll(pattern), ([, name = '']) => name))];
}

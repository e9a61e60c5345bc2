import { sep } from 'node:path';
import { draftIndex, offerDraft } from './draft-index';
import { remove, statOf } from './files';
import type { Lease } from './lease-record';
import { privatePaths } from './private-paths';
import { git, nulTerminated, runGit, type Place } from './run-git';
import type { Site } from './site';

// A file's name need not be valid UTF-8, so names that go back to git are kept here as one
// character per byte.
const decode = (name: string): string => Buffer.from(name, 'latin1').toString();

export interface Scan {
  /** Every file that is tracked, or neither ignored nor private, as it is on disk. */
  tree: string;
  /** Untracked folders that are repositories of their own. The tree lacks them. */
  nested: string[];
  gitlinks: string[];
  unmerged: string[];
  /** Known to hold nothing besides the tree: no ignored file, not even an empty folder. */
  isSpotless: boolean;
}

/** Reads the worktree into a copy of its index, whose stat data spares reading unchanged files. */
export async function scanFiles(site: Site, lease: Lease): Promise<Scan> {
  const { draft, plainTree } = await draftIndex(site, lease);
  const [index, firstChanges, untracked] = await Promise.all([
    plainTree ? '' : listIndex(draft),
    changedFiles(draft),
    untrackedFiles(site, draft, lease),
  ]);
  const hasHiddenFiles = await revealHidden(site, draft, index);
  const { edited, deleted } = hasHiddenFiles ? await changedFiles(draft) : firstChanges;

  await feed(draft, ['update-index', '--force-remove'], deleted);
  const written = [...edited, ...untracked.filter((name) => !name.endsWith('/'))];
  await feed(draft, ['update-index', '--add', '--remove', '--replace'], written);
  const unchanged = deleted.length + written.length === 0;
  const scan = {
    tree: plainTree && unchanged ? plainTree : await git(draft, ['write-tree']),
    nested: untracked.filter((name) => name.endsWith('/')).map((name) => decode(name.slice(0, -1))),
    gitlinks: namesWith(index, /\0. 160000 [^\t]+\t([^\0]+)/g).map(decode),
    unmerged: namesWith(index, /\0[Mm] [^\t]+\t([^\0]+)/g).map(decode),
    isSpotless: false,
  };
  if (!hasHiddenFiles) offerDraft(site, { tree: scan.tree, isPlain: scan.gitlinks.length === 0 });
  return scan;
}

/** The scan of a worktree that is spotless and as Plait left it, which needs no cleaning. */
export async function scanIfSpotless(site: Site, lease: Lease): Promise<Scan | null> {
  if (lease.keep.length + lease.copied.length > 0) return null;
  const { draft, plainTree: tree } = await draftIndex(site, lease);
  if (tree === null) return null;
  const [{ edited, deleted }, others] = await Promise.all([
    changedFiles(draft),
    rawOutput(draft, ['ls-files', '--others', '--directory']),
  ]);
  if (edited.length + deleted.length > 0 || others !== '') return null;
  offerDraft(site, { tree, isPlain: true });
  return { tree, nested: [], gitlinks: [], unmerged: [], isSpotless: true };
}

/** Returns the files to an earlier scan's tree. Ignored and private files stay as they are. */
export async function restoreFiles(site: Site, lease: Lease, tree: string): Promise<void> {
  const { draft } = await draftIndex(site, lease);
  await revealHidden(site, draft, await listIndex(draft));
  await git(draft, ['read-tree', '--reset', tree]);
  await git(draft, ['update-index', '-q', '--refresh']);
  const { edited, deleted } = await changedFiles(draft);
  await feed(draft, ['checkout-index', '--force'], [...edited, ...deleted]);

  // Removing a new `.gitignore` may uncover more.
  for (let uncovers = true; uncovers;) {
    const added = (await untrackedFiles(site, draft, lease)).filter((name) => !name.endsWith('/'));
    for (const name of added) await remove(onDisk(site, name));
    uncovers = added.some((name) => name.endsWith('.gitignore'));
  }
}

async function listIndex(draft: Place): Promise<string> {
  return `\0${await rawOutput(draft, ['ls-files', '-v', '--stage', '-z'])}`;
}

/** Makes git look at files it was told to overlook. Those that a sparse checkout removed stay. */
async function revealHidden(site: Site, draft: Place, index: string): Promise<boolean> {
  const assumed = namesWith(index, /\0[hs] [^\t]+\t([^\0]+)/g);
  const skipped = namesWith(index, /\0[Ss] [^\t]+\t([^\0]+)/g);
  const stats = await Promise.all(skipped.map((name) => statOf(onDisk(site, name))));
  const present = skipped.filter((_, at) => stats[at]);
  await feed(draft, ['update-index', '--no-assume-unchanged'], assumed);
  await feed(draft, ['update-index', '--no-skip-worktree'], present);
  return assumed.length + skipped.length > 0;
}

async function changedFiles(draft: Place): Promise<{ edited: string[]; deleted: string[] }> {
  const args = ['diff-files', '--name-status', '--ignore-submodules=dirty', '-z'];
  const changes = Array.from((await rawOutput(draft, args)).matchAll(/(\w)\0([^\0]+)\0/g));
  const names = (isDeleted: boolean): string[] =>
    changes.flatMap(([, status, name = '']) => ((status === 'D') === isDeleted ? [name] : []));
  return { edited: names(false), deleted: names(true) };
}

async function untrackedFiles(site: Site, draft: Place, lease: Lease): Promise<string[]> {
  const output = await rawOutput(draft, ['ls-files', '--others', '--exclude-standard', '-z']);
  const names = output.split('\0').filter(Boolean);
  const hidden = await privatePaths(site.repository, lease, names.map(decode));
  return names.filter((name) => !hidden.has(decode(name)));
}

async function rawOutput(place: Place, args: string[]): Promise<string> {
  return (await runGit(place, args)).stdout.toString('latin1');
}

async function feed(place: Place, args: string[], names: string[]): Promise<void> {
  if (names.length === 0) return;
  const input = Buffer.from(nulTerminated(names), 'latin1');
  await git(place, [...args, '-z', '--stdin'], { input });
}

function namesWith(index: string, pattern: RegExp): string[] {
  return [...new Set(Array.from(index.matchAll(pattern), ([, name = '']) => name))];
}

function onDisk(site: Site, name: string): Buffer {
  return Buffer.concat([Buffer.from(site.folder + sep), Buffer.from(name, 'latin1')]);
}

// Setup and checks borrow a task's worktree. These functions keep what they write apart from the
// task's work, and return what the lease must say afterwards.
import { join } from 'node:path';
import type { Warning } from '../../common/warning';
import { listed } from '../../common/words';
import { holdTree } from '../../git/commits';
import { remove, statOf } from '../../git/files';
import { editTree } from '../../git/scratch';
import { entriesOf, isAbsent, treeChanges, type TreeChange } from '../../git/trees';
import { changedWhileBorrowed, type Lease } from './lease';
import type { WorktreeLocation } from './location';
import { withoutForeignFiles } from './own-work';
import { restoreFiles, scanFiles, type Scan } from './scan';
import { submoduleChanges } from './submodules';
import { refuseUnsavable } from './unsavable';

const MOST_PATHS = 100;
/** Setup may install a great many files that nobody has told git to ignore. */
const MOST_NEW_FILES_LOOKED_AT = 1000;

export async function markUndoPoint(
  location: WorktreeLocation,
  lease: Lease,
): Promise<{ scan: Scan; changes: Partial<Lease> }> {
  // Before the scan, because the clock that stamps files lags by a few milliseconds.
  const borrowed = [...endedNow(lease), { from: Date.now(), to: null }];
  const scan = await scanFiles(location, lease);
  // Going back to a tree that lacks them would delete them.
  await refuseUnsavable(location, lease, scan.unsavable);
  if (scan.tree !== lease.start.tree) await holdTree(location.repository, scan.tree);
  return { scan, changes: { undoTo: scan.tree, borrowed } };
}

export async function undo(
  location: WorktreeLocation,
  lease: Lease,
  tree: string,
): Promise<Partial<Lease>> {
  const now = await scanFiles(location, lease);
  if (now.tree !== tree || now.unsavable.some(({ isTracked }) => isTracked)) {
    // A person's edits cannot be told from the command's, so what is undone stays in the reflog.
    await holdTree(location.repository, now.tree);
    for (const { path } of now.unsavable.filter(({ isTracked }) => isTracked)) {
      // Git marks a file in doubt by a size of 0, so it can take an empty one for unchanged.
      const file = join(location.folder, path);
      const stat = await statOf(file).catch(() => null);
      if (stat?.isFile() && stat.size === 0) await remove(file);
    }
    await restoreFiles(location, lease, tree);
  }
  return { undoTo: null, borrowed: endedNow(lease) };
}

/** The submodules that the task has changed. */
export async function editedSubmodules(
  location: WorktreeLocation,
  { setupRepositories }: Lease,
  scan: Scan,
): Promise<string[]> {
  return (await submoduleStates(location, scan.gitlinks))
    .filter(([path, changes]) => changes !== '' && changes !== setupRepositories[path])
    .map(([path]) => path);
}

/** Setup may run again over the task's work. What the task had changed stays the task's. */
export async function noteSetup(
  location: WorktreeLocation,
  lease: Lease,
  before: Scan,
  edited: string[],
): Promise<Partial<Lease>> {
  const borrowed = endedNow(lease);
  const after = await restoreOwnFiles(location, lease, before.tree);
  const writes = new Map(lease.setupWrites.map((write) => [write.path, write]));
  for (const change of await treeChanges(location, before.tree, after.tree)) {
    const earlier = writes.get(change.path);
    const rewritten = earlier?.after === change.before;
    writes.set(change.path, rewritten ? { ...change, before: earlier.before } : change);
  }
  const made = after.nested.filter((path) => !before.nested.includes(path));
  const repositories = await submoduleStates(
    location,
    [...after.gitlinks, ...made].filter((path) => !edited.includes(path)),
  );
  return {
    setupWrites: [...writes.values()],
    setupRepositories: { ...lease.setupRepositories, ...Object.fromEntries(repositories) },
    undoTo: null,
    borrowed,
  };
}

export function submoduleStates(
  { folder }: WorktreeLocation,
  paths: string[],
): Promise<[string, string][]> {
  return Promise.all(
    paths.map(async (path): Promise<[string, string]> => [
      path,
      await submoduleChanges(join(folder, path)),
    ]),
  );
}

/** Names the tracked files that setup has changed. */
export function warningsOfSetup({ setupWrites }: Lease): Warning[] {
  return rewrote(setupWrites.filter(({ before, after }) => !isAbsent(before) && before !== after));
}

/**
 * Names those of setup's changes that the task may have meant to make too. They stay out of the
 * result even if it wrote the file again: so do `git stash pop` and a second `npm install`.
 */
export async function warningsOfSetupInResult(
  { folder }: WorktreeLocation,
  lease: Lease,
  bySetup: TreeChange[],
): Promise<Warning[]> {
  const added = bySetup.filter(({ before }) => isAbsent(before)).slice(0, MOST_NEW_FILES_LOOKED_AT);
  const stats = await Promise.all(added.map(({ path }) => statOf(join(folder, path))));
  const writtenAgain = added.filter(
    (_, at) => stats[at] && !changedWhileBorrowed(lease, stats[at]),
  );
  return rewrote([...bySetup.filter(({ before }) => !isAbsent(before)), ...writtenAgain]);
}

function rewrote(changes: TreeChange[]): Warning[] {
  if (changes.length === 0) return [];
  const paths = changes.map(({ path }) => path);
  const message = `Setup changed ${listed(paths)}. Checks see that change, but the result leaves it out, even if the task made the same change. If you need it, use a setup command that changes only ignored files (such as \`npm ci\`), and let a task make the change.`;
  return [{ code: 'setup-rewrote', message, paths: paths.slice(0, MOST_PATHS) }];
}

function endedNow({ borrowed = [] }: Lease): NonNullable<Lease['borrowed']> {
  // A file's time has fractions of a millisecond.
  return borrowed.map(({ from, to }) => ({ from, to: to ?? Date.now() + 1 }));
}

/** Puts back those of the task's changes in `tree` that have since been overwritten. */
async function restoreOwnFiles(
  location: WorktreeLocation,
  lease: Lease,
  tree: string,
): Promise<Scan> {
  const now = await scanFiles(location, lease);
  const own = (await withoutForeignFiles(location, lease, tree)).changes;
  if (own.length === 0) return now;
  const wanted = await editTree(location.repository, now.tree, entriesOf(own, 'after'));
  if (wanted === now.tree) return now;
  await restoreFiles(location, lease, wanted);
  return scanFiles(location, lease);
}

// Plait reads a worktree into a copy of its index, so that the task's own staging stays as it is.
import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { renameFile } from '../../common/rename';
import { remove, statOf } from '../../git/files';
import { git, type GitDirectory } from '../../git/run-git';
import { copyIndex } from '../../git/scratch';
import type { Lease } from './lease';
import { withIndex, type WorktreeLocation } from './location';

interface Contents {
  tree: string;
  /** Whether it holds nothing but ordinary files, so that there is no need to list it. */
  isPlain: boolean;
}

const drafts = new WeakMap<WorktreeLocation, Contents>();
/** What the real index held when Plait put it in place, and how to tell that it still does. */
const adopted = new WeakMap<WorktreeLocation, Contents & { stamp: string }>();

const realFile = (location: WorktreeLocation): string => join(location.gitDir, 'index');
const draftFile = (location: WorktreeLocation): string => join(location.gitDir, 'plait-index');
const stampOf = (stat: Stats): string => [stat.ino, stat.size, stat.mtimeMs, stat.ctimeMs].join();

export function draftOf(location: WorktreeLocation): GitDirectory {
  return withIndex(location, draftFile(location));
}

/** A new copy of the index. `plainTree` is what it holds, where that is known without asking git. */
export async function draftIndex(
  location: WorktreeLocation,
  lease: Lease,
): Promise<{ draft: GitDirectory; plainTree: string | null }> {
  drafts.delete(location);
  const [real, file] = [realFile(location), draftFile(location)];
  const draft = draftOf(location);
  const [stat] = await Promise.all([statOf(real), remove(file), remove(`${file}.lock`)]);
  if (!stat) {
    await git(draft, ['read-tree', lease.start.tree]);
    return { draft, plainTree: null };
  }
  await copyIndex(real, file, stat);
  const afterwards = await statOf(real);
  const known = adopted.get(location);
  const isKnown = known?.isPlain && afterwards && known.stamp === stampOf(afterwards);
  return { draft, plainTree: isKnown ? known.tree : null };
}

/** Notes that the draft matches the files, and is fit to become the real index. */
export function offerDraft(location: WorktreeLocation, contents: Contents): void {
  drafts.set(location, contents);
}

/** Makes the draft the real index, if it is fit and holds `tree`. That spares git a rereading. */
export async function adoptDraft(location: WorktreeLocation, tree: string): Promise<boolean> {
  const contents = drafts.get(location);
  if (contents?.tree !== tree) return false;
  drafts.delete(location);
  await renameFile(draftFile(location), realFile(location));
  const stat = await statOf(realFile(location));
  if (stat) adopted.set(location, { ...contents, stamp: stampOf(stat) });
  return true;
}

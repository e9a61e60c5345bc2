import type { Stats } from 'node:fs';
import { copyFile, rename, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { remove, statOf } from './files';
import type { Lease } from './lease-record';
import { git, type Place } from './run-git';
import type { Site } from './site';

// Plait reads a worktree into a copy of its index, so that the task's own staging stays as it is.

interface Contents {
  tree: string;
  /** Whether it holds nothing but ordinary files, so that there is no need to list it. */
  isPlain: boolean;
}

const drafts = new WeakMap<Site, Contents>();
/** What the real index held when Plait put it in place, and how to tell that it still does. */
const adopted = new WeakMap<Site, Contents & { stamp: string }>();

const realFile = (site: Site): string => join(site.gitDir, 'index');
const draftFile = (site: Site): string => join(site.gitDir, 'plait-index');
const stampOf = (stat: Stats): string => [stat.ino, stat.size, stat.mtimeMs, stat.ctimeMs].join();

/** A new copy of the index. `plainTree` is what it holds, where that is known without asking git. */
export async function draftIndex(
  site: Site,
  lease: Lease,
): Promise<{ draft: Place; plainTree: string | null }> {
  drafts.delete(site);
  const [real, file] = [realFile(site), draftFile(site)];
  const draft = { folder: site.folder, env: { ...site.env, GIT_INDEX_FILE: file } };
  const [stat] = await Promise.all([statOf(real), remove(file), remove(`${file}.lock`)]);
  if (!stat) {
    await git(draft, ['read-tree', lease.start.tree]);
    return { draft, plainTree: null };
  }
  await copyFile(real, file);
  // Git rereads files that are as new as the index. A newer copy would hide edits to those.
  const seconds = Math.floor(stat.mtimeMs / 1000);
  const [afterwards] = await Promise.all([statOf(real), utimes(file, seconds, seconds)]);
  const known = adopted.get(site);
  const isKnown = known?.isPlain && afterwards && known.stamp === stampOf(afterwards);
  return { draft, plainTree: isKnown ? known.tree : null };
}

/** Notes that the draft matches the files, and is fit to become the real index. */
export function offerDraft(site: Site, contents: Contents): void {
  drafts.set(site, contents);
}

/** Makes the draft the real index, if it is fit and holds `tree`. That spares git a rereading. */
export async function adoptDraft(site: Site, tree: string): Promise<boolean> {
  const contents = drafts.get(site);
  if (contents?.tree !== tree) return false;
  drafts.delete(site);
  await rename(draftFile(site), realFile(site));
  const stat = await statOf(realFile(site));
  if (stat) adopted.set(site, { ...contents, stamp: stampOf(stat) });
  return true;
}

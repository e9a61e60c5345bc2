import { join } from 'node:path';
import { adoptDraft } from './draft-index';
import { remove } from './files';
import { dropLease, writeLease, type Lease } from './lease-record';
import type { OwnWork } from './own-work';
import { copyFiles, copyPatterns, filesToCopy } from './private-paths';
import type { Version } from './revisions';
import { git } from './run-git';
import { clearLocks, clearOperations, pointHead, type Site } from './site';
import { emptySubmodule, fillSubmodules, submoduleStore } from './submodules';
import { treeChanges } from './trees';

export interface LeaseRequest {
  start: Version;
  /** A branch that is already at `start`, or null for a detached worktree. */
  branch: string | null;
  /** The user's checkout, from which `copy` and submodules come. */
  checkout: string;
  copy: string[];
  keep: string[];
  snapshotPrefix: string;
  /** A worktree to take if it is free. */
  prefer?: string;
}

/**
 * Makes a worktree hold exactly `start` plus `copy` and `keep`. `previous` is what it holds now,
 * which must have been saved, or null if it is new.
 */
export async function prepare(
  site: Site,
  request: LeaseRequest,
  previous: OwnWork | null,
): Promise<Lease> {
  const { start, checkout, branch, keep, snapshotPrefix } = request;
  const copy = await copyPatterns(checkout, request.copy);
  const copied = await filesToCopy(checkout, copy, start.commit);

  // Without a lease it counts as holding nothing, should this be cut short.
  await dropLease(site.gitDir);
  if (previous) await reset(site, start, keep, previous);
  else await git(site, ['read-tree', '--reset', '-u', start.tree]);
  await pointHead(site, branch, start.commit);
  await fillSubmodules(checkout, site.folder, start.commit);
  await copyFiles(checkout, site.folder, copied);

  const lease: Lease = {
    checkout,
    start,
    branch,
    snapshotPrefix,
    copy,
    keep,
    copied,
    setupWrites: [],
    setupRepositories: {},
    undoTo: null,
    results: [],
    messages: [],
    savedTrees: [],
  };
  await writeLease(site.gitDir, lease);
  return lease;
}

async function reset(site: Site, start: Version, keep: string[], { scan }: OwnWork): Promise<void> {
  await Promise.all([
    clearLocks(site),
    clearOperations(site),
    remove(join(site.gitDir, 'info', 'sparse-checkout')),
    remove(submoduleStore(site)),
    ...scan.gitlinks.map((path) => emptySubmodule(join(site.folder, path))),
  ]);
  const changes = await treeChanges(site, scan.tree, start.tree);
  // Without an index git writes every file anew, as other line endings or filters require.
  const rewritesAll =
    changes.some(({ path }) => path.endsWith('.gitattributes')) ||
    !(await adoptDraft(site, scan.tree));
  if (rewritesAll) await remove(join(site.gitDir, 'index'));
  if (rewritesAll || changes.length > 0) {
    await git(site, ['read-tree', '--reset', '-u', start.tree]);
  } else if (scan.isSpotless) return;

  await git(site, ['clean', '-ffdxq', ...keep.map((pattern) => `--exclude=${pattern}`)]);
  // Of what `keep` matches, only ignored files may stay.
  if (keep.length > 0) await git(site, ['clean', '-ffdq']);
}

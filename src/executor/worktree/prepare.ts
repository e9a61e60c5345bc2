import { join } from 'node:path';
import type { Rev } from '../../common/revisions';
import { remove } from '../../git/files';
import { git } from '../../git/run-git';
import { treeChanges } from '../../git/trees';
import type { WorkspaceRequest } from '../executor';
import { adoptDraft } from './draft-index';
import { linkKeys, requireEncryption } from './git-crypt';
import { dropLease, writeLease, type Lease } from './lease';
import { clearOperations, pointHead, type WorktreeLocation } from './location';
import { copyInstructions, copyLocalSettings } from './personal-files';
import { copyFiles, copyPatterns, filesToCopy, matcherOf } from './private-paths';
import type { Scan } from './scan';
import { emptySubmodule, fillSubmodules, submoduleStore } from './submodules';

export type LeaseRequest = Omit<WorkspaceRequest, 'setup' | 'setupInputs'>;

/** What a used worktree holds. Its work has been saved. */
export interface Previous {
  scan: Scan;
  lease: Readonly<Lease>;
}

/** Makes a worktree hold exactly `start` plus `copy` and `keep`. A new one has no `previous`. */
export async function prepare(
  location: WorktreeLocation,
  request: LeaseRequest,
  previous: Previous | null,
): Promise<Lease> {
  const { start, checkout, branch, keep, snapshotPrefix } = request;
  const copy = await copyPatterns(checkout, request.copy);
  const copied = await filesToCopy(checkout, copy, start.commit);

  // Without a lease it counts as holding nothing, should this be cut short.
  await dropLease(location.gitDir);
  await linkKeys(location, checkout, previous === null);
  if (previous) await reset(location, start, { keep, copied }, previous.scan);
  else await git(location, ['read-tree', '--reset', '-u', start.tree]);
  await Promise.all([pointHead(location, branch, start.commit), requireEncryption(location)]);
  await fillSubmodules(checkout, location.folder, start.commit);
  await copyFiles(checkout, location.folder, copied);
  const instructions = await copyInstructions(checkout, location, start.tree);
  const settings = await copyLocalSettings(checkout, location, start.tree);

  const lease: Lease = {
    checkout,
    start,
    branch,
    snapshotPrefix,
    copy,
    keep,
    copied: [...new Set([...copied, ...instructions, ...settings])],
    setupWrites: [],
    setupRepositories: {},
    undoTo: null,
    results: [],
    messages: [],
    savedTrees: [],
    passedSetup: previous?.lease.passedSetup,
  };
  await writeLease(location.gitDir, lease);
  return lease;
}

/** Whether all that it holds besides the scan's tree may stay, or is about to be copied anew. */
function needsNoCleaning(
  { besides }: Scan,
  { keep, copied }: Pick<Lease, 'keep' | 'copied'>,
): boolean {
  const kept = matcherOf(keep);
  return besides?.every((path) => kept.ignores(path) || copied.includes(path)) ?? false;
}

async function reset(
  location: WorktreeLocation,
  start: Rev,
  { keep, copied }: Pick<Lease, 'keep' | 'copied'>,
  scan: Scan,
): Promise<void> {
  await Promise.all([
    clearOperations(location),
    remove(join(location.gitDir, 'info', 'sparse-checkout')),
    remove(submoduleStore(location)),
    ...scan.gitlinks.map((path) => emptySubmodule(join(location.folder, path))),
  ]);
  const changes = await treeChanges(location, scan.tree, start.tree);
  // Without an index git writes every file anew, as other line endings or filters require.
  const rewritesAll =
    changes.some(({ path }) => path.endsWith('.gitattributes')) ||
    !(await adoptDraft(location, scan.tree));
  if (rewritesAll) await remove(join(location.gitDir, 'index'));
  if (rewritesAll || changes.length > 0) {
    await git(location, ['read-tree', '--reset', '-u', start.tree]);
  } else if (needsNoCleaning(scan, { keep, copied })) return;

  await git(location, ['clean', '-ffdxq', ...keep.map((pattern) => `--exclude=${pattern}`)]);
  // Of what `keep` matches, only ignored files may stay.
  if (keep.length > 0) await git(location, ['clean', '-ffdq']);
}

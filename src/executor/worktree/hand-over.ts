// A worktree that goes straight to a task that starts from its files is not read again. No file is
// then reset or removed, so an edit made in that moment stays, as one made a moment later would.
import { adoptDraft, hasAdopted } from './draft-index';
import type { WorktreeLocation } from './location';
import type { OwnWork } from './own-work';
import { needsNoCleaning, type LeaseRequest } from './prepare';
import type { Scan } from './scan';

/** The next task may be held up after all, by a full disk or a machine that sleeps. */
const GOOD_FOR_MS = 1000;

/** What a capture or a check has found in the worktree. */
export interface LastScan {
  scan: Scan;
  work?: OwnWork;
  at: number;
}

/** Whether the worktree's files and index already are what the request asks for. */
export async function isReadyFor(
  { start, keep }: LeaseRequest,
  location: WorktreeLocation,
  { scan, at }: LastScan,
): Promise<boolean> {
  return (
    Math.abs(Date.now() - at) <= GOOD_FOR_MS &&
    scan.tree === start.tree &&
    scan.gitlinks.length === 0 &&
    needsNoCleaning(scan, { keep, copied: [] }) &&
    ((await adoptDraft(location, scan.tree)) || (await hasAdopted(location, scan.tree)))
  );
}

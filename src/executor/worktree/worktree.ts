import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { Problem } from '../../common/problem';
import type { Conflict, Rev } from '../../common/revisions';
import type { Warning } from '../../common/warning';
import { refuseIfUserIsOn } from '../../git/checkouts';
import { holdTree } from '../../git/commits';
import { git } from '../../git/run-git';
import { snapshotTree } from '../../git/snapshots';
import { treeChanges, type TreeChange } from '../../git/trees';
import {
  editedSubmodules,
  markUndoPoint,
  noteSetup,
  submoduleStates,
  undo,
  warningsOfSetup,
  warningsOfSetupInResult,
} from './borrowing';
import { adoptDraft } from './draft-index';
import { Glance } from './glance';
import { readHistory } from './history';
import { warningsOfHistory } from './history-changes';
import { ownIgnoredFiles, warningsOfIgnored } from './ignored-files';
import { writeLease, type Lease, type PassedSetup } from './lease';
import {
  clearLocks,
  clearOperations,
  detach,
  pointHead,
  relink,
  type WorktreeLocation,
} from './location';
import { findUnresolved, hasNewMarkers, startMerge, type MergeConclusion } from './open-merge';
import { ownTips, tipsBeyond } from './own-commits';
import { peekAtOwnWork, readOwnWork } from './own-work';
import type { LeaseRequest, Previous } from './prepare';
import { updateCopies } from './private-paths';
import { decode } from './raw-names';
import { markReflog } from './reflog';
import type { Scan } from './scan';
import { checkOutTree, discardSubmoduleChanges } from './submodules';
import { writeChanges } from './write-changes';

/** A pooled worktree, from its lease until it is reset for another task. */
export class Worktree {
  readonly path: string;
  /** Brings in the work that a container still holds, if one does. It throws while that cannot be done. */
  fetchWork = (): Promise<unknown> => Promise.resolve();
  readonly #location: WorktreeLocation;
  readonly #glance: Glance;
  #lease: Lease;
  /** Its operations share one draft index. */
  readonly #inTurn = pLimit(1);
  /** Whether setup or a check is under way. */
  #isBorrowed = false;
  #captured: { tree: string; messages: string[] } | null = null;

  constructor(location: WorktreeLocation, lease: Lease) {
    this.path = location.folder;
    this.#location = location;
    this.#glance = new Glance(location);
    this.#lease = lease;
  }

  get location(): WorktreeLocation {
    return this.#location;
  }

  get lease(): Readonly<Lease> {
    return this.#lease;
  }

  /** Until `recover`, it takes nothing that is written in it for the task's work. */
  get needsRecovery(): boolean {
    return this.#lease.undoTo !== null && !this.#isBorrowed;
  }

  /** The tree that its files were last known to be. */
  get lastTree(): string {
    return this.#lease.savedTrees.at(-1) ?? this.#lease.start.tree;
  }

  /** Applies a `copy` or `keep` that has been corrected since it was leased. */
  update(request: Pick<LeaseRequest, 'copy' | 'keep'>): Promise<void> {
    return this.#inTurn(async () => {
      const changes = {
        ...(await updateCopies(this.path, this.#lease, request.copy)),
        keep: request.keep,
      };
      if (!isDeepStrictEqual({ ...this.#lease, ...changes }, this.#lease))
        await this.#update(changes);
    });
  }

  /** What `work` writes stays on disk, but enters no capture or snapshot unless changed again. */
  async setUp<T>(work: () => Promise<T>): Promise<T> {
    if (this.#lease.passedSetup) await this.rememberSetup(undefined);
    return this.#borrow(async (before) => {
      const edited = await editedSubmodules(this.#location, this.#lease, before);
      try {
        return await work();
      } finally {
        await this.#inTurn(async () =>
          this.#update(await noteSetup(this.#location, this.#lease, before, edited)),
        );
      }
    });
  }

  rememberSetup(passedSetup: PassedSetup | undefined): Promise<void> {
    return this.#inTurn(() => this.#update({ passedSetup }));
  }

  noteContainer(container: Lease['container']): Promise<void> {
    return this.#inTurn(async () => {
      // New work may put right what was refused.
      if (container) await this.#update({ container, refusal: undefined });
      else if (this.#lease.container) await this.#update({ container });
    });
  }

  /** Adds to what has come back from containers. A `refusal` is for the next capture. */
  noteReturned({
    messages = [],
    warnings = [],
    aside,
    refusal,
  }: Partial<Pick<Lease, 'messages' | 'warnings' | 'aside' | 'refusal'>>): Promise<void> {
    return this.#inTurn(async () => {
      const before = this.#lease;
      const changes = {
        messages: [...new Set([...before.messages, ...messages])],
        ...(warnings.length > 0 && { warnings: [...(before.warnings ?? []), ...warnings] }),
        ...(aside && { aside: { ...before.aside, ...aside } }),
        ...(refusal && { refusal }),
      };
      if (!isDeepStrictEqual({ ...before, ...changes }, before)) await this.#update(changes);
    });
  }

  takeWarnings(): Promise<Warning[]> {
    return this.#inTurn(async () => {
      const { warnings = [] } = this.#lease;
      if (warnings.length > 0) await this.#update({ warnings: undefined });
      return warnings;
    });
  }

  /** What a person should know of the last setup. */
  setupWarnings(): Warning[] {
    return warningsOfSetup(this.#lease);
  }

  /** What `work` writes to files that are not ignored is undone afterwards. */
  check<T>(work: () => Promise<T>): Promise<T> {
    return this.#borrow(async (before) => {
      const submodules = await submoduleStates(this.#location, before.gitlinks);
      try {
        return await work();
      } finally {
        await this.#inTurn(() => this.#undo(before.tree));
        for (const [path, changes] of submodules) {
          if (changes === '') await discardSubmoduleChanges(join(this.path, path));
        }
      }
    });
  }

  /** All it holds as a tree, committed or not, and the messages of the commits made in it. */
  async capture(): Promise<{ tree: string; messages: string[]; warnings: Warning[] }> {
    await this.fetchWork();
    return this.#inTurn(async () => {
      const [location, lease] = [this.#location, this.#lease];
      if (lease.refusal) {
        // Nothing here shows whether it still holds. From now on, a warning has a person look.
        await this.#update({ refusal: undefined });
        throw new Problem(lease.refusal.code, lease.refusal.message, lease.refusal.remedy);
      }
      const [work, history] = await Promise.all([
        readOwnWork(location, lease),
        readHistory(location, lease),
      ]);
      await this.#refuseOpenConflicts(work.scan);
      const ownIgnored = await ownIgnoredFiles(location, lease, work.besides);
      const warnings = [
        ...(await warningsOfHistory(location, lease, history, work)),
        ...(await warningsOfSetupInResult(location, lease, work.bySetup)),
        ...warningsOfIgnored(ownIgnored),
      ];
      if (!isDeepStrictEqual(ownIgnored, lease.ownIgnored ?? []))
        await this.#update({ ownIgnored });
      this.#captured = { tree: work.tree, messages: [...lease.messages, ...history.messages] };
      return { ...this.#captured, warnings };
    });
  }

  /** What `capture` would take, just to look at: it does not count as kept. */
  peek(): Promise<string> {
    return this.#inTurn(() => peekAtOwnWork(this.#location, this.#lease));
  }

  /** A rough `peek`, which is cheap to repeat and holds up nothing else. One at a time. */
  glance(): Promise<string> {
    return this.#glance.take(this.#lease);
  }

  /**
   * Points its branch, HEAD and index at `result`, leaving the files. Commits that this orphans and
   * that hold anything else are snapshotted: returns that ref.
   */
  settle(result: Rev): Promise<string | null> {
    return this.#inTurn(async () => {
      const [location, { branch, results, savedTrees, messages }] = [this.#location, this.#lease];
      if (branch) await refuseIfUserIsOn(location.repository, branch);
      const tips = await tipsBeyond(location, this.#lease, result.tree);
      const snapshot = tips[0] ? await this.#save(tips[0].tree, tips) : null;
      await this.#update({
        results: [...results, result.commit],
        savedTrees: [...savedTrees, result.tree],
        messages: this.#captured?.messages ?? messages,
      });

      await Promise.all([clearOperations(location), relink(location)]);
      if (branch) await git(location, ['update-ref', `refs/heads/${branch}`, result.commit]);
      await pointHead(location, branch, result.commit);
      if (!(await adoptDraft(location, result.tree)))
        await git(location, ['read-tree', '--reset', '-i', result.tree]);
      return snapshot;
    });
  }

  /** Saves its files and commits without touching them. Null if it holds nothing of its own. */
  async snapshot(): Promise<string | null> {
    await this.fetchWork();
    return this.#inTurn(async () => {
      const { tree } = await readOwnWork(this.#location, this.#lease);
      const tips = await ownTips(this.#location, this.#lease);
      if (tree === this.#lease.start.tree && tips.length === 0) return null;
      return this.#save(tree, tips);
    });
  }

  /** In a worktree leased at `conflict.left`: puts markers, stages and MERGE_HEAD in place. */
  openMerge(conflict: Pick<Conflict, 'left' | 'right'>): Promise<void> {
    return this.#inTurn(async () => {
      await this.#noteFilled(await startMerge(this.#location, this.#lease, conflict));
      await this.#update({ merging: conflict.right });
    });
  }

  /** In a worktree that holds no work yet. */
  fill(tree: string): Promise<void> {
    return this.#inTurn(async () => {
      await checkOutTree(this.#location, this.#lease, tree);
      await this.#noteFilled(tree);
    });
  }

  /** Takes over changes that were made in a copy of it. Their names are raw: see raw-names.ts. */
  apply(changes: TreeChange[], target: string): Promise<void> {
    return this.#inTurn(async () => {
      await writeChanges(this.#location, this.#lease, changes, target);
      await this.#forgetSetupWrites(changes.map(({ path }) => decode(path)));
    });
  }

  async concludeMerge(
    conflict: Conflict,
    { dropBoth }: { dropBoth: boolean },
  ): Promise<MergeConclusion> {
    await this.fetchWork();
    return this.#inTurn(async () => {
      const { scan, tree } = await readOwnWork(this.#location, this.#lease);
      const found = await findUnresolved(this.#location, conflict, {
        tree,
        unmerged: scan.unmerged,
      });
      const unresolved = found.filter(({ why }) => !dropBoth || why !== 'both-sides-dropped');
      if (unresolved.length > 0) return { unresolved };
      await holdTree(this.#location.repository, tree);
      this.#captured = { tree, messages: [] };
      return { tree };
    });
  }

  /** For the pool: undoes a setup or check that a full disk or the death of a runner cut short. */
  recover(): Promise<void> {
    return this.#inTurn(async () => {
      await clearLocks(this.#location);
      const { undoTo } = this.#lease;
      if (undoTo !== null) await this.#undo(undoTo);
    });
  }

  /** For the pool: frees its branch. What was last captured is now the caller's to keep. */
  async retire(): Promise<void> {
    await this.fetchWork();
    return this.#inTurn(async () => {
      await clearLocks(this.#location);
      await detach(this.#location, this.#lease.start.commit);
      this.#lease = { ...this.#lease, branch: null };
      await this.#markSaved(this.#captured?.tree ?? this.lastTree);
    });
  }

  /** For the pool: snapshots whatever is kept nowhere else, before a reset or removal. */
  async saveLeftovers(): Promise<Previous> {
    await this.fetchWork();
    return this.#inTurn(async () => {
      // Even if it has just been captured: a late write would become the next task's work.
      const work = await readOwnWork(this.#location, this.#lease);
      const { start, savedTrees } = this.#lease;
      const isSaved =
        [start.tree, ...savedTrees].includes(work.tree) &&
        (await tipsBeyond(this.#location, this.#lease, work.tree)).length === 0;
      if (!isSaved) await this.#save(work.tree, await ownTips(this.#location, this.#lease));
      await markReflog(this.#location);
      return { scan: work.scan, lease: this.#lease };
    });
  }

  async #borrow<T>(work: (before: Scan) => Promise<T>): Promise<T> {
    this.#isBorrowed = true;
    try {
      return await work(await this.#inTurn(() => this.#markUndoPoint()));
    } finally {
      this.#isBorrowed = false;
    }
  }

  async #noteFilled(tree: string): Promise<void> {
    const changes = await treeChanges(this.#location, this.#lease.start.tree, tree);
    await this.#forgetSetupWrites(changes.map(({ path }) => path));
    await this.#markSaved(tree);
  }

  /** What setup wrote to these files is gone, and must not hide their change. */
  async #forgetSetupWrites(paths: string[]): Promise<void> {
    const changed = new Set(paths);
    const setupWrites = this.#lease.setupWrites.filter(({ path }) => !changed.has(path));
    if (setupWrites.length < this.#lease.setupWrites.length) await this.#update({ setupWrites });
  }

  async #markUndoPoint(): Promise<Scan> {
    const { scan, changes } = await markUndoPoint(this.#location, this.#lease);
    await this.#update(changes);
    return scan;
  }

  async #undo(tree: string): Promise<void> {
    await this.#update(await undo(this.#location, this.#lease, tree));
  }

  async #refuseOpenConflicts(scan: Scan): Promise<void> {
    for (const path of scan.unmerged) {
      if (!(await hasNewMarkers(this.#location, path, scan.tree, [this.#lease.start.tree])))
        continue;
      throw new Problem(
        'unfinished-merge',
        `A merge or rebase was left open in ${this.path}, with conflict markers in ${path}.`,
        'Resolve or abort it there, then run again.',
      );
    }
  }

  #save(tree: string, tips: Rev[]): Promise<string> {
    const { start, snapshotPrefix } = this.#lease;
    const parents = new Set([start.commit, ...tips.map(({ commit }) => commit)]);
    return snapshotTree(this.#location.repository, snapshotPrefix, tree, [...parents]);
  }

  #markSaved(tree: string): Promise<void> {
    return this.#update({ savedTrees: [...new Set([...this.#lease.savedTrees, tree])] });
  }

  async #update(changes: Partial<Lease>): Promise<void> {
    const lease = { ...this.#lease, ...changes };
    await writeLease(this.#location.gitDir, lease);
    this.#lease = lease;
  }
}

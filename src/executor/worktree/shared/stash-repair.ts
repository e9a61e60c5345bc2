import type { Warning } from '../../../common/warning';
import { listed, shorten } from '../../../common/words';
import { branchesInUse } from '../../../git/checkouts';
import type { Repository } from '../../../git/repository';
import { revOf } from '../../../git/revisions';
import { snapshotCommit } from '../../../git/snapshots';
import {
  dropEntry,
  filesOf,
  holds,
  putBack,
  readStash,
  stashesMadeSince,
  type StashEntry,
} from '../../../git/stash';
import { isAbsent, treeChanges } from '../../../git/trees';
import { writeRecord, type Sample, type SharedRecord, type Taken } from './record';
import { replayStash, stashUsesOf } from './stash-replay';
import { CLOCK_SLACK_MS, type TracedTask } from './trace';

const LONGEST_MESSAGE = 80;

/** What went on beside a task. */
interface Surroundings {
  running: () => Promise<TracedTask[]>;
  ended: TracedTask[];
  repairs: Sample[];
}

export async function sampleStash(repository: Repository): Promise<Sample> {
  const start = Date.now();
  const entries = await readStash(repository);
  return { start, end: Date.now(), entries };
}

/**
 * After a task's processes have ended: puts back the entries of others that it removed, and moves
 * its own to snapshots. Notes both in `record`, and returns what it made of the stash, if anything.
 */
export async function repairStash(
  task: TracedTask,
  snapshotPrefix: string,
  record: SharedRecord,
  { running, ended, repairs }: Surroundings,
): Promise<Sample | null> {
  const { repository } = task.location;
  if (!record.running) return null;
  const { isCheck, samples } = record.running;
  const now = await sampleStash(repository);
  const since = (samples[0] ?? now).start - CLOCK_SLACK_MS;
  const isInvolved = stashUsesOf(task).length > 0;
  const checkouts = isInvolved ? await branchesInUse(repository) : [];
  const { taken, unused } = replayStash(task, {
    samples: [...samples, now],
    made: isInvolved ? await stashesMadeSince(repository, since) : [],
    repairs,
    tasks: [task, ...(isInvolved || samples.length > 1 ? await running() : []), ...ended],
    usersBranches: checkouts.flatMap(({ checkout, branches }) => (checkout.pooled ? [] : branches)),
    lent: leftBehind(record),
  });

  for (const { owner: _owner, ...entry } of taken) {
    // What a check writes is undone.
    noteTaken(record, { ...entry, shownIn: null, ...(isCheck && { applied: 'no' }) });
  }
  record.saved = record.saved.filter(({ entry, why }) => why === 'lost' && !holds(unused, entry));
  for (const entry of unused.sort((a, b) => position(now, b) - position(now, a))) {
    const commit = await revOf(repository, entry.commit);
    if (!commit) continue;
    const ref = await snapshotCommit(repository, snapshotPrefix, commit);
    record.saved.push({ entry, ref, why: holds(now.entries, entry) ? 'left' : 'lost' });
  }
  // A task that has ended has already saved the entry that it missed.
  const missing = taken.filter(({ removed, owner }) => removed && !ended.some((t) => t === owner));
  if (missing.length + leftBehind(record).length === 0) return null;

  await writeRecord(task.location, record);
  const start = Date.now();
  for (const entry of leftBehind(record)) await dropEntry(repository, entry);
  for (const entry of missing.sort((a, b) => a.below.length - b.below.length)) {
    if (await revOf(repository, entry.entry.commit)) await putBack(repository, entry);
  }
  return { ...(await sampleStash(repository)), start };
}

const position = ({ entries }: Sample, entry: StashEntry): number =>
  entries.findIndex(({ commit }) => commit === entry.commit);

/** Oldest first. */
export function leftBehind({ saved }: SharedRecord): StashEntry[] {
  return saved.filter(({ why }) => why === 'left').map(({ entry }) => entry);
}

function noteTaken(record: SharedRecord, taken: Taken): void {
  const earlier = record.taken.find(({ entry }) => entry.commit === taken.entry.commit);
  if (!earlier) return void record.taken.push(taken);
  earlier.removed ||= taken.removed;
  if (taken.applied === 'yes') earlier.shownIn = null;
  if (earlier.applied !== 'yes' && taken.applied !== 'no') earlier.applied = taken.applied;
}

/**
 * Notes which entries of others a result holds. One that the task applied counts if any of its
 * files has changed. One that only went missing counts if the result has all of it.
 */
export async function findInResult(
  repository: Repository,
  record: SharedRecord,
  trees: { start: string; result: string },
): Promise<void> {
  const changes = await treeChanges(repository.checkout, trees.start, trees.result);
  for (const taken of record.taken) {
    if (taken.applied === 'no' || !(await revOf(repository, taken.entry.commit))) continue;
    const files = await filesOf(repository, taken.entry);
    const contents = new Set(files.values());
    contents.delete(null);
    const same = changes.filter(
      ({ path, after }) => files.get(path) === (isAbsent(after) ? null : after),
    );
    if (taken.applied === 'perhaps') {
      if (contents.size === 0 || same.length < files.size) continue;
      // Not every program that takes an entry lets git log that.
      if (!taken.ofTask) await putBack(repository, taken);
      taken.applied = 'yes';
    }
    const shown = changes.filter(({ path, after }) => files.has(path) || contents.has(after));
    taken.shownIn = shown.map(({ path }) => path);
  }
}

/** Until there is a result to look at, every entry that was applied is taken to be in it. */
export function stashWarnings({ taken, saved }: SharedRecord): Warning[] {
  const name = ({ commit, message }: StashEntry): string =>
    `"${shorten(message, LONGEST_MESSAGE)}" (${commit.slice(0, 12)})`;
  const names = (some: Taken[]): string => listed(some.map(({ entry }) => name(entry)));
  const held = taken.filter(({ applied, shownIn }) => applied === 'yes' && shownIn?.length !== 0);
  const removed = taken.filter((each) => each.removed && !held.includes(each));
  const warnings: Warning[] = [];
  const changed = (message: string): void =>
    void warnings.push({ code: 'stash-changed', message, paths: [] });

  if (held.length > 0) {
    const paths = [...new Set(held.flatMap(({ shownIn }) => shownIn ?? []))];
    const where = paths.length > 0 ? ` in ${listed(paths)}` : '';
    const message = `This task applied changes from git's stash that are not its own: ${names(held)}. All worktrees share one stash. Plait has kept what was stashed. Look at the task's changes${where} before you accept them, or redo it.`;
    warnings.push({ code: 'stash-applied', message, paths });
  }
  if (removed.length > 0) {
    changed(
      `This task removed changes from git's stash that are not its own: ${names(removed)}. All worktrees share one stash. Plait has put them back.`,
    );
  }
  for (const { entry, ref, why } of saved) {
    const event =
      why === 'left'
        ? `This task left ${name(entry)} on git's stash. Plait has moved it to ${ref}.`
        : `This task stashed ${name(entry)}, and someone else took it off git's stash. Plait has saved it in ${ref}.`;
    changed(
      `${event} The result may lack these changes. To get them: git stash apply ${entry.commit.slice(0, 12)}`,
    );
  }
  return warnings;
}

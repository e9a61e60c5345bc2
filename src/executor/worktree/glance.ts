import { join } from 'node:path';
import pLimit from 'p-limit';
import { remove, statOf } from '../../git/files';
import { git, type GitDirectory } from '../../git/run-git';
import { copyIndex } from '../../git/scratch';
import type { Lease } from './lease';
import { withIndex, type WorktreeLocation } from './location';
import { withoutForeignFiles } from './own-work';
import { privatePaths } from './private-paths';
import { decode, gitWithNames, onDisk, rawOutput } from './raw-names';

/** A log or a download that grows must not be stored again at each look. */
const LARGEST_FILE = 2 ** 20;

/**
 * Looks again and again at a worktree in which a task is at work. It keeps an index of its own, so
 * that a look at unchanged files is one git call. Unlike a scan, it is no basis for a result.
 */
export class Glance {
  readonly #location: WorktreeLocation;
  readonly #file: string;
  readonly #place: GitDirectory;
  #tree: string | undefined;

  constructor(location: WorktreeLocation) {
    this.#location = location;
    this.#file = join(location.gitDir, 'plait-glance-index');
    this.#place = withIndex(location, this.#file);
  }

  /** Roughly the tree of the task's work. */
  async take(lease: Lease): Promise<string> {
    const before = this.#tree;
    // If this look fails half-way, the next begins anew.
    this.#tree = undefined;
    if (before === undefined) await this.#begin();
    const names = await this.#changedNames(lease);
    await gitWithNames(this.#place, ['update-index', '--add', '--remove', '--replace'], names);
    this.#tree = (names.length === 0 && before) || (await git(this.#place, ['write-tree']));
    return (await withoutForeignFiles(this.#location, lease, lease.undoTo ?? this.#tree)).tree;
  }

  async #begin(): Promise<void> {
    const real = join(this.#location.gitDir, 'index');
    const [stat] = await Promise.all([
      statOf(real),
      remove(this.#file),
      remove(`${this.#file}.lock`),
    ]);
    if (stat) await copyIndex(real, this.#file, stat);
    // Otherwise git would read the files that are as new as the index at every look.
    await git(this.#place, [
      'update-index',
      '-q',
      '--unmerged',
      '--refresh',
      '--force-write-index',
    ]);
  }

  async #changedNames(lease: Lease): Promise<string[]> {
    const args = ['ls-files', '--modified', '--others', '--exclude-standard', '-z'];
    const listed = new Set((await rawOutput(this.#place, args)).split('\0'));
    const names = [...listed].filter((name) => name !== '' && !name.endsWith('/'));
    const hidden = await privatePaths(this.#location.repository, lease, names.map(decode));
    const stats = await pLimit(16).map(names, (name) => statOf(onDisk(this.#location, name)));
    return names.filter(
      (name, at) => !hidden.has(decode(name)) && (stats[at]?.size ?? 0) <= LARGEST_FILE,
    );
  }
}

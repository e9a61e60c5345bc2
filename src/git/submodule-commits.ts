import { join, resolve } from 'node:path';
import { namesIn, statOf } from './files';
import { versionIn } from './revisions';
import { git, type Place } from './run-git';
import type { Site } from './site';
import { isRepository, submoduleStore, within } from './submodules';
import { isGitlink, objectOf, treeEntries } from './trees';

/** Finds commits that only a worktree's submodules hold. `start` is the tree that it began with. */
export class SubmoduleCommits {
  readonly #site: Site;
  readonly #start: string;

  constructor(site: Site, start: string) {
    this.#site = site;
    this.#start = start;
  }

  /** Whether the submodule in `folder` has any. `source` is the user's copy of it. */
  async areIn(folder: string, source: string): Promise<boolean> {
    if (!(await statOf(folder))?.isDirectory() || !(await isRepository(folder))) return false;
    return this.#holdsAny(within(folder), source);
  }

  /** The git directory of a removed submodule that has any: `git rm` and `deinit` leave it behind. */
  async leftBehind(folder = submoduleStore(this.#site)): Promise<string | null> {
    if (!(await statOf(join(folder, 'HEAD')))?.isFile()) {
      // A submodule's name may have several parts.
      for (const name of await namesIn(folder)) {
        const found = await this.leftBehind(join(folder, name));
        if (found) return found;
      }
      return null;
    }
    // Git would otherwise try to enter the folder that has gone.
    const place = { folder, env: { GIT_DIR: folder, GIT_WORK_TREE: folder } };
    const setting = (key: string): Promise<string> => git(place, ['config', '--default=', key]);
    if (await isRepository(resolve(folder, await setting('core.worktree')))) return null;
    const source = resolve(folder, await setting('remote.origin.url'));
    return (await this.#holdsAny(place, source))
      ? folder
      : this.leftBehind(join(folder, 'modules'));
  }

  async #holdsAny(place: Place, source: string): Promise<boolean> {
    const args = ['rev-list', '--max-count=1', '--date-order', '--all', '--not', '--remotes'];
    const known: string[] = [];
    for (;;) {
      const commit = await git(place, [...args, ...known]);
      if (commit === '') return false;
      const inSource = (await isRepository(source)) && (await versionIn(source, commit));
      if (!inSource && !(await this.#isPinned(commit))) return true;
      known.push(commit);
    }
  }

  /** In a shallow clone, no remote branch need lead to the commit that the project names. */
  async #isPinned(commit: string): Promise<boolean> {
    const entries = await treeEntries(this.#site, this.#start);
    return [...entries.values()].some((entry) => isGitlink(entry) && objectOf(entry) === commit);
  }
}

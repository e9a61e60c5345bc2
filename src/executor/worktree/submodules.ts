import { join, resolve } from 'node:path';
import { Problem } from '../../common/problem';
import { sha256 } from '../../common/sha256';
import { shellWord } from '../../common/shell-quoting';
import { namesIn, remove, statOf } from '../../git/files';
import { revIn } from '../../git/revisions';
import { git, type GitDirectory } from '../../git/run-git';
import { isGitlink, objectOf, treeChanges, treeEntries } from '../../git/trees';
import type { Lease } from './lease';
import type { WorktreeLocation } from './location';

/**
 * Fills the submodules that `source` has checked out, at the commits that `commit` names. They
 * borrow the objects of the source's copies, so nothing is fetched.
 */
export async function fillSubmodules(
  source: string,
  folder: string,
  commit: string,
  only?: ReadonlySet<string>,
): Promise<void> {
  if (!(await statOf(join(folder, '.gitmodules')))) return;
  for (const [path, entry] of await treeEntries(source, commit)) {
    const [from, to] = [join(source, path), join(folder, path)];
    if (!isGitlink(entry) || only?.has(path) === false || !(await isRepository(from))) continue;
    const wanted = objectOf(entry);
    if (!(await revIn(from, wanted))) {
      throw new Problem(
        'submodule-commit-missing',
        `The submodule ${from} lacks the commit ${wanted.slice(0, 12)}, which this task starts from.`,
        `Fetch it with \`git -C ${shellWord(from)} fetch\`, then run again.`,
      );
    }
    const clone = ['clone', '--quiet', '--shared', '--no-checkout', '--template='];
    await git(folder, ['-c', 'protocol.file.allow=always', ...clone, '--', from, to]);
    await git(within(to), ['checkout', '--quiet', '--force', '--detach', wanted]);
    await fillSubmodules(from, to, wanted);
  }
}

/** Takes a worktree that holds no work to another tree. Git alone would leave its submodules behind. */
export async function checkOutTree(
  location: WorktreeLocation,
  { start, checkout }: Pick<Lease, 'start' | 'checkout'>,
  tree: string,
): Promise<void> {
  const changes = await treeChanges(location, start.tree, tree);
  for (const { path, before } of changes) {
    if (isGitlink(before)) await emptySubmodule(join(location.folder, path));
  }
  await git(location, ['read-tree', '--reset', '-u', tree]);
  await fillSubmodules(checkout, location.folder, tree, new Set(changes.map(({ path }) => path)));
}

export async function emptySubmodule(folder: string): Promise<void> {
  if (!(await statOf(folder))?.isDirectory()) return;
  for (const name of await namesIn(folder)) await remove(join(folder, name));
}

/** A digest of the uncommitted changes in a submodule's folder, or '' if there are none. */
export async function submoduleChanges(folder: string): Promise<string> {
  if (!(await statOf(folder))?.isDirectory()) return '';
  if (!(await isRepository(folder))) return digest((await namesIn(folder)).join('/'));
  const status = ['status', '--porcelain', '--untracked-files=all', '--ignore-submodules=none'];
  const changed = await git(within(folder), status);
  if (changed === '') return '';
  return digest(changed + (await git(within(folder), ['diff-index', '--patch', 'HEAD', '--'])));
}

export async function discardSubmoduleChanges(folder: string): Promise<void> {
  if (!(await isRepository(folder))) return emptySubmodule(folder);
  await git(within(folder), ['reset', '--quiet', '--hard']);
  await git(within(folder), ['clean', '--quiet', '-fd']);
}

/** Where git keeps the repositories of a worktree's submodules, also after they are removed. */
export function submoduleStore(location: WorktreeLocation): string {
  return join(location.gitDir, 'modules');
}

async function isRepository(folder: string): Promise<boolean> {
  return (await statOf(join(folder, '.git'))) !== null;
}

/** Names the git directory, so that a broken one is an error, not the repository above it. */
function within(folder: string): GitDirectory {
  return { folder, env: { GIT_DIR: join(folder, '.git') } };
}

function digest(text: string): string {
  return text && sha256(text);
}

/** Finds commits that only a worktree's submodules hold. `start` is the tree that it began with. */
export class SubmoduleCommits {
  readonly #location: WorktreeLocation;
  readonly #start: string;

  constructor(location: WorktreeLocation, start: string) {
    this.#location = location;
    this.#start = start;
  }

  /** Whether the submodule in `folder` has any. `source` is the user's copy of it. */
  async areIn(folder: string, source: string): Promise<boolean> {
    if (!(await statOf(folder))?.isDirectory() || !(await isRepository(folder))) return false;
    return this.#holdsAny(within(folder), source);
  }

  /** The git directory of a removed submodule that has any: `git rm` and `deinit` leave it behind. */
  async leftBehind(folder = submoduleStore(this.#location)): Promise<string | null> {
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

  async #holdsAny(place: GitDirectory, source: string): Promise<boolean> {
    const args = ['rev-list', '--max-count=1', '--date-order', '--all', '--not', '--remotes'];
    const known: string[] = [];
    for (;;) {
      const commit = await git(place, [...args, ...known]);
      if (commit === '') return false;
      const inSource = (await isRepository(source)) && (await revIn(source, commit));
      if (!inSource && !(await this.#isPinned(commit))) return true;
      known.push(commit);
    }
  }

  /** In a shallow clone, no remote branch need lead to the commit that the project names. */
  async #isPinned(commit: string): Promise<boolean> {
    const entries = await treeEntries(this.#location, this.#start);
    return [...entries.values()].some((entry) => isGitlink(entry) && objectOf(entry) === commit);
  }
}

import { existsSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { listCheckouts } from '../../git/checkouts';
import type { Repository } from '../../git/repository';
import { runGit } from '../../git/run-git';
import { foldersOf } from '../../git/trees';
import { pathInside, realPathOf } from '../../project/files';

/** A path in one of the repository's checkouts. */
export interface Place {
  /** From the checkout's top, with forward slashes. */
  path: string;
  /**
   * `source` is tracked, or built from what is, so a task must use its own. `installed` is a tool
   * or a dependency that only the checkout has.
   */
  kind: 'source' | 'untracked' | 'installed';
  /** Whether that checkout is a task's worktree. */
  isPooled: boolean;
}

const BUILD_FOLDER = /^(_?build|\.build|dist|out|obj|target|blib|(cmake-)?build-.+|zig-out)$/;
const INSTALL_FOLDER = /^(node_modules|site-packages|vendor|\..+)$/;
const SIGNS_OF_AN_INSTALL = ['pyvenv.cfg', 'conda-meta', '.git'];
/** Committed only to keep a folder whose real contents are ignored. */
const PLACEHOLDER = /\/(\.gitkeep|\.keep|\.gitignore|README[^/]*|[^/]+\.(example|sample))$/;

/** Tells which paths of this machine are the repository's sources. */
export class Sources {
  /** Innermost first. */
  readonly #roots: string[];
  /** Where new worktrees are made, and where earlier ones are. */
  readonly #pools: string[];
  readonly #commonDir: string;
  readonly #home: string | null;
  /** Every tracked path, between NULs. A few searches cost less than making a set of it. */
  readonly #tracked: string;

  static async read(repository: Repository, pool: string, home?: string): Promise<Sources> {
    const [checkouts, { stdout }] = await Promise.all([
      listCheckouts(repository),
      runGit(repository.checkout, ['ls-files', '-z']),
    ]);
    const own = checkouts.filter(({ pooled }) => !pooled).map(({ path }) => realPathOf(path));
    const earlier = checkouts.filter(({ pooled }) => pooled).map(({ path }) => dirname(path));
    const folders = { roots: [repository.checkout, ...own], pools: [pool, ...earlier], home };
    return new Sources(folders, repository.commonDir, stdout.toString());
  }

  private constructor(
    { roots, pools, home }: { roots: string[]; pools: string[]; home: string | undefined },
    commonDir: string,
    tracked: string,
  ) {
    this.#roots = [...new Set(roots)].sort((a, b) => b.length - a.length);
    this.#pools = [...new Set(pools)].map((pool) => realPathOf(pool));
    this.#commonDir = commonDir;
    this.#home = home ? realPathOf(home) : null;
    this.#tracked = `\0${tracked}`;
  }

  get hasPython(): boolean {
    return /\.py[xi]?\0/.test(this.#tracked);
  }

  isTop(folder: string): boolean {
    return this.#roots.includes(folder);
  }

  /** Follows links. Null if it is in no checkout. */
  placeOf(absolute: string): Place | null {
    const real = realPathOf(absolute);
    const [worktree] = this.#pools.flatMap((pool) => {
      const [name] = pathInside(pool, real)?.split(sep) ?? [];
      return name ? [join(pool, name)] : [];
    });
    const root = worktree ?? this.#roots.find((it) => pathInside(it, real) !== null);
    if (root === undefined) return null;
    const isGitsOwn = (path: string): boolean => pathInside(this.#commonDir, path) !== null;
    if (isGitsOwn(real) && !isGitsOwn(root)) return null;
    const path = (pathInside(root, real) ?? '').replaceAll(sep, '/');
    return { path, kind: this.#kindOf(root, path), isPooled: !!worktree };
  }

  #kindOf(root: string, path: string): Place['kind'] {
    const steps = [...[...foldersOf([path])].reverse(), path];
    // A folder that is itself listed is a submodule.
    if (steps.some((it) => this.#tracked.includes(`\0${it}\0`))) return 'source';
    const untracked = steps.filter((it) => it !== '' && !this.#holdsSources(it));
    if (untracked.length === 0) return 'source';
    // A repository of dotfiles has the whole home folder as its checkout.
    if (this.#home !== null && pathInside(root, this.#home) !== null) return 'installed';
    const isInstall = (folder: string): boolean =>
      SIGNS_OF_AN_INSTALL.some((name) => existsSync(join(root, folder, name)));
    if (untracked.some(isInstall)) return 'installed';
    for (const name of untracked.map((it) => basename(it))) {
      if (BUILD_FOLDER.test(name)) return 'source';
      if (INSTALL_FOLDER.test(name)) return 'installed';
    }
    // What is not there yet is for the task to make, in its own worktree.
    return existsSync(join(root, untracked[0] ?? '')) ? 'untracked' : 'source';
  }

  #holdsSources(folder: string): boolean {
    const [all, start] = [this.#tracked, `\0${folder}/`];
    for (let at = all.indexOf(start); at >= 0; at = all.indexOf(start, at + 1)) {
      if (!PLACEHOLDER.test(all.slice(at, all.indexOf('\0', at + 1)))) return true;
    }
    return false;
  }
}

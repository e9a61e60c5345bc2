import { homedir } from 'node:os';
import { join, posix, resolve } from 'node:path';
import pLimit from 'p-limit';
import { helperCommit } from '../../git/commits';
import { statOf, textOf } from '../../git/files';
import { revIn, revOf } from '../../git/revisions';
import { git, gitPath } from '../../git/run-git';
import { isGitlink, objectOf, treeEntries } from '../../git/trees';
import { filesToCopy } from '../worktree/private-paths';
import type { Worktree } from '../worktree/worktree';
import { CHECKOUT } from './layout';
import type { WorkerParams } from './messages';
import { sendPack, upload } from './transfer';
import type { Worker } from './worker';

/** All that a worker is given for one task, apart from variables. It sends nothing twice. */
export class Outgoing {
  readonly #worker: Worker;
  readonly #worktree: Worktree;
  /** Commits that it has. */
  readonly #commits: string[] = [];
  /** Submodules by their commit, and files by their time. */
  readonly #sent = new Set<string>();

  constructor(worker: Worker, worktree: Worktree) {
    this.#worker = worker;
    this.#worktree = worktree;
  }

  /** Sends what the worktree was made from, and returns the request for one like it. */
  async baseline(signal: AbortSignal): Promise<WorkerParams['open']> {
    const [worker, { location, lease }] = [this.#worker, this.#worktree];
    const { repository } = location;
    const { start, branch, snapshotPrefix, copy, keep } = lease;
    const setting = (key: string, ...options: string[]): Promise<string> =>
      git(location, ['config', ...options, '--default=', key]);
    const history = async (): Promise<void> => {
      const shallow = (await textOf(join(repository.commonDir, 'shallow'))) ?? '';
      await worker.call('init', { path: '', commit: start.commit, shallow });
      if (worker.base !== start.commit)
        await this.#pack('base', [start.commit], worker.base ? [worker.base] : [], signal);
      worker.base = start.commit;
      this.#commits.push(start.commit);
      await this.#submodules('', start.tree, signal);
      await this.copies(signal);
    };
    const [name, email, excludesFile] = await Promise.all([
      setting('user.name'),
      setting('user.email'),
      setting('core.excludesFile', '--path'),
      history(),
    ]);
    // Without the user's own rules, what git ignores here would be in a result from there.
    const rules = [
      excludesFile
        ? resolve(location.folder, excludesFile)
        : join(process.env.XDG_CONFIG_HOME ?? join(homedir(), '.config'), 'git', 'ignore'),
      join(repository.commonDir, 'info', 'exclude'),
    ];
    const excludes = (await Promise.all(rules.map((file) => textOf(file).catch(() => null)))).join(
      '\n',
    );
    const identity = { name: name || 'Plait', email: email || 'plait@localhost' };
    return { start, branch, snapshotPrefix, copy, keep, identity, excludes };
  }

  /** The files of `workspace.copy`. */
  async copies(signal: AbortSignal): Promise<void> {
    const { checkout, copy, start, results } = this.#worktree.lease;
    if (!(await statOf(checkout))) return;
    await pLimit(16).map(
      await filesToCopy(checkout, copy, results.at(-1) ?? start.commit),
      async (path) => {
        const file = join(checkout, path);
        if (!this.#isNew(`${path} ${(await statOf(file))?.mtimeMs}`)) return;
        await upload(this.#worker, file, this.#inCheckout(path), signal);
      },
    );
  }

  async tree(tree: string, signal: AbortSignal): Promise<void> {
    await this.revisions([tree], signal);
    await this.#submodules('', tree, signal);
  }

  /** Commits, trees and refs. */
  async revisions(names: string[], signal: AbortSignal): Promise<void> {
    const { location, lease } = this.#worktree;
    for (const name of names) {
      const commit =
        (await revOf(location.repository, name))?.commit ??
        // Git leaves out what the other side has only if it is in a parent.
        (name.startsWith('refs/')
          ? null
          : await helperCommit(location.repository, {
              tree: name,
              parents: [lease.start.commit],
              message: 'Files for a container',
            }));
      if (commit === null) continue;
      if (!this.#commits.includes(commit)) {
        await this.#pack('pack', [commit], this.#commits, signal);
        // Later packs build on it, so git must not take it for garbage.
        await this.#worker.call('setRef', { ref: `refs/plait/sent/${commit}`, commit });
        this.#commits.push(commit);
      }
      if (name.startsWith('refs/')) await this.#worker.call('setRef', { ref: name, commit });
    }
  }

  /** Those that the user has checked out, at the commits that `tree` names. */
  async #submodules(folder: string, tree: string, signal: AbortSignal): Promise<void> {
    const { location, lease } = this.#worktree;
    if (!(await statOf(join(location.folder, folder, '.gitmodules')))) return;
    for (const [name, entry] of await treeEntries(join(lease.checkout, folder), tree)) {
      const [path, commit] = [posix.join(folder, name), objectOf(entry)];
      const source = join(lease.checkout, path);
      if (!isGitlink(entry) || !this.#isNew(`${path} ${commit}`)) continue;
      if (!(await statOf(join(source, '.git'))) || !(await revIn(source, commit))) continue;
      const shallowFile = await gitPath(source, 'shallow');
      await this.#worker.call('init', { path, commit, shallow: (await textOf(shallowFile)) ?? '' });
      const gitDir = this.#inCheckout(path, '.git');
      await sendPack(
        this.#worker,
        location.repository,
        { source, gitDir, name: 'pack', wanted: [commit], known: [] },
        signal,
      );
      await this.#submodules(path, commit, signal);
    }
  }

  #pack(
    name: 'base' | 'pack',
    wanted: string[],
    known: string[],
    signal: AbortSignal,
  ): Promise<void> {
    const { repository } = this.#worktree.location;
    const order = {
      source: repository.checkout,
      gitDir: this.#inCheckout('.git'),
      name,
      wanted,
      known,
    };
    return sendPack(this.#worker, repository, order, signal);
  }

  #isNew(key: string): boolean {
    return !this.#sent.has(key) && !!this.#sent.add(key);
  }

  #inCheckout(...path: string[]): string {
    return posix.join(this.#worker.about.folder, CHECKOUT, ...path);
  }
}

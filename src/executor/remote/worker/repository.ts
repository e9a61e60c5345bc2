import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { namesIn, remove, textOf } from '../../../git/files';
import type { Repository } from '../../../git/repository';
import { git } from '../../../git/run-git';
import { foldersOf } from '../../../git/trees';
import type { WorktreeLocation } from '../../worktree/location';
import { markReflog } from '../../worktree/reflog';
import { CHECKOUT, WORK } from '../layout';
import type { WorkerParams } from '../messages';

/** What a worktree needs of its git directory. */
const WORKTREE_FILES = [
  'HEAD',
  'commondir',
  'gitdir',
  'index',
  'locked',
  'plait-lease.json',
  'plait-git-crypt',
];

/** The user's filters have their programs, keys and stores on the user's machine, and run there. */
const ATTRIBUTES = '* -filter\n';

/** A worker's repository. Its checkout holds only what `copy` and submodules come from. */
export class WorkerRepository implements Repository {
  readonly checkout: string;
  readonly mainCheckout: string;
  readonly commonDir: string;
  /** Holds the checkout and the worktrees. */
  readonly folder: string;
  /** The packs with the history that tasks have started from. */
  #basePacks: string[] = [];
  #worktree: WorktreeLocation | null = null;

  constructor(workerFolder: string) {
    this.folder = join(workerFolder, WORK);
    this.checkout = this.mainCheckout = join(workerFolder, CHECKOUT);
    this.commonDir = join(this.checkout, '.git');
  }

  async init({ path, commit, shallow }: WorkerParams['init']): Promise<void> {
    const gitDir = join(this.checkout, path, '.git');
    const isSha256 = commit.length > 40;
    const config = [
      `[core]\nrepositoryformatversion = ${isSha256 ? 1 : 0}\nfilemode = true\nlogAllRefUpdates = true`,
      // A collection that goes on in the background would count as a process left running.
      '[gc]\nauto = 0\n[maintenance]\nauto = false',
      ...(isSha256 ? ['[extensions]\nobjectformat = sha256'] : []),
    ];
    for (const part of ['info', 'objects/info', 'shallow']) await remove(join(gitDir, part));
    for (const part of ['objects/pack', 'refs', 'info'])
      await mkdir(join(gitDir, part), { recursive: true });
    await writeFile(join(gitDir, 'config'), `${config.join('\n')}\n`);
    await writeFile(join(gitDir, 'HEAD'), `${commit}\n`);
    await writeFile(join(gitDir, 'info', 'attributes'), ATTRIBUTES);
    if (shallow !== '') await writeFile(join(gitDir, 'shallow'), `${shallow}\n`);
  }

  /** Before a task's worktree is prepared. Every pack so far holds history. */
  async expectTask({ identity, excludes }: WorkerParams['open']): Promise<void> {
    const packs = (await namesIn(this.#packFolder)).filter((name) => name.startsWith('base-'));
    for (const name of packs.filter((it) => it.endsWith('.pack'))) {
      await writeFile(join(this.#packFolder, name.replace(/pack$/, 'keep')), '');
    }
    this.#basePacks = packs;
    // `copy` takes only ignored files.
    await writeFile(join(this.checkout, '.gitignore'), '*\n');
    await writeFile(join(this.commonDir, 'info', 'exclude'), excludes);
    await git(this.checkout, ['config', '--', 'user.name', identity.name]);
    await git(this.checkout, ['config', '--', 'user.email', identity.email]);
  }

  /** Once it is prepared, which took the objects of the task before it. */
  async forgetEarlierTask(location: WorktreeLocation): Promise<void> {
    const isReused = this.#worktree !== null;
    this.#worktree = location;
    if (!isReused) return;
    const own = ['HEAD', 'config', 'shallow', 'info/exclude', 'info/attributes'].map((name) =>
      join(this.commonDir, name),
    );
    const packs = (await namesIn(this.#packFolder)).filter((name) => name.startsWith('base-'));
    await removeAllBut(this.commonDir, [
      ...own,
      ...packs.map((name) => join(this.#packFolder, name)),
      ...WORKTREE_FILES.map((name) => join(location.gitDir, name)),
    ]);
    await removeAllBut(this.folder, [this.checkout, location.folder]);
    await mkdir(join(this.commonDir, 'refs'));
    await markReflog(location);
  }

  /** After a task. False if it has removed history, or may have had files written in another form. */
  async clearCheckout(): Promise<boolean> {
    await removeAllBut(this.checkout, [this.commonDir]);
    const [packs, attributes, config] = await Promise.all([
      namesIn(this.#packFolder),
      textOf(join(this.commonDir, 'info', 'attributes')),
      textOf(join(this.commonDir, 'config')),
    ]);
    const isPlain =
      `${attributes}\n` === ATTRIBUTES &&
      !/autocrlf|\beol\b|symlinks|attributes/i.test(config ?? '');
    return isPlain && this.#basePacks.every((name) => packs.includes(name));
  }

  get #packFolder(): string {
    return join(this.commonDir, 'objects', 'pack');
  }
}

async function removeAllBut(folder: string, kept: string[]): Promise<void> {
  const onTheWay = foldersOf(kept);
  for (const path of (await namesIn(folder)).map((name) => join(folder, name))) {
    if (onTheWay.has(path)) await removeAllBut(path, kept);
    else if (!kept.includes(path)) await remove(path);
  }
}

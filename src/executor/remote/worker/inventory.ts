// A container serves another task only if it can be made as it was before the first.
import { lstatSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { orElse } from '../../../common/or-else';
import { FIRST_PROCESS } from '../layout';

/** A larger image takes longer to look through than a new container takes to start. */
const MOST_FILES = 150_000;
/** What every engine mounts. Any other mount is a volume, which others may share. */
const SYSTEM_MOUNT =
  /^\/($|(proc|sys|dev)(\/|$)|etc\/(hosts|hostname|resolv\.conf)$|run\/\.containerenv$)/;
/** These are watched, but nothing in them is removed, since they may be the machine's own. */
const SHARED_FOLDERS = ['/dev/shm', '/dev/mqueue'];

/** The files of the container that the worker is in. */
export class Inventory {
  readonly #skipped: Set<string>;
  readonly #stamps = new Map<string, string>();

  private constructor(skipped: string[]) {
    this.#skipped = new Set(skipped);
  }

  /** Of all but one folder. Null if the container cannot be vouched for, or this is none of Plait's. */
  static take(skipped: string): Inventory | null {
    const read = (file: string): string => orElse(() => readFileSync(file, 'utf8'), '');
    if (!read('/proc/1/cmdline').endsWith(`\0${FIRST_PROCESS}\0`)) return null;
    const mounts = read('/proc/self/mounts')
      .trim()
      .split('\n')
      .map((line) => line.split(' '))
      .map(([, path = '', , options = '']) => ({ path, isReadOnly: /^ro\b/.test(options) }));
    const volumes = mounts.filter(({ path }) => !SYSTEM_MOUNT.test(path));
    if (volumes.some(({ isReadOnly }) => !isReadOnly)) return null;

    const inventory = new Inventory([
      '/proc',
      '/sys',
      '/dev',
      skipped,
      ...volumes.map((it) => it.path),
    ]);
    const stamps = inventory.#stamps;
    const isWhole = ['', ...SHARED_FOLDERS].every((folder) =>
      inventory.#walk(folder, (path, stamp) => stamps.set(path, stamp).size <= MOST_FILES),
    );
    return isWhole ? inventory : null;
  }

  /** Removes the files that are new. False if a process is left, or an old file has changed. */
  restore(): boolean {
    if (hasOtherProcesses()) return false;
    let unchanged = 0;
    const isUnchanged = (path: string, stamp: string): boolean =>
      this.#stamps.get(path) === stamp && ++unchanged > 0;
    const orRemove = (path: string, stamp: string): boolean =>
      this.#stamps.has(path)
        ? isUnchanged(path, stamp)
        : orElse(() => (rmSync(path, { recursive: true }), true), false);
    return (
      SHARED_FOLDERS.every((folder) => this.#walk(folder, isUnchanged)) &&
      this.#walk('', orRemove) &&
      unchanged === this.#stamps.size
    );
  }

  /** Stops as soon as `visit` says false. What cannot be listed is closed to tasks too. */
  #walk(folder: string, visit: (path: string, stamp: string) => boolean): boolean {
    return orElse(() => readdirSync(`${folder}/`), []).every((name) => {
      const path = `${folder}/${name}`;
      if (this.#skipped.has(path)) return true;
      const stat = orElse(() => lstatSync(path), null);
      if (!stat?.isDirectory()) return visit(path, `${stat?.size} ${stat?.ctimeMs}`);
      return visit(path, `${stat.mode} ${stat.uid} ${stat.gid}`) && this.#walk(path, visit);
    });
  }
}

/** Besides the worker, the first process and the `sleep` that it waits for. */
function hasOtherProcesses(): boolean {
  return readdirSync('/proc').filter((name) => /^\d+$/.test(name)).length > 3;
}

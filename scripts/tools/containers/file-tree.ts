import { spawnSync } from 'node:child_process';
import { chmod, copyFile, mkdir, rm, symlink, writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import which from 'which';
import { outputOf } from './output-of';

/** A Linux root folder, put together from this machine's files. Paths in it are absolute. */
export class FileTree {
  constructor(readonly root: string) {}

  async addFolders(...paths: string[]): Promise<void> {
    for (const path of paths) await mkdir(join(this.root, path), { recursive: true });
  }

  async write(path: string, content: string, mode = 0o644): Promise<void> {
    await writeFile(await this.#vacate(path), content, { mode });
  }

  async link(path: string, target: string): Promise<void> {
    await symlink(target, await this.#vacate(path));
  }

  async addFile(source: string, path = source): Promise<void> {
    await copyFile(source, await this.#vacate(path));
  }

  /** Unlike Node's own copy, `cp` keeps hard links, which halves the size of Claude Code. */
  async addTree(source: string, path = source): Promise<void> {
    await outputOf('cp', ['--archive', `${source}/.`, await this.#vacate(path)]);
  }

  /** Puts a program on the PATH, with its libraries. */
  async addProgram(source: string): Promise<void> {
    await this.addFile(source, join('/usr/bin', basename(source)));
    await this.addLibrariesOf(source);
  }

  async addLibrariesOf(program: string): Promise<void> {
    for (const library of librariesOf(program)) await this.addFile(library);
  }

  /** A shell, the usual commands and the usual folders. */
  async addBusybox(): Promise<void> {
    const busybox = await which('busybox');
    for (const name of (await outputOf(busybox, ['--list'])).split('\n')) {
      await this.link(join('/usr/bin', name), 'busybox');
    }
    await this.addProgram(busybox);
    await this.link('/bin', 'usr/bin');
    await this.addFolders('/dev', '/etc', '/proc', '/root', '/run', '/sys', '/tmp');
    await chmod(join(this.root, 'tmp'), 0o1777);
  }

  /** Removes what is there, since writing to one of busybox's links would overwrite busybox. */
  async #vacate(path: string): Promise<string> {
    const file = join(this.root, path);
    await mkdir(dirname(file), { recursive: true });
    await rm(file, { force: true });
    return file;
  }
}

/** None for a static program, for which `ldd` fails. */
export function librariesOf(program: string): string[] {
  const { stdout } = spawnSync('ldd', [program], { encoding: 'utf8', env: {} });
  return stdout.match(/\/\S+(?= \(0x)/g) ?? [];
}

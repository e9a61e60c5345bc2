import { execFile } from 'node:child_process';
import { readdirSync, readlinkSync } from 'node:fs';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { orElse } from '../../common/or-else';

/** Listing every open file is slow on a busy machine, so it gets one part in this many of the time. */
const TIME_SHARE = 20;
const PROCESSES_AT_ONCE = 50;

/** Tells in which folders other processes work or have files open. Windows does not show that. */
export class OpenPaths {
  /** By pid. */
  readonly #files = new Map<number, string[]>();
  #goodUntil = 0;

  /**
   * Working folders and new processes are always looked at. With `isExact` false, what older
   * processes have open may be known from a moment ago.
   */
  async usedAmong(folders: string[], { isExact }: { isExact: boolean }): Promise<Set<string>> {
    if (folders.length === 0 || process.platform === 'win32') return new Set();
    const start = performance.now();
    const isWhole = isExact || start >= this.#goodUntil;
    if (isWhole) this.#files.clear();
    const paths = await (process.platform === 'linux' ? this.#fromProc() : this.#fromLsof());
    if (isWhole) this.#goodUntil = start + (performance.now() - start) * TIME_SHARE;
    const isUsed = (folder: string): boolean =>
      paths.some((path) => path.startsWith(folder) && (path[folder.length] ?? '/') === '/');
    return new Set(folders.filter(isUsed));
  }

  async #fromProc(): Promise<string[]> {
    const pids = namesIn('/proc').map(Number).filter(isAnother);
    const paths: string[][] = [];
    for (const [index, pid] of pids.entries()) {
      if ((index + 1) % PROCESSES_AT_ONCE === 0) await yieldToEventLoop();
      const folder = targetOf(`/proc/${pid}/cwd`);
      if (folder.length === 0) continue;
      const files =
        this.#files.get(pid) ??
        namesIn(`/proc/${pid}/fd`).flatMap((name) => targetOf(`/proc/${pid}/fd/${name}`));
      this.#files.set(pid, files);
      paths.push(folder, files);
    }
    return paths.flat();
  }

  async #fromLsof(): Promise<string[]> {
    const folders = await lsof(['-u', String(process.getuid?.()), '-d', 'cwd']);
    const unknown = [...folders.keys()].filter((pid) => !this.#files.has(pid));
    const files = unknown.length > 0 ? await lsof(['-p', unknown.join(',')]) : null;
    for (const pid of unknown) this.#files.set(pid, files?.get(pid) ?? []);
    return [...folders].flatMap(([pid, folder]) => [...folder, ...(this.#files.get(pid) ?? [])]);
  }
}

function isAnother(pid: number): boolean {
  return pid > 0 && pid !== process.pid;
}

/** Paths by pid. It fails if any one process has ended, and has then still listed the others. */
async function lsof(selection: string[]): Promise<Map<number, string[]>> {
  const env = { PATH: '/usr/sbin:/usr/bin:/usr/local/sbin', LC_ALL: 'en_US.UTF-8' };
  const options = { env, maxBuffer: 256 * 1024 * 1024, timeout: 30_000 };
  const output = await new Promise<string>((resolve) =>
    execFile('lsof', ['-wnP', '-Fpn', '-a', ...selection], options, (_, text) => resolve(text)),
  );
  const processes = output.split(/^p/m).map((record): [number, string[]] => {
    const paths = Array.from(record.matchAll(/^n(.+)/gm), ([, path = '']) => path);
    return [Number.parseInt(record), paths];
  });
  return new Map(processes.filter(([pid]) => isAnother(pid)));
}

// A process may end at any moment, or be another user's.

function namesIn(folder: string): string[] {
  return orElse(() => readdirSync(folder), []);
}

function targetOf(link: string): string[] {
  return orElse(() => [readlinkSync(link)], []);
}

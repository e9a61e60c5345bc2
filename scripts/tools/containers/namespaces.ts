import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';
import { Problem } from '../../../src/common/problem';
import { installProgram } from '../test-programs';
import { outputOf } from './output-of';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/** Private mounts, processes and network. The network is a loopback and nothing else. */
export class Namespaces {
  readonly #holder: ChildProcess;

  private constructor(
    holder: ChildProcess,
    /** A folder that is removed with the namespaces. */
    readonly scratch: string,
  ) {
    this.#holder = holder;
  }

  /** Calls `work` with new namespaces. All that runs in them ends with it, or with this process. */
  static async use<T>(work: (inside: Namespaces) => Promise<T>): Promise<T> {
    installProgram('ip', 'ip', 'iproute2');
    const scratch = await mkdtemp(join(tmpdir(), 'plait-ns-'));
    // The shell is process 1: it reaps orphans, and when its input ends the kernel kills the rest.
    const init = ['sh', '-c', 'echo ready; cat; exit'];
    const flags = ['--mount', '--net', '--pid', '--fork', '--mount-proc', '--kill-child'];
    const holder = spawn('unshare', [...flags, ...init], {
      detached: true,
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const ended = once(holder, 'exit');
    const end = (): void => void holder.stdin.destroy();
    for (const signal of SIGNALS) process.on(signal, end);
    try {
      const ready = once(holder.stdout, 'data').then(() => true);
      if (!(await Promise.race([ready, ended.then(() => false)]))) {
        const remedy = 'Run these tests on a machine that allows `unshare`.';
        throw new Problem('no-namespaces', 'Private namespaces could not be made.', remedy);
      }
      const inside = new Namespaces(holder, scratch);
      await inside.run('ip', 'link', 'set', 'lo', 'up');
      return await work(inside);
    } finally {
      end();
      await ended;
      await rm(scratch, { recursive: true, force: true });
      for (const signal of SIGNALS) process.off(signal, end);
    }
  }

  /** Returns a command's output, and throws if it fails. */
  run(...command: string[]): Promise<string> {
    return outputOf('nsenter', this.#entering(command));
  }

  start(command: string[], options: SpawnOptions): ChildProcess {
    return spawn('nsenter', this.#entering(command), options);
  }

  /** Runs a command on this process's input and output, and returns its exit code as a shell would. */
  runInForeground(command: string[], env = process.env): Promise<number> {
    return new Promise((resolve, reject) => {
      this.start(command, { env, stdio: 'inherit' })
        .on('error', reject)
        .on('exit', (code, signal) =>
          resolve(signal ? 128 + constants.signals[signal] : (code ?? 1)),
        );
    });
  }

  #entering(command: string[]): string[] {
    // Its process id could by now be another's.
    if (!this.#holder.stdin?.writable) throw new Error('The private namespaces have ended.');
    const files = `/proc/${String(this.#holder.pid)}/ns`;
    const flags = [`--mount=${files}/mnt`, `--net=${files}/net`, `--pid=${files}/pid_for_children`];
    // `nsenter --wd` would keep a folder of the outer mounts, whose path cannot be read inside.
    return [...flags, 'env', `--chdir=${process.cwd()}`, ...command];
  }
}

import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import spawn from 'cross-spawn';
import which from 'which';
import { pathVariable, type Environment } from '../../../common/environment';
import { Problem } from '../../../common/problem';
import { printable, shorten, singleSpaced } from '../../../common/words';
import { addressIn } from './platform';

const TIMEOUT_MS = 120_000;

/** The user's `docker`, `podman` or `kubectl`. */
export class Program {
  readonly #file: string;
  readonly #env: Environment;
  readonly #firstArgs: string[];

  constructor(file: string, env: Environment, firstArgs: string[] = []) {
    this.#file = file;
    this.#env = env;
    this.#firstArgs = firstArgs;
  }

  static async find(name: string, env: Environment): Promise<Program | null> {
    const file = await which(name, { path: env[pathVariable(env)] ?? '', nothrow: true });
    return file === null ? null : new Program(file, env);
  }

  get address(): Environment {
    return addressIn(this.#env);
  }

  /** The same, with these arguments before all others, and more variables. */
  with(args: string[], variables: Environment = {}): Program {
    return new Program(this.#file, { ...this.#env, ...variables }, args);
  }

  start(args: string[]): ChildProcessWithoutNullStreams {
    const options = { env: this.#env, cwd: tmpdir(), windowsHide: true };
    const child = spawn(
      this.#file,
      [...this.#firstArgs, ...args],
      options,
    ) as ChildProcessWithoutNullStreams;
    child.stdin.on('error', () => undefined);
    return child;
  }

  /** Its output. A failure is a `Problem` in the program's own words. */
  async run(
    args: string[],
    {
      input,
      signal,
      timeoutMs = TIMEOUT_MS,
    }: { input?: string; signal?: AbortSignal; timeoutMs?: number } = {},
  ): Promise<string> {
    signal?.throwIfAborted();
    const child = this.start(args);
    child.stdin.end(input);
    const timeout = AbortSignal.timeout(timeoutMs);
    const either = AbortSignal.any([timeout, ...(signal ? [signal] : [])]);
    let complaint: string;
    try {
      const [stdout, stderr, [code]] = await Promise.all([
        text(child.stdout),
        text(child.stderr),
        once(child, 'close', { signal: either }) as Promise<unknown[]>,
      ]);
      if (code === 0) return stdout.trim();
      complaint = lastWords(stderr) || `it exited with code ${String(code)}.`;
    } catch (error) {
      child.kill();
      if (!timeout.aborted) throw error;
      complaint = `it gave no answer in ${timeoutMs / 1000} s.`;
    }
    throw new Problem(
      'platform-failed',
      `\`${basename(this.#file)} ${args[0]}\` failed: ${complaint}`,
      'Fix what it reports, or correct `runsOn`. Then run again.',
    );
  }
}

/** The end of what a program has complained about, as a sentence. Podman logs each of its retries. */
export function lastWords(stderr: string): string {
  const lines = stderr
    .trim()
    .split('\n')
    .filter((line) => !line.includes(' level=warning '));
  const words = shorten(printable(singleSpaced(lines.slice(-4).join(' '))), 600);
  return words.replace(/(?<=[^.?!…])$/, '.');
}

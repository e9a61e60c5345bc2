import { closeSync, openSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import type { Namespaces } from '../containers/namespaces';

const PATIENCE_MS = 900_000;

/** The cluster's long-running programs. Each has a log in the scratch folder. */
export class Services {
  readonly #inside: Namespaces;
  readonly #logs: string[] = [];
  #ended: string | undefined;

  constructor(inside: Namespaces) {
    this.#inside = inside;
  }

  start(command: [string, ...string[]]): void {
    const { scratch } = this.#inside;
    const name = basename(command[0]);
    const file = join(scratch, `${name}.log`);
    const log = openSync(file, 'w');
    const env = { PATH: process.env.PATH, HOME: scratch, TMPDIR: scratch };
    this.#inside
      .start(command, { env, stdio: ['ignore', log, log] })
      .on('exit', () => (this.#ended ??= name));
    closeSync(log);
    this.#logs.push(file);
  }

  /** Repeats a check until it no longer throws. Gives up at once if a service ends. */
  async waitFor(what: string, check: () => Promise<unknown>): Promise<void> {
    const deadline = Date.now() + PATIENCE_MS;
    while (!this.#ended && Date.now() < deadline) {
      try {
        await check();
        return;
      } catch {
        await delay(2000);
      }
    }
    const cause = this.#ended ? `${this.#ended} ended` : 'Time ran out';
    const tails = this.#logs.map((file) => `${basename(file)}:\n${tailOf(file)}\n`);
    throw new Error(`${tails.join('\n')}\n${cause} while waiting for ${what}.`);
  }
}

function tailOf(file: string): string {
  return readFileSync(file, 'utf8').trimEnd().split('\n').slice(-10).join('\n');
}

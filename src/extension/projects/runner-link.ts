import { unwatchFile, watchFile } from 'node:fs';
import { explain } from '../../common/problem';
import type { Repository } from '../../git/repository';
import { addressFile, hasRuns } from '../../protocol/address';
import type { RunnerClient } from '../../protocol/client';
import { connectToRunner, findRunner } from '../../protocol/connect';
import type { RunStatus } from '../../protocol/status';
import { log } from '../messages';

const ADDRESS_POLL_MS = 500;
const MAX_RETRY_MS = 60_000;

/**
 * A window's connection to one repository's runner. It follows a runner that another client
 * starts and replaces one that dies, but leaves one that was shut down until it is asked for.
 */
export class RunnerLink {
  readonly #repository: Repository;
  readonly #onStatus: (status: RunStatus) => void;
  readonly #onAddress = (): void => this.#connectQuietly(findRunner);
  #client: RunnerClient | null = null;
  /** Attempts take turns, so that there is never a second connection. */
  #attempts: Promise<unknown> = Promise.resolve();
  #retryMs = 0;
  #retry: NodeJS.Timeout | undefined;
  #disposed = false;

  constructor(repository: Repository, onStatus: (status: RunStatus) => void) {
    this.#repository = repository;
    this.#onStatus = onStatus;
    // Polled, because the file's folder may not exist yet and editors do not watch inside `.git`.
    watchFile(addressFile(repository.commonDir), { interval: ADDRESS_POLL_MS }, this.#onAddress);
    this.#connectQuietly(hasRuns(repository.commonDir) ? connectToRunner : findRunner);
  }

  /** For whatever the person did not ask for, which must not start a runner. */
  get current(): RunnerClient | null {
    return this.#client;
  }

  /** Starts a runner if there is none. */
  connect(): Promise<RunnerClient> {
    return this.#connectBy(connectToRunner);
  }

  dispose(): void {
    this.#disposed = true;
    clearTimeout(this.#retry);
    unwatchFile(addressFile(this.#repository.commonDir), this.#onAddress);
    this.#client?.close();
  }

  #connectQuietly(open: typeof findRunner): void {
    this.#connectBy(open).catch((error: unknown) => log.error(explain(error)));
  }

  #connectBy<C extends RunnerClient | null>(
    open: (repository: Repository) => Promise<C>,
  ): Promise<C | RunnerClient> {
    const attempt = this.#attempts.then(async () => {
      if (this.#client) return this.#client;
      const client = await open(this.#repository);
      if (this.#disposed) client?.close();
      else if (client) await this.#follow(client);
      return client;
    });
    this.#attempts = attempt.catch(() => undefined);
    return attempt;
  }

  async #follow(client: RunnerClient): Promise<void> {
    const { checkout } = this.#repository;
    const since = Date.now();
    log.info(`Connected to the runner of ${checkout}.`);
    this.#client = client;
    void client.closed.then(({ onPurpose }) => {
      this.#client = null;
      if (this.#disposed) return;
      log.info(`The runner of ${checkout} ${onPurpose ? 'was shut down' : 'died'}.`);
      if (!onPurpose) this.#replaceRunner(Date.now() - since);
    });
    await client.watch(this.#onStatus);
  }

  /** At once, unless runners keep dying young. */
  #replaceRunner(livedMs: number): void {
    if (livedMs > MAX_RETRY_MS) this.#retryMs = 0;
    this.#retry = setTimeout(() => this.#connectQuietly(connectToRunner), this.#retryMs);
    this.#retryMs = Math.min(this.#retryMs * 2 + 500, MAX_RETRY_MS);
  }
}

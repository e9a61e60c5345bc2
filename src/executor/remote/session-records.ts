// An agent resumes a session from its own record of it, so that has to outlast the container.
import { mkdir, writeFile } from 'node:fs/promises';
import { join, posix } from 'node:path';
import { renameFile } from '../../common/rename';
import { textOf } from '../../git/files';
import { download, upload } from './transfer';
import type { Worker } from './worker';

/** The records of the sessions of one task, or one reviewer, in one worker. */
export class SessionRecords {
  readonly #worker: Worker;
  /** By session id: how its record stood when both sides last had the same. */
  readonly #stamps = new Map<string, string>();

  constructor(worker: Worker) {
    this.#worker = worker;
  }

  /** Brings the latest session's record into a session folder, if it has changed. */
  async fetch(folder: string): Promise<void> {
    const record = await this.#worker.call('record', {});
    if (!record || this.#stamps.get(record.id) === record.stamp) return;
    const file = recordFile(folder, record.id);
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await download(this.#worker, this.#inWorker(record.path), `${file}.part`);
    await writeFile(`${file}.path`, record.path);
    await renameFile(`${file}.part`, file);
    this.#stamps.set(record.id, record.stamp);
  }

  /** Puts a record where its agent had it. False if the session has been here all along, or has none. */
  async send(folder: string, id: string): Promise<boolean> {
    const file = recordFile(folder, id);
    const path = this.#stamps.has(id) ? null : await textOf(`${file}.path`);
    if (path !== null) await upload(this.#worker, file, this.#inWorker(path));
    return path !== null;
  }

  #inWorker(path: string): string {
    return posix.join(this.#worker.about.home, path);
  }
}

export function recordFile(folder: string, id: string): string {
  return join(folder, `record-${id}.jsonl`);
}
